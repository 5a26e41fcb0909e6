package publisher

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

const (
	pathMax    = 8 << 10
	headersMax = 32 << 10
	methodMax  = 32
)

func invalid(format string, args ...any) error { return queue.Refuse(queue.Invalid, format, args...) }

// Normalize fills in a request's defaults, and refuses one that could not be sent or must not be stored.
//
//nolint:misspell // The method's name is spelled as Go's own are.
func (p *Publisher) Normalize(given queue.Request) (queue.Request, error) {
	routed, err := p.Route(given)
	return routed.Request, err
}

// Route normalises a request, and keeps the route that it takes for the steps that follow.
func (p *Publisher) Route(given queue.Request) (Routed, error) {
	request := given
	var err error
	request.Method = cmp.Or(strings.ToUpper(strings.TrimSpace(given.Method)), p.destination.Default().Write.Method)
	switch {
	case !httpguts.ValidHeaderFieldName(request.Method) || len(request.Method) > methodMax:
		return Routed{}, invalid("%q is not an HTTP method; use POST, PUT, PATCH or DELETE", queue.Shorten(given.Method, methodMax))
	case slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodConnect}, request.Method):
		return Routed{}, invalid("%s is not a write; use POST, PUT, PATCH or DELETE", request.Method)
	}
	if request.Path, err = p.cleanPath(given.Path); err != nil {
		return Routed{}, err
	}
	if request.Headers, err = p.cleanHeaders(given.Headers); err != nil {
		return Routed{}, err
	}
	write := p.routeOf(request)
	for _, header := range request.Headers {
		if strings.EqualFold(header.Name, write.route.Key.Header) {
			return Routed{}, invalid("%s carries the key, and cannot be given as a header; give the key itself (--key)", header.Name)
		}
	}
	if write.message.Header.Get("Content-Type") == "" {
		request.Headers = slices.DeleteFunc(request.Headers, func(header queue.Header) bool { return strings.EqualFold(header.Name, "Content-Type") })
		contentType := cmp.Or(p.destination.Headers.Get("Content-Type"), write.route.Write.ContentType)
		request.Headers = append(request.Headers, queue.Header{Name: "Content-Type", Value: contentType})
		write = p.routeOf(request)
	}
	if write.route.Write.Repeat == destination.RepeatRead {
		return Routed{}, invalid(`%s %s only reads (its route has write.repeat = "read"), so there is no write to record; `+
			"ask through the gateway", request.Method, queue.Shorten(request.Path, 80))
	}
	return Routed{Request: request, publisher: p, write: p.withNames(write, request)}, nil
}

var (
	otherOrigin     = regexp.MustCompile(`^(//|@|:|(?i:https?|wss?):|[A-Za-z][A-Za-z0-9+.-]*:/|[^/?]*@[^/?]*\.)`)
	queryCredential = regexp.MustCompile(`(?i)(?:^|&)(access_token|api[-_]?key|client_secret|private_token|password)=`)
	dotDecoder      = strings.NewReplacer("%25", "%", "%2e", ".", "%2f", "/", "%5c", "/", "%3b", ";")
)

// mayNameHost spares the usual path the pattern, which is slow.
func mayNameHost(path string) bool {
	return !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//")
}

// cleanPath gives a path that stays under the destination's URL, however a server decodes it.
func (p *Publisher) cleanPath(given string) (string, error) {
	route, query, _ := strings.Cut(given, "?")
	switch {
	case len(given) > pathMax:
		return "", invalid("the path is over %d KiB; move the data into the body", pathMax>>10)
	case !utf8.ValidString(given) || strings.ContainsFunc(given, unicode.IsControl):
		return "", invalid("the path holds a control character or is not UTF-8; percent-encode it")
	case mayNameHost(given) && otherOrigin.MatchString(given):
		return "", invalid("the path names a host, and a write goes only to its destination; give the part after the destination's URL, such as /orders")
	case strings.Contains(given, "#") || strings.Contains(route, `\`):
		return "", invalid(`the path holds a # or a backslash; write them as %%23 and %%5C, and part segments with /`)
	case queryCredential.MatchString(query):
		return "", invalid("the query holds a credential (%s), which would be stored; put the secret in the destination's [auth]", queryCredential.FindStringSubmatch(query)[1])
	}
	if _, err := url.PathUnescape(route); err != nil {
		return "", invalid("the path has a %% that starts no escape; write it as %%25")
	}
	if climbs(route) {
		return "", invalid("the path has a . or .. segment, which could leave the destination's URL; give the path in full")
	}
	path := "/" + strings.TrimPrefix(given, "/")
	if root := p.destination.APIRoot; strings.HasPrefix(path, root+"/") {
		path = path[len(root):]
	}
	if err := p.refuseSecretsIn(path); err != nil {
		return "", err
	}
	return path, nil
}

// climbs also looks through repeated encoding, backslashes and ;parameters, as some servers do.
func climbs(path string) bool {
	for earlier := ""; path != earlier && strings.Contains(path, "%"); {
		earlier, path = path, dotDecoder.Replace(strings.ToLower(path))
	}
	for segment := range strings.SplitSeq(path, "/") {
		if name, _, _ := strings.Cut(segment, ";"); name == "." || name == ".." {
			return true
		}
	}
	return false
}

// cleanHeaders drops those that only concern the caller's own connection. It never repeats a value.
func (p *Publisher) cleanHeaders(given []queue.Header) ([]queue.Header, error) {
	var headers []queue.Header
	size := 0
	for _, header := range given {
		name, value := strings.TrimSpace(header.Name), strings.Trim(header.Value, " \t")
		size += len(name) + len(value) + len(": \r\n")
		switch {
		case size > headersMax:
			return nil, invalid("the headers are over %d KiB; move the data into the body", headersMax>>10)
		case !httpguts.ValidHeaderFieldName(name):
			return nil, invalid("a header's name is empty or holds a character that names cannot; write it as 'Name: value'")
		case IsCredential(name) || strings.EqualFold(name, p.destination.Auth.Header):
			return nil, invalid("%s is a credential, which would be stored with the write; put the secret in the destination's [auth] instead", name)
		case !httpguts.ValidHeaderFieldValue(value) || !utf8.ValidString(value):
			return nil, invalid("the value of %s holds a line break, a control character or bytes that are not UTF-8; remove them", name)
		case slices.Contains([]string{"host", "content-length", "transfer-encoding", "upgrade", "trailer"}, strings.ToLower(name)):
			return nil, invalid("%s is set from the destination and the body; leave that header out", name)
		case !destination.IsFraming(name):
			headers = append(headers, queue.Header{Name: name, Value: value})
		}
	}
	return headers, nil
}

func headerOf(headers []queue.Header) http.Header {
	header := make(http.Header, len(headers))
	for _, line := range headers {
		header.Add(line.Name, line.Value)
	}
	return header
}

// address puts a path under the destination's URL. A lone / is that URL exactly as it was written.
func (p *Publisher) address(path string) *url.URL {
	address := *p.base
	path, query, _ := strings.Cut(path, "?")
	address.RawQuery = escapeExcept(query, "!$&'()*+,;=:@/?%[]")
	if path != "/" {
		address.RawPath = strings.TrimRight(p.base.EscapedPath(), "/") + escapeExcept(path, "!$&'()*+,;=:@/%[]")
		var err error
		if address.Path, err = url.PathUnescape(address.RawPath); err != nil {
			address.Path = address.RawPath
		}
	}
	return &address
}

// escapeExcept percent-encodes all but the unreserved characters and those listed.
func escapeExcept(text, kept string) string {
	var escaped strings.Builder
	for _, char := range []byte(text) {
		if 'a' <= char|0x20 && char|0x20 <= 'z' || '0' <= char && char <= '9' || strings.IndexByte("-._~"+kept, char) >= 0 {
			escaped.WriteByte(char)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", char)
		}
	}
	return escaped.String()
}

// write is a request together with the route that it takes.
type write struct {
	route   *destination.Route
	message *selector.Message
	// values fills the route's templates from the request.
	values selector.Values
}

func (p *Publisher) writeOf(request queue.Request) write {
	return p.withNames(p.routeOf(request), request)
}

// routeOf gives a write whose values have only the pieces of its path.
func (p *Publisher) routeOf(request queue.Request) write {
	path, query, _ := strings.Cut(request.Path, "?")
	message := &selector.Message{Header: headerOf(request.Headers), Query: query, Body: request.Body}
	route, pieces := p.destination.Route(request.Method, path, message)
	return write{route: route, message: message, values: selector.Values{Encoded: pieces, Message: message}}
}

func (p *Publisher) withNames(routed write, request queue.Request) write {
	routed.values.Encoded["path"], _, _ = strings.Cut(request.Path, "?")
	routed.values.Encoded["url"] = p.destination.Terms.URL
	routed.values.Names = map[string]string{"user": p.destination.Auth.User}
	return routed
}

// about gives the write's values with the selectors turned on an answer or a record.
func (w write) about(message *selector.Message) selector.Values {
	values := w.values
	values.Message = message
	return values
}
