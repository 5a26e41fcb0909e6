package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/indoubt/indoubt/queue"
)

type properties = map[string]*jsonschema.Schema

func object(members properties, required ...string) *jsonschema.Schema {
	nothing := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	return &jsonschema.Schema{Type: "object", Properties: members, Required: required, AdditionalProperties: nothing}
}

func text(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: description}
}

func (s *server) destinationSchema() *jsonschema.Schema {
	schema := text("Where the write goes.")
	for _, name := range s.Destinations {
		schema.Enum = append(schema.Enum, name)
	}
	return schema
}

func (s *server) sendTool() *sdk.Tool {
	return &sdk.Tool{
		Name: "send",
		Description: "Make one write, such as a refund or a message, at most once. Calling this again with the same key and body is safe: " +
			"it finds the same write. If the result is unclear, never try again under a new key.",
		Annotations: &sdk.ToolAnnotations{IdempotentHint: true},
		InputSchema: object(properties{
			"destination": s.destinationSchema(),
			"path":        text("The path below the destination's URL, with any query, such as /refunds."),
			"key":         text("A name for this act, made from what it is about, such as refund-order-1182. Never a random value or a time."),
			"body":        {Description: "A JSON value, which is sent as JSON; or a string, which is sent exactly as it is."},
			"method":      text("POST, PUT, PATCH or DELETE. Leave it out for the destination's usual one."),
		}, "destination", "path", "key"),
	}
}

func (s *server) nameProperties() properties {
	return properties{
		"id":          {Type: "integer", Description: "The id that send returned. Give this, or the key."},
		"key":         text("The key that the write was sent under."),
		"destination": s.destinationSchema(),
	}
}

func (s *server) waitTool() *sdk.Tool {
	members := s.nameProperties()
	members["seconds"] = &jsonschema.Schema{
		Type: "number", Minimum: new(0.0), Maximum: new(waitMax.Seconds()),
		Description: fmt.Sprintf("How long to wait at most; %.0f by default.", usualWait.Seconds()),
	}
	return &sdk.Tool{
		Name:        "wait",
		Description: "Wait until a write is settled and no longer pending, or needs a person. It sends nothing.",
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
		InputSchema: object(members),
	}
}

func (s *server) readTool() *sdk.Tool {
	return &sdk.Tool{
		Name:        "read",
		Description: "Say how a write stands now, with the publisher's answer. Use it to learn whether a key was sent. It sends nothing.",
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
		InputSchema: object(s.nameProperties()),
	}
}

// handler reads the arguments itself, because the SDK's typed tools take numbers through floats, which would round an amount or an id.
func handler[In any](serving context.Context, from *input, run func(context.Context, In) (report, error)) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		release := from.hold(len(request.Params.Arguments))
		defer release()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		forget := context.AfterFunc(serving, cancel)
		defer forget()
		arguments, err := decode[In](request.Params.Arguments)
		if err != nil {
			return failure(err), nil
		}
		told, err := run(ctx, arguments)
		if err != nil {
			return failure(err), nil
		}
		encoded, err := json.Marshal(told, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return nil, err
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(encoded)}}, StructuredContent: told}, nil
	}
}

func decode[In any](raw []byte) (arguments In, err error) {
	if len(raw) == 0 {
		return arguments, nil
	}
	err = json.Unmarshal(raw, &arguments, json.RejectUnknownMembers(true))
	if err == nil {
		return arguments, nil
	}
	wrong, named := errors.AsType[*json.SemanticError](err)
	if named && wrong.JSONPointer != "" {
		name := queue.Shorten(wrong.JSONPointer.LastToken(), 80)
		return arguments, queue.Refuse(queue.Invalid, "the argument %q is unknown, or has the wrong type; see the tool's schema", name)
	}
	return arguments, queue.Refuse(queue.Invalid, "the arguments cannot be read: %s", queue.Shorten(err.Error(), 300))
}

// failure words an error for a model, which would take a bare one as leave to try something else.
func failure(err error) *sdk.CallToolResult {
	message := "indoubt could not finish this call, so a write may have run. Do not try again under a new key. " +
		"It is safe to make the same call again. The cause: " + err.Error()
	refusal, refused := errors.AsType[*queue.Refusal](err)
	switch {
	case refused && refusal.Code == queue.BodyConflict:
		// The service's own mend, a new key, is for a person who knows that the write is a new one.
		cause, _, _ := strings.Cut(refusal.Message, "; repeat the original")
		message = "body-conflict: " + cause + ". This call sent nothing, but the earlier write may have run. " +
			"Do not try again under a new key to get round this: read the earlier write by its key."
	case refused && refusal.Code == queue.Forbidden:
		cause, _, _ := strings.Cut(refusal.Message, "; if this is that write")
		message = "forbidden: " + cause + ". This call sent nothing. Do not try again under a new key: tell the user."
	case refused:
		message = fmt.Sprintf("%s: %s. This call sent nothing.", refusal.Code, refusal.Message)
	}
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: message}}}
}
