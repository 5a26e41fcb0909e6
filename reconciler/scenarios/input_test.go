package scenarios

import (
	"strings"
	"testing"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

func TestBadInputRegistersAndSendsNothing(t *testing.T) {
	w := newWorld(t, remembering, "")
	header := func(name, value string) func(*service.Write) {
		return func(write *service.Write) { write.Headers = []queue.Header{{Name: name, Value: value}} }
	}
	for name, spoil := range map[string]func(*service.Write){
		"unknown destination":     func(write *service.Write) { write.Destination = "nowhere" },
		"destination as a path":   func(write *service.Write) { write.Destination = "../destinations/d" },
		"no key":                  func(write *service.Write) { write.Key = "" },
		"line break in the key":   func(write *service.Write) { write.Key = "a\r\nX-Other: b" },
		"space around the key":    func(write *service.Write) { write.Key = "k " },
		"key that is not text":    func(write *service.Write) { write.Key = "k\xff" },
		"huge key":                func(write *service.Write) { write.Key = strings.Repeat("k", 100_000) },
		"whole URL as the path":   func(write *service.Write) { write.Path = "http://127.0.0.1:1/records" },
		"host as the path":        func(write *service.Write) { write.Path = "//127.0.0.1:1/records" },
		"body over the limit":     func(write *service.Write) { write.Body = make([]byte, service.BodyBytesMax+1) },
		"method that is no token": func(write *service.Write) { write.Method = "PO ST" },
		"credential as a header":  header("authorization", "Bearer hunter2"),
		"key as a header":         header("Idempotency-Key", "other"),
		"line break in a header":  header("X-Note", "a\nb"),
	} {
		write := writeOf("k")
		spoil(&write)
		_, err := w.Submit(w.ctx, write)
		same(t, name, refusal(0, err), queue.Invalid)
		same(t, name+": one line without the credential", strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2"), false)
	}
	same(t, "intents", len(must(w.List(w.ctx, service.Query{})).Intents), 0)
	w.wire(0, 0)
	same(t, "the first id", w.send(writeOf("k")).ID, 1)
}
