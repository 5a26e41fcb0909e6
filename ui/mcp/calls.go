package mcp

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

const (
	// usualWait is well inside the minute after which many clients give a call up.
	usualWait = 30 * time.Second
	waitMax   = 5 * time.Minute
	// finishWithin bounds the steps that go on after a call is cancelled.
	finishWithin = 30 * time.Second
	largeBody    = 1 << 20
)

type sendArguments struct {
	Destination string         `json:"destination"`
	Path        string         `json:"path"`
	Key         string         `json:"key"`
	Body        jsontext.Value `json:"body"`
	Method      string         `json:"method"`
}

func (a sendArguments) write() (service.Write, error) {
	write := service.Write{Destination: a.Destination, Path: a.Path, Key: a.Key, Method: a.Method}
	switch {
	case strings.TrimSpace(a.Key) == "":
		return write, queue.Refuse(queue.Invalid, "key is required; name the act by what it is about, such as refund-order-1182")
	case a.Path == "":
		return write, queue.Refuse(queue.Invalid, "path is required; give one such as /refunds")
	case len(a.Body) == 0 || a.Body.Kind() == 'n':
		return write, nil
	case a.Body.Kind() == '"':
		var text string
		err := json.Unmarshal(a.Body, &text)
		write.Body = []byte(text)
		return write, err
	}
	// A model that repeats itself may order the members differently, and must still meet the same write.
	err := a.Body.Compact(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
	write.Body = a.Body
	return write, err
}

func (s *server) send(ctx context.Context, arguments sendArguments) (report, error) {
	if err := s.allow(arguments.Destination); err != nil {
		return report{}, err
	}
	registered, err := s.submit(ctx, arguments)
	if err != nil {
		return report{}, err
	}
	told, err := s.await(ctx, service.Wait{ID: registered.ID, Until: service.UntilOutcome, Timeout: usualWait})
	if err != nil {
		// The write is registered, so this must not read as a refusal.
		return report{}, errors.New(err.Error())
	}
	told.Repeat = registered.Replay
	return told, nil
}

// submit takes large bodies one at a time, since each is copied several times on its way to the service.
func (s *server) submit(ctx context.Context, arguments sendArguments) (service.Intent, error) {
	if len(arguments.Body) > largeBody {
		s.largeBodies.Lock()
		defer s.largeBodies.Unlock()
	}
	write, err := arguments.write()
	if err != nil {
		return service.Intent{}, err
	}
	if err := ctx.Err(); err != nil {
		return service.Intent{}, err
	}
	// Once begun this is seen through, since only its id can record that the caller has left.
	lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishWithin)
	defer cancel()
	return ask(lasting, s, func(operations service.Operations) (service.Intent, error) {
		return operations.Submit(lasting, write)
	})
}

// await makes the write a maker of twins if its caller will not hear the result, at whatever step the call was cancelled.
func (s *server) await(ctx context.Context, wait service.Wait) (report, error) {
	_, err := ask(ctx, s, func(operations service.Operations) (service.Intent, error) { return operations.Wait(ctx, wait) })
	var detail service.Detail
	if err == nil {
		detail, err = s.show(ctx, wait.ID)
	}
	if err != nil || ctx.Err() != nil {
		return report{}, errors.Join(err, ctx.Err(), s.loseCaller(ctx, wait.ID))
	}
	// The message that cancels this call may be among those that wait.
	if s.input.mayBeBehind() {
		return reportOf(detail), s.loseCaller(ctx, wait.ID)
	}
	return reportOf(detail), nil
}

func (s *server) loseCaller(ctx context.Context, id queue.ID) error {
	lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishWithin)
	defer cancel()
	_, err := ask(lasting, s, func(operations service.Operations) (service.Intent, error) {
		return operations.Wait(lasting, service.Wait{ID: id, CallerLeft: true})
	})
	// A caller that may not send cannot send a twin.
	if refusal, refused := errors.AsType[*queue.Refusal](err); refused && refusal.Code == queue.Forbidden {
		return nil
	}
	return err
}

// intentName is an id or a key.
type intentName struct {
	ID          queue.ID `json:"id"`
	Key         string   `json:"key"`
	Destination string   `json:"destination"`
}

type waitArguments struct {
	intentName
	Seconds *float64 `json:"seconds"`
}

func (s *server) wait(ctx context.Context, arguments waitArguments) (report, error) {
	timeout := usualWait
	if seconds := arguments.Seconds; seconds != nil {
		if *seconds < 0 || *seconds > waitMax.Seconds() {
			return report{}, queue.Refuse(queue.Invalid, "seconds must be from 0 to %.0f; call wait again for longer", waitMax.Seconds())
		}
		// To the service, zero is no limit.
		timeout = max(time.Duration(*seconds*float64(time.Second)), time.Nanosecond)
	}
	detail, err := s.find(ctx, arguments.intentName)
	if err != nil {
		return report{}, err
	}
	return s.await(ctx, service.Wait{ID: detail.ID, Until: service.UntilResult, Timeout: timeout})
}

func (s *server) read(ctx context.Context, name intentName) (report, error) {
	detail, err := s.find(ctx, name)
	if err != nil {
		return report{}, err
	}
	return reportOf(detail), nil
}

func (s *server) find(ctx context.Context, name intentName) (service.Detail, error) {
	destinations := s.Destinations
	if name.Destination != "" {
		if err := s.allow(name.Destination); err != nil {
			return service.Detail{}, err
		}
		destinations = []string{name.Destination}
	}
	if name.ID == 0 {
		return s.findByKey(ctx, destinations, name.Key)
	}
	detail, err := s.show(ctx, name.ID)
	if err == nil && (!slices.Contains(destinations, detail.Destination) || name.Key != "" && name.Key != string(detail.Key)) {
		return service.Detail{}, notFound(name.ID)
	}
	return detail, err
}

// show answers for another destination's intent exactly as for one that does not exist.
func (s *server) show(ctx context.Context, id queue.ID) (service.Detail, error) {
	detail, err := ask(ctx, s, func(operations service.Operations) (service.Detail, error) { return operations.Show(ctx, id) })
	refusal, refused := errors.AsType[*queue.Refusal](err)
	if refused && refusal.Code == queue.Missing || err == nil && !slices.Contains(s.Destinations, detail.Destination) {
		return service.Detail{}, notFound(id)
	}
	return detail, err
}

func notFound(id queue.ID) error {
	return queue.Refuse(queue.Missing, "there is no write with id %d here; give the id that send returned, or the key alone", id)
}

func (s *server) findByKey(ctx context.Context, destinations []string, key string) (service.Detail, error) {
	if key == "" {
		return service.Detail{}, queue.Refuse(queue.Invalid, "give the id that send returned, or the key")
	}
	var ids []queue.ID
	for _, destination := range destinations {
		id, err := s.newestWithKey(ctx, destination, key)
		if err != nil {
			return service.Detail{}, err
		}
		if id != 0 {
			ids = append(ids, id)
		}
	}
	switch len(ids) {
	case 0:
		return service.Detail{}, queue.Refuse(queue.Missing, "there is no write with key %q here; if you send it, use that same key",
			queue.Shorten(key, 200))
	case 1:
		return s.show(ctx, ids[0])
	}
	return service.Detail{}, queue.Refuse(queue.Invalid, "several destinations have a write with that key; give the destination too")
}

// newestWithKey gives zero if there is none.
func (s *server) newestWithKey(ctx context.Context, destination, key string) (queue.ID, error) {
	query := service.Query{Filter: service.Filter{Destination: destination, Search: key}, NewestFirst: true}
	damaged := 0
	for {
		page, err := ask(ctx, s, func(operations service.Operations) (service.Page, error) { return operations.List(ctx, query) })
		if err != nil {
			return 0, err
		}
		for _, intent := range page.Intents {
			if string(intent.Key) == key {
				return intent.ID, nil
			}
		}
		damaged += page.Damaged
		if page.Next == 0 {
			break
		}
		query.After = page.Next
	}
	if damaged > 0 {
		return 0, errors.New("some writes cannot be read, and this may be one of them; a person must run `indoubt doctor`")
	}
	return 0, nil
}
