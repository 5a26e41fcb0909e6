package gateway

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/sandbox/harness"
	"github.com/indoubt/indoubt/reconciler/service"
)

const (
	secret = "the-publishers-real-secret"
	lease  = "[key]\nwindow = \"1h\"\n[replay]\nafter = \"20ms\"\n"
	check  = "[check]\npath = \"/records?key={key}\"\nrecords = \"$.items[*]\"\nid = \"$.id\"\nkey = \"$.key\"\nevery = \"20ms\"\n"
)

// world is a gateway in front of one destination, d.
type world struct {
	testing.TB
	rig        *harness.Home
	home       string
	publisher  *sandbox.Publisher
	service    *service.Service
	address    string
	token      string
	secretFile string
	stop       func()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newWorld's publisher remembers keys only if the tables say that it does.
func newWorld(t testing.TB, tables string) *world {
	options := sandbox.Options{Token: secret}
	if strings.Contains(tables, "window") {
		options.Window = time.Hour
	}
	publisher, err := sandbox.Start(options)
	must(t, err)
	rig := harness.NewHome(t)
	w := &world{TB: t, rig: rig, home: rig.Path, publisher: publisher}
	w.secretFile = filepath.Join(t.TempDir(), "secret")
	must(t, os.WriteFile(w.secretFile, []byte(secret), 0o600))
	w.point("d", tables)
	w.point("other", tables)
	w.token = w.issue(service.TokenOrder{Destination: "d"})
	w.start()
	t.Cleanup(func() {
		publisher.Close()
		w.stop()
	})
	return w
}

func (w *world) point(name, tables string) {
	settings := fmt.Sprintf("profile = \"http\"\n%s\n[auth]\ntype = \"bearer\"\nsecret = %q\n", tables, "file:"+w.secretFile)
	w.rig.Destination(name, w.publisher.URL(), settings)
}

func (w *world) start() {
	listener, err := Listen("0")
	must(w, err)
	opened := w.rig.Open()
	served := make(chan error, 1)
	go func() { served <- Serve(listener, opened) }()
	w.service, w.address = opened, listener.Addr().String()
	w.stop = sync.OnceFunc(func() {
		w.rig.Stop()
		http.DefaultClient.CloseIdleConnections()
		must(w, <-served)
	})
}

func (w *world) issue(order service.TokenOrder) string {
	issued, err := service.IssueToken(w.home, order)
	must(w, err)
	return issued.Token
}

type reply struct {
	status int
	header http.Header
	body   string
}

// call bears the token unless the headers, given as names and values, say otherwise. A broken call has status zero.
func (w *world) call(ctx context.Context, route, body string, headers ...string) reply {
	method, path, _ := strings.Cut(route, " ")
	request, _ := http.NewRequestWithContext(ctx, method, "http://"+w.address+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+w.token)
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	request.Host = request.Header.Get("Host")
	answer, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(answer.Body)
	return reply{answer.StatusCode, answer.Header, string(text)}
}

func (w *world) post(key string, headers ...string) reply {
	return w.call(w.Context(), "POST /records", `{"text": "`+key+`"}`, append([]string{"Idempotency-Key", key}, headers...)...)
}

func (w *world) postAside(key string) <-chan reply {
	got := make(chan reply, 1)
	go func() { got <- w.post(key) }()
	return got
}

// expect takes the status, the state and "replayed" where the answer is so marked.
func (w *world) expect(got reply, want string) reply {
	w.Helper()
	seen := fmt.Sprint(got.status, " ", got.header.Get("Indoubt-State"))
	if got.header.Get("Idempotent-Replayed") == "true" {
		seen += " replayed"
	}
	if strings.TrimSpace(seen) != want {
		w.Fatalf("got %s, want %s: %s", seen, want, got.body)
	}
	return got
}

func (w *world) expectSent(count int) {
	w.Helper()
	if tally := w.publisher.Tally(); tally.Requests != count || tally.Duplicates != 0 {
		w.Fatalf("the publisher saw %+v, want %d requests and no duplicate", tally, count)
	}
}

func (w *world) awaitSent(count int) {
	must(w, w.publisher.Await(w.Context(), func() bool { return w.publisher.Tally().Requests >= count }))
}

// awaitIntent returns once an intent has been registered.
func (w *world) awaitIntent(id queue.ID) {
	query := service.EventQuery{Wait: time.Minute}
	for {
		page, err := w.service.Events(w.Context(), query)
		must(w, err)
		if _, err := w.service.Show(w.Context(), id); err == nil {
			return
		}
		query.After = page.Cursor
	}
}

func (w *world) awaitVerdict(id queue.ID, want queue.State) {
	w.Helper()
	intent, err := w.service.Wait(w.Context(), service.Wait{ID: id, Timeout: time.Minute})
	if err != nil || intent.State != want {
		w.Fatalf("intent %d is %s, want %s: %v", id, intent.State, want, err)
	}
}

// expectLeftAlone gives the reconciler the chance to send an intent, by having it send and replay a later one.
func (w *world) expectLeftAlone(key string, requests int) {
	w.Helper()
	w.publisher.Fail(sandbox.LoseRequest, sandbox.LoseRequest)
	later, err := w.service.Submit(w.Context(), service.Write{Destination: "d", Key: "later", Path: "/records/later"})
	must(w, err)
	w.awaitVerdict(later.ID, queue.Confirmed)
	for _, request := range w.publisher.Requests() {
		if request.Key == key {
			requests--
		}
	}
	if requests != 0 {
		w.Fatalf("%s was sent %d times more than its caller asked", key, -requests)
	}
}

func (w *world) decide(id queue.ID, decision queue.Decision) {
	w.Helper()
	_, err := w.service.Decide(w.Context(), id, decision)
	must(w, err)
}
