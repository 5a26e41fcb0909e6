package publisher

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
	"github.com/indoubt/indoubt/reconciler/internal/meaning"
)

// Identify says when another request is the same write as a normalised one, and which writes it must follow.
func (p *Publisher) Identify(given queue.Request) queue.Identity {
	return p.routed(given).Identify()
}

// AltersBodies reports whether a request is sent with more added to it than its key, so that the
// stored bytes no longer say what its caller gave.
func (p *Publisher) AltersBodies(request queue.Request) bool {
	route := p.writeOf(request).route
	return route.Write.SignNostr || len(route.Write.Fill) > 0
}

// IdentifyPlain is Identify for a destination whose file cannot be read. It gives the defaults.
func IdentifyPlain(given queue.Request) queue.Identity {
	request := plainMeaning(given, headerOf(given.Headers))
	return queue.Identity{TwinHash: request.Hash(), Resource: meaning.Path(request.Path), Ordering: usualOrdering(given.Method)}
}

func plainMeaning(given queue.Request, header http.Header) meaning.Request {
	path, query, _ := strings.Cut(given.Path, "?")
	contentType := header.Get("Content-Type")
	return meaning.Request{Method: given.Method, Path: path, Query: query, ContentType: contentType, Body: given.Body}
}

func usualOrdering(method string) queue.Ordering {
	if method == http.MethodPut || method == http.MethodPatch || method == http.MethodDelete {
		return queue.Latest
	}
	return queue.Independent
}

func (w write) identity(given queue.Request) queue.Identity {
	request := w.withoutKey(plainMeaning(given, w.message.Header))
	path, _, _ := strings.Cut(given.Path, "?")
	identity := queue.Identity{
		Route:     w.route.Name,
		TwinHash:  request.Hash(),
		HasResult: w.route.Outcome != nil,
		Resource:  meaning.Path(path),
		Ordering:  cmp.Or(w.route.Write.Order, usualOrdering(given.Method)),
		Amount:    w.route.Money.Of(w.message),
	}
	if w.route.Write.Resource != nil {
		identity.Resource = w.route.Write.Resource.Fill(w.values)
	}
	if identity.Resource == "" {
		// The request lacks what would name its resource, so it is no revision of another.
		identity.Ordering = queue.Independent
	}
	return identity
}

// withoutKey leaves out every place in which the route carries the key.
func (w write) withoutKey(request meaning.Request) meaning.Request {
	carriage := w.route.Key
	if carriage.Field != "" {
		request = w.withoutSlot(request, carriage.FieldSlot)
	}
	if carriage.Reference != nil {
		request = w.withoutSlot(request, carriage.Reference.Slot)
	}
	if carriage.Marker != "" {
		request.TidyMember = carriage.Marker
		request.Tidy = func(text string) string { return markerPattern.ReplaceAllString(text, "") }
	}
	if carriage.Wire.String() == "graphql:key" {
		literal := selector.Quote(w.heldKey())
		request.TidyMember = "query"
		request.Tidy = func(document string) string { return strings.ReplaceAll(document, literal, "") }
	}
	if w.route.Write.SignNostr {
		// Each signing of one event gives another signature.
		request.SkipMembers = append(request.SkipMembers, meaning.Member{"sig"})
	}
	for _, place := range carriage.Wire.Selectors() {
		if members := place.Members(); members != nil {
			request.SkipMembers = append(request.SkipMembers, members)
		}
		if param := place.Param(); param != "" {
			request.SkipParams = append(request.SkipParams, param)
		}
	}
	for name, piece := range w.values.Encoded {
		if name != "path" && name != "url" && carriage.Wire.Uses(name) {
			request.Path = withoutLast(request.Path, piece)
		}
	}
	return request
}

// withoutLast takes a piece out of a path, with its slash if it is a whole segment.
func withoutLast(path, piece string) string {
	if at := strings.LastIndex(path+"/", "/"+piece+"/"); at >= 0 {
		return path[:at] + path[at+len("/"+piece):]
	}
	if at := strings.LastIndex(path, piece); at >= 0 {
		return path[:at] + path[at+len(piece):]
	}
	return path
}
