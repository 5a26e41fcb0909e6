package sandbox_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indoubt/indoubt/reconciler/sandbox"
)

// client never reuses a connection, because Go resends a keyed request when a reused one breaks.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func start(t *testing.T, options sandbox.Options) *sandbox.Publisher {
	t.Helper()
	p, err := sandbox.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// call gives the status and body of an answer, or "lost".
func call(ctx context.Context, method, url, key, body string) string {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	request.Header.Set("Idempotency-Key", key)
	answer, err := client.Do(request)
	if err != nil {
		return "lost"
	}
	defer func() { _ = answer.Body.Close() }()
	content, _ := io.ReadAll(answer.Body)
	return strings.TrimSpace(fmt.Sprintf("%d %s %s", answer.StatusCode, content, answer.Header.Get("Idempotent-Replayed")))
}

func wantWrite(t *testing.T, p *sandbox.Publisher, key, body, want string) {
	t.Helper()
	if got := call(t.Context(), http.MethodPost, p.URL()+"/orders", key, body); !strings.HasPrefix(got, want) {
		t.Fatalf("write %s: got %s, want %s", key, got, want)
	}
}

func wantRead(t *testing.T, p *sandbox.Publisher, path, want string) {
	t.Helper()
	if got := call(t.Context(), http.MethodGet, p.URL()+path, "", ""); !strings.HasPrefix(got, want) {
		t.Fatalf("GET %s: got %s, want %s", path, got, want)
	}
}

func wantTally(t *testing.T, p *sandbox.Publisher, want sandbox.Tally) {
	t.Helper()
	if got := p.Tally(); got != want {
		t.Fatalf("tally %+v, want %+v", got, want)
	}
}

func TestAKeyIsRecalledOnlyInsideTheWindow(t *testing.T) {
	p := start(t, sandbox.Options{Window: time.Hour})
	p.Fail(sandbox.LoseAnswer)
	wantWrite(t, p, "k", "{}", "lost")
	wantWrite(t, p, "k", "{}", `201 {"id":"r1"} true`)
	wantWrite(t, p, "k", "[]", "422")
	wantTally(t, p, sandbox.Tally{Requests: 3, Records: 1})
	p.SetClockAhead(time.Hour)
	wantWrite(t, p, "k", "{}", `201 {"id":"r2"}`)
	wantTally(t, p, sandbox.Tally{Requests: 4, Records: 2, Duplicates: 1})
}

func TestWithoutAWindowEveryRepeatIsADuplicate(t *testing.T) {
	p := start(t, sandbox.Options{})
	for _, write := range [][2]string{{"k", "a"}, {"k", "a"}, {"", "b"}, {"", "b"}, {"", "c"}} {
		wantWrite(t, p, write[0], write[1], "201")
	}
	wantTally(t, p, sandbox.Tally{Requests: 5, Records: 5, Duplicates: 2})
}

func TestQueuedFaultsComeBeforeTheRule(t *testing.T) {
	p := start(t, sandbox.Options{})
	p.FailWhen(func(request sandbox.Request) sandbox.Fault { return sandbox.Status(500 + request.Repeat) })
	p.Fail(sandbox.LoseRequest, sandbox.RunThenStatus(504))
	for _, want := range []string{"lost", "504", "502"} {
		wantWrite(t, p, "k", "{}", want)
	}
	wantTally(t, p, sandbox.Tally{Requests: 3, Records: 1})
}

func TestCloseEndsAHangingWrite(t *testing.T) {
	p := start(t, sandbox.Options{})
	p.Fail(sandbox.Hang)
	outcome := make(chan string)
	go func() { outcome <- call(t.Context(), http.MethodPut, p.URL(), "k", "{}") }()
	if err := p.Await(t.Context(), func() bool { return len(p.Records()) == 1 }); err != nil {
		t.Fatal(err)
	}
	p.Close()
	if got := <-outcome; got != "lost" {
		t.Fatal(got)
	}
}

func TestListings(t *testing.T) {
	p := start(t, sandbox.Options{Lag: time.Hour})
	wantWrite(t, p, "a b", `{"n":12345678901234567890}`, "201")
	p.Add("other", "plain")
	wantRead(t, p, "/records", `200 {"items":[]}`)
	p.SetClockAhead(time.Hour)
	const first = `{"id":"r1","key":"a b","n":12345678901234567890}`
	wantRead(t, p, "/records?key=a+b", `200 {"items":[`+first+`]}`)
	wantRead(t, p, "/records?n=12345678901234567890", `200 {"items":[`+first+`]}`)
	wantRead(t, p, "/records/r2", `200 {"body":"plain","id":"r2","key":"other"}`)
	wantRead(t, p, "/records/r3", "404")
	p.SetCheckStatus(503)
	wantRead(t, p, "/records", "503")

	hiding := start(t, sandbox.Options{HidesKey: true})
	hiding.Add("k", `{"text":"hi"}`)
	wantRead(t, hiding, "/records?key=else", `200 {"items":[{"id":"r1","text":"hi"}]}`)
}

func TestOfflineAndBackOnTheSamePort(t *testing.T) {
	p := start(t, sandbox.Options{})
	p.SetOffline(true)
	wantWrite(t, p, "k", "{}", "lost")
	p.SetOffline(false)
	wantWrite(t, p, "k", "{}", "201")
	wantTally(t, p, sandbox.Tally{Requests: 1, Records: 1})
}

func TestAMissingTokenRunsNothing(t *testing.T) {
	p := start(t, sandbox.Options{Token: "t"})
	wantWrite(t, p, "k", "{}", "401")
	wantRead(t, p, "/records", "401")
	wantTally(t, p, sandbox.Tally{Requests: 1, Checks: 1})
}

func TestRacingRepeatsMakeOneRecord(t *testing.T) {
	p := start(t, sandbox.Options{Window: time.Hour})
	var writers sync.WaitGroup
	for range 64 {
		writers.Go(func() { call(t.Context(), http.MethodPost, p.URL(), "k", "{}") })
	}
	writers.Wait()
	wantTally(t, p, sandbox.Tally{Requests: 64, Records: 1})
}
