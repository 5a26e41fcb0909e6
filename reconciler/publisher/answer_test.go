package publisher

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/publisher/oneshot"
)

func TestTheDefaultMeaningOfEachStatus(t *testing.T) {
	for meaning, statuses := range map[queue.Meaning][]int{
		queue.Accepted: {200, 201, 202, 204}, queue.Refused: {400, 402, 403, 404, 410, 422},
		queue.NotExecuted: {401, 429}, queue.Unclear: {300, 304, 408, 409, 425, 500, 502, 503, 504},
	} {
		for _, status := range statuses {
			p, _ := serve(t, "", answering(status, ""))
			reply := send(t, p, "{}")
			if signal := reply.Signal; reply.Outcome.Meaning != meaning || reply.Outcome.Status != status || !signal.Answered || signal.Date.IsZero() ||
				signal.Unauthorized != (status == 401) || signal.Throttled != (status == 429) {
				t.Errorf("%d: %+v, %+v", status, reply.Outcome, signal)
			}
		}
	}
}

const answerRules = `
[answer]
id = "$.id"
link = "$.url"
[[answer.rule]]
status = 409
when = "$.original.id"
means = "accepted"
id = "$.original.id"
[[answer.rule]]
status = 412
means = "duplicate"
[[answer.rule]]
status = "2xx"
when = "$.ok"
equals = false
means = "rejected"
[[answer.rule]]
status = [400, 503]
headers = { Transient-Error = "true" }
means = "not-executed"
[[answer.rule]]
status = 400
when = "$.error"
equals = "*in progress"
means = "unknown"
`

func TestRulesAndRemoteIDs(t *testing.T) {
	accepted := func(id string) queue.Outcome { return queue.Outcome{Meaning: queue.Accepted, RemoteID: id} }
	unclear := queue.Outcome{Meaning: queue.Unclear}
	for n, c := range []struct {
		answer http.HandlerFunc
		want   queue.Outcome
	}{
		{answering(201, `{"id": 9007199254740993}`), accepted("9007199254740993")},
		{answering(201, `{"id": 0, "url": "javascript:alert(1)"}`), accepted("0")},
		{answering(201, `{"id": "a", "url": "https://example.org/a"}`), queue.Outcome{Meaning: queue.Accepted, RemoteID: "a", Link: "https://example.org/a"}},
		{answering(200, `{"id": "a"}`, "Idempotent-Replayed", "true"), queue.Outcome{Meaning: queue.Accepted, RemoteID: "a", Recalled: true}},
		{answering(200, `{"id": "a"}`, "Idempotent-Replayed", "false"), accepted("a")},
		{answering(200, `{}`), unclear}, {answering(200, `{"id": null}`), unclear}, {answering(200, `{"id": ""}`), unclear},
		{answering(200, `{"id": false}`), unclear}, {answering(200, `<html>Log in to the Wi-Fi`), unclear}, {answering(204, ``), unclear},
		{answering(200, `{"id": "a"}`, "Content-Length", "99"), unclear},
		{answering(409, `{"original": {"id": "o"}}`), accepted("o")},
		{answering(409, `{"original": {"id": null}}`), unclear}, {answering(409, `{"id": "error-7"}`), unclear},
		{answering(412, ``), queue.Outcome{Meaning: queue.Accepted, Recalled: true}},
		{answering(200, `{"ok": false, "id": "a"}`), queue.Outcome{Meaning: queue.Refused}},
		{answering(503, ``, "Transient-Error", "TRUE"), queue.Outcome{Meaning: queue.NotExecuted}}, {answering(503, ``), unclear},
		{answering(400, `{"error": "still in progress"}`), unclear}, {answering(400, `{"error": "no"}`), queue.Outcome{Meaning: queue.Refused}},
		{answering(400, `{"error": "still in`, "Content-Length", "99"), unclear},
	} {
		p, _ := serve(t, answerRules, c.answer)
		got := send(t, p, "{}").Outcome
		if c.want.Status, c.want.Detail = got.Status, got.Detail; got != c.want || got.Detail == "" {
			t.Errorf("case %d: %+v", n, got)
		}
	}
}

func TestTheWaitThatAPublisherAsksFor(t *testing.T) {
	const date = "Mon, 03 Feb 2031 04:05:06 GMT"
	for n, c := range []struct {
		body, header, value string
		want                time.Duration
	}{
		{"", "Retry-After", "7", 7 * time.Second}, {"", "Retry-After", "0.5", time.Second / 2},
		{"", "Retry-After", "Mon, 03 Feb 2031 04:06:06 GMT", time.Minute}, {"", "Retry-After", "Mon, 03 Feb 2031 04:00:00 GMT", 0},
		{"", "Retry-After", "-5", 0}, {"", "Retry-After", "soon", 0}, {"", "Retry-After", "NaN", 0}, {"", "Retry-After", "1e30", retryAfterMax},
		{"", "X-RateLimit-Reset", "1927857966", time.Minute}, {"", "X-RateLimit-Reset", "2031-02-03T04:07:06.000Z", 2 * time.Minute},
		{"", "RateLimit-Reset", "30", 30 * time.Second}, {`{"retry_after_ms": 1500}`, "Server", "", 1500 * time.Millisecond},
	} {
		p, _ := serve(t, "", answering(429, c.body, "Date", date, c.header, c.value))
		if got := send(t, p, "{}").Signal.RetryAfter; got != c.want {
			t.Errorf("case %d: %s", n, got)
		}
	}
}

func TestAnEchoedSecretIsRemovedFromEverything(t *testing.T) {
	asJSON, _ := json.Marshal(testSecret)
	echoes := []string{testSecret, html.EscapeString(testSecret), strings.ToLower(url.QueryEscape(testSecret)), url.QueryEscape(testSecret), strings.Trim(string(asJSON), `"`), strings.ReplaceAll(testSecret, "/", `\/`)}
	for _, before := range []string{"", "a", "ab", "Bearer ", "me:"} {
		echoes = append(echoes, base64.StdEncoding.EncodeToString([]byte(before+testSecret)))
	}
	echo := strings.Join(echoes, " ")
	const text = "answer = { id = '$.id', link = '$.url' }\ncheck = { path = '/c', id = '$.id', key = '$.key', match = { '$.text' = '$.id' } }\nauth = { type = 'basic', user = 'me' }"
	body := fmt.Sprintf(`{"id": "%s", "message": "%[1]s", "key": "k", "url": "https://example.org/?%s"}`, echo, url.QueryEscape(testSecret))
	for _, answer := range []http.HandlerFunc{
		answering(201, body, "X-Echo", echo), answering(400, body), answering(500, "bad token "+testSecret[:19], "Content-Length", "99"),
		func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = fmt.Fprintf(conn, "%s\r\n\r\n", testSecret)
			_ = conn.Close()
		},
	} {
		p, _ := serve(t, text, answer)
		intent, request := register(t, p, "k", "/", `{"text": "a"}`)
		reply := attempt(t, p, intent, request)
		finding, signal := p.Check(t.Context(), intent, request, time.Now())
		read, err := p.Read(t.Context(), queue.Request{Path: "/"})
		_, message := p.Test(t.Context())
		said := fmt.Sprint(reply.Outcome, finding, signal, err, message)
		for _, stored := range []*queue.Answer{reply.Answer, read} {
			if stored != nil {
				said += fmt.Sprint(stored.Headers, string(stored.Body))
			}
		}
		for _, echo := range echoes {
			if middle := echo[len(echo)/2-4 : len(echo)/2+4]; strings.Contains(said, middle) {
				t.Errorf("%q is in %s", middle, said)
			}
		}
	}
}

// FuzzAnswer holds that nothing a publisher says confirms a write without its id, or gets past the limits.
func FuzzAnswer(f *testing.F) {
	f.Add(201, "application/json", `{"id": 1}`, "1")
	f.Add(409, "application/json", `{"original": {"id": "\u001b[2J"}}`, "Mon, 03 Feb 2031 04:06:06 GMT")
	f.Add(429, "text/xml", `<Error><Message>slow</Message></Error>`, `</next?page=2>; rel="next"`)
	p := publisherAt(f, unreachable, answerRules)
	f.Fuzz(func(t *testing.T, status int, contentType, body, header string) {
		answer := responseOf(&oneshot.Response{Status: status, Body: []byte(body), Header: http.Header{"Content-Type": {contentType}, "Retry-After": {header}, "Link": {header}}})
		reply := p.judge(p.writeOf(queue.Request{}), false, answer)
		if outcome := reply.Outcome; outcome.Meaning == queue.Accepted && outcome.RemoteID == "" && status != 412 || outcome.Detail != queue.Visible(outcome.Detail) {
			t.Fatalf("%+v", outcome)
		}
		if wait := reply.Signal.RetryAfter; wait < 0 || wait > retryAfterMax {
			t.Fatal(wait)
		}
		_, _ = nextPage(destination.Next{}, p.base, answer)
	})
}
