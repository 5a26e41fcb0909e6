package publisher

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

const (
	withID   = "[answer]\nid = '$.id'\n"
	verdicts = "[outcome]\nsucceeded = ['PAID']\nfailed = ['FAILED', 'RETURNED_*']\n"
	payouts  = withID + verdicts + "status = '$.status'\n"
)

func progress(result queue.Result, status string) queue.ResultStatus {
	return queue.ResultStatus{Result: result, Status: status}
}

// pay sends a write and polls it once.
func pay(t *testing.T, p *Publisher, headers ...queue.Header) (queue.Outcome, Poll) {
	t.Helper()
	intent, request := register(t, p, "k", "/payouts", `{"text": "a"}`)
	request.Headers = append(request.Headers, headers...)
	outcome := attempt(t, p, intent, request).Outcome
	intent.State, intent.RemoteID, intent.Location = queue.Confirmed, outcome.RemoteID, outcome.Location
	polled, _ := p.Poll(t.Context(), intent, request, time.Now())
	return outcome, polled
}

func writesAndReads(write, read http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			read(w, r)
			return
		}
		write(w, r)
	}
}

func TestEveryItemCountsTowardsAResult(t *testing.T) {
	p := publisherAt(t, "http://127.0.0.1:1", verdicts+"status = ['$.status', '$.items[*].status']\n")
	for body, want := range map[string]queue.ResultStatus{
		`{}`:                                  {},
		`{"status": null}`:                    {},
		`{"status": "PAID"}`:                  progress(queue.ResultSucceeded, "PAID"),
		`{"status": "paid"}`:                  progress(queue.ResultPending, "paid"),
		`{"status": "RETURNED_R01"}`:          progress(queue.ResultFailed, "RETURNED_R01"),
		`{"status": ["PAID", "HELD"]}`:        progress(queue.ResultPending, "HELD"),
		`{"items": [{"status": "PAID"}, {}]}`: progress(queue.ResultPending, "an item has no status yet"),
		`{"status": "PAID", "items": [{"status": "PAID"}, {"status": "PAID"}]}`:   progress(queue.ResultSucceeded, "PAID"),
		`{"status": "PAID", "items": [{"status": "PAID"}, {"status": "HELD"}]}`:   progress(queue.ResultPending, "HELD"),
		`{"status": "PAID", "items": [{"status": "HELD"}, {"status": "FAILED"}]}`: progress(queue.ResultFailed, "FAILED"),
	} {
		if got := p.ResultOf(queue.Request{Path: "/payouts"}, &selector.Message{Body: []byte(body)}); got != want {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}

func TestAPollEscapesTheIDAndAsksInTheWritesAccount(t *testing.T) {
	text := "[key]\nscoped_by = ['Seller']\n" + payouts + "answer_status = '$.batch.status'\npath = '/payouts/{id}'\n"
	accept := answering(202, `{"id": "../a b?c", "status": "PAID", "batch": {"status": "NEW"}}`)
	p, server := serve(t, text, writesAndReads(accept, answering(200, `{"status": "FAILED"}`)))
	outcome, polled := pay(t, p, queue.Header{Name: "Seller", Value: "s1"}, queue.Header{Name: "X-Trace", Value: "t"})
	if outcome.Progress != progress(queue.ResultPending, "NEW") {
		t.Errorf("the answer gave %v", outcome.Progress)
	}
	if polled.Trouble == "" || len(server.seen()) != 1 {
		t.Errorf("an id that climbs was polled: %v", polled)
	}

	p, server = serve(t, text, writesAndReads(answering(202, `{"id": "a/b c?d"}`), answering(200, `{"status": "FAILED"}`)))
	_, polled = pay(t, p, queue.Header{Name: "Seller", Value: "s1"}, queue.Header{Name: "X-Trace", Value: "t"})
	poll := server.seen()[1]
	if polled.Progress != progress(queue.ResultFailed, "FAILED") || poll.RequestURI != "/payouts/a%2Fb%20c%3Fd" {
		t.Errorf("got %v from %s", polled, poll.RequestURI)
	}
	if poll.Header.Get("Seller") != "s1" || poll.Header.Get("X-Trace") != "" || poll.Header.Get("Idempotency-Key") != "" {
		t.Errorf("the poll's headers are %v", poll.Header)
	}
}

func TestAWriteIsNotPolledInTheAccountThatTheFileHasSinceChosen(t *testing.T) {
	text := "[key]\nscoped_by = ['Seller']\n[headers]\nSeller = 'b'\n" + payouts + "path = '/payouts/{id}'\n"
	p, server := serve(t, text, answering(200, `{"status": "FAILED"}`))
	for seller, wantPolls := range map[string]int{"a": 0, "b": 1} {
		intent := &queue.Intent{RemoteID: "p1"}
		intent.Identify(queue.Identity{ScopedBy: []queue.Header{{Name: "Seller", Value: seller}}}, nil)
		before := len(server.seen())
		polled, _ := p.Poll(t.Context(), intent, queue.Request{Method: "POST", Path: "/payouts"}, time.Now())
		if polls := len(server.seen()) - before; polls != wantPolls || (polled.Trouble == "") != (polls == 1) {
			t.Errorf("a write for %s was polled %d times, and gave %v", seller, polls, polled)
		}
	}
}

func TestAFailedPollIsNoFailureOfTheWrite(t *testing.T) {
	for name, read := range map[string]http.HandlerFunc{
		"404":       answering(404, `{"status": "FAILED"}`),
		"500":       answering(500, `{"status": "FAILED"}`),
		"redirect":  answering(302, `{"status": "FAILED"}`, "Location", "/elsewhere"),
		"a page":    answering(200, `<html>FAILED</html>`, "Content-Type", "text/html"),
		"no status": answering(200, `{"id": "p1"}`),
		"no answer": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		p, _ := serve(t, payouts+"path = '/payouts/{id}'\n", writesAndReads(answering(202, `{"id": "p1"}`), read))
		if _, polled := pay(t, p); polled.Progress.Result != "" || polled.Trouble == "" {
			t.Errorf("%s gave %v", name, polled)
		}
	}
}

func TestALocationIsFollowedOnlyAtItsOwnOrigin(t *testing.T) {
	_, other := serve(t, "", answering(200, `{"status": "FAILED"}`))
	for location, want := range map[string]string{
		"/jobs/7?full=1":             "/jobs/7?full=1",
		"jobs/7":                     "/v1/jobs/7",
		"ORIGIN/jobs/a%2Fb":          "/jobs/a%2Fb",
		other.URL + "/jobs/7":        "",
		other.URL[len("http:"):]:     "",
		"/jobs/7?auth=" + testSecret: "",
	} {
		accept := func(w http.ResponseWriter, r *http.Request) {
			answering(202, `{"id": "p1"}`, "Location", strings.Replace(location, "ORIGIN", "http://"+r.Host, 1))(w, r)
		}
		server := unstartedWitness(t, writesAndReads(accept, answering(200, `{"status": "PAID"}`)))
		server.Start()
		_, polled := pay(t, publisherAt(t, server.URL+"/v1", "[auth]\ntype = 'bearer'\n"+payouts+"path = '{location}'\n"))
		var got string
		if requests := server.seen(); len(requests) > 1 {
			got = requests[1].RequestURI
		}
		if got != want || (polled.Progress.Result == queue.ResultSucceeded) != (want != "") {
			t.Errorf("%s: polled %q, and read %v", location, got, polled)
		}
	}
	if len(other.seen()) > 0 {
		t.Error("another origin was polled")
	}
}

func TestAPollWithNoLocationUsesTheCheck(t *testing.T) {
	check := "[check]\npath = '/payouts'\nrecords = '$.items[*]'\nkey = '$.key'\nmatch = { '$.text' = '$.text' }\n"
	list := `{"items": [{"id": "x", "text": "a", "state": "FAILED"}, {"id": "p1", "key": "k", "text": "a", "state": "PAID"}]}`
	text := check + payouts + "record_status = '$.state'\npath = '{location}'\n"
	p, _ := serve(t, text, writesAndReads(answering(202, `{"id": "p1"}`), answering(200, list)))
	if _, polled := pay(t, p); polled.Progress != progress(queue.ResultSucceeded, "PAID") {
		t.Errorf("got %v", polled)
	}
}

func TestAPollByPost(t *testing.T) {
	text := payouts + "path = '/graphql'\nmethod = 'POST'\nbody = '{{\"id\": \"{id}\"}}'\n"
	p, server := serve(t, text, answering(200, `{"id": "a\"b", "status": "PAID"}`))
	_, polled := pay(t, p)
	if poll := server.seen()[1]; poll.body != `{"id": "a\"b"}` || polled.Progress.Result != queue.ResultSucceeded {
		t.Errorf("sent %s, and read %v", poll.body, polled)
	}
}

func TestTheStatusOfAComplaintAboutARepeatIsNotTheWrites(t *testing.T) {
	text := payouts + "[[answer.rule]]\nstatus = 400\nmeans = 'duplicate'\n"
	p, _ := serve(t, text, answering(400, `{"id": "p1", "status": "FAILED"}`))
	if got := send(t, p, `{}`).Outcome; got.Meaning != queue.Accepted || got.Progress != progress(queue.ResultPending, "") {
		t.Errorf("got %v", got)
	}
}

func TestAWrongOutcomeIsRefusedByName(t *testing.T) {
	for text, setting := range map[string]string{
		verdicts:                                                   "outcome.status",
		verdicts + "status = 'status'":                             "outcome.status",
		verdicts + "status = []":                                   "outcome.status",
		"[outcome]\nstatus = '$.s'":                                "outcome.succeeded",
		payouts + "path = 'payouts/{id}'":                          "outcome.path",
		payouts + "path = '/a/{location}'":                         "outcome.path",
		payouts + "path = '/a/{nothing}'":                          "outcome.path",
		payouts + "every = '0s'":                                   "outcome.every",
		payouts + "body = 'id={id}'":                               "outcome.body",
		verdicts + "status = '$.s'\npath = '/a/{id}'":              "outcome.path",
		"[[route]]\n[route.outcome]\npath = '/a'":                  "route.outcome.status",
		"[outcome]\nstatus = '$.s'\nsucceeded = 'A'\nfailed = 'A'": "outcome.failed",
	} {
		_, err := destination.Parse("d", "d.toml", []byte("url = 'http://127.0.0.1:1'\n"+text))
		if err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("%q gave %v, which should name %s", text, err, setting)
		}
	}
}
