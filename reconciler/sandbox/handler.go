package sandbox

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// ServeHTTP lets a test put the publisher behind a server of its own, for TLS or HTTP/2.
func (p *Publisher) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	now := p.now()
	p.mu.Unlock()
	w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
	authorised := p.options.Token == "" || r.Header.Get("Authorization") == "Bearer "+p.options.Token
	switch r.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		p.read(w, r, authorised)
	default:
		p.write(w, r, authorised)
	}
}

func (p *Publisher) write(w http.ResponseWriter, r *http.Request, authorised bool) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := Request{Method: r.Method, Path: r.URL.RequestURI(), Key: r.Header.Get(p.options.KeyHeader), Body: body, Header: r.Header, Time: time.Now()}

	var fault Fault
	p.mu.Lock()
	request.Repeat = p.repeats[request.Key]
	p.repeats[request.Key]++
	p.requests = append(p.requests, request)
	decide := p.decide
	switch {
	case !authorised:
		fault, decide = Status(http.StatusUnauthorized), nil
	case len(p.faults) > 0:
		fault, p.faults, decide = p.faults[0], p.faults[1:], nil
	}
	p.signal()
	p.mu.Unlock()

	if decide != nil {
		fault = decide(request)
	}
	if fault == nil {
		fault = OK
	}
	fault(w, r, func() Answer { return p.run(request) })
}

func (p *Publisher) read(w http.ResponseWriter, r *http.Request, authorised bool) {
	p.mu.Lock()
	status := p.checkStatus
	p.checks++
	p.signal()
	p.mu.Unlock()
	id, single := strings.CutPrefix(r.URL.Path, "/records/")
	switch {
	case !authorised:
		sendError(w, http.StatusUnauthorized, http.StatusText(http.StatusUnauthorized))
	case status != 0 && status != http.StatusOK:
		sendError(w, status, http.StatusText(status))
	case r.URL.Path == "/records":
		items := bytes.Join(p.list(r.URL.Query()), []byte(","))
		sendJSON(w, http.StatusOK, append(append([]byte(`{"items":[`), items...), "]}"...))
	case single:
		if items := p.list(url.Values{"id": {id}}); len(items) > 0 {
			sendJSON(w, http.StatusOK, items[0])
			return
		}
		fallthrough
	default:
		sendError(w, http.StatusNotFound, http.StatusText(http.StatusNotFound))
	}
}

// list renders the visible records that match a query. A publisher that hides keys cannot search by them either.
func (p *Publisher) list(query url.Values) [][]byte {
	byKey := query.Has("key") && !p.options.HidesKey
	records := p.visible(query.Get("key"), byKey)
	query.Del("key")
	var items [][]byte
	for _, record := range records {
		if query.Has("id") && query.Get("id") != record.ID {
			continue
		}
		fields := p.fields(record)
		if matches(fields, query) {
			item, _ := json.Marshal(fields) // its values have just been parsed
			items = append(items, item)
		}
	}
	return items
}

// fields keeps values as they were written, so that large numbers survive. A body that is no JSON object becomes the field "body".
func (p *Publisher) fields(record Record) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(record.Body, &fields) != nil || fields == nil {
		fields = map[string]json.RawMessage{"body": appendString(nil, string(record.Body))}
	}
	fields["id"] = appendString(nil, record.ID)
	if !p.options.HidesKey && record.Key != "" {
		fields["key"] = appendString(nil, record.Key)
	}
	return fields
}

func matches(fields map[string]json.RawMessage, query url.Values) bool {
	for name := range query {
		var text string
		if json.Unmarshal(fields[name], &text) != nil {
			text = string(fields[name])
		}
		if text != query.Get(name) {
			return false
		}
	}
	return true
}

func appendString(to []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(to, quoted...)
}

func sendJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

func sendError(w http.ResponseWriter, status int, message string) {
	sendJSON(w, status, append(appendString([]byte(`{"error":`), message), '}'))
}
