package gateway

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

func TestOnlyLoopbackIsListenedOn(t *testing.T) {
	for _, address := range []string{"0.0.0.0:0", "[::]:0", "gateway.invalid:0", "127.0.0.1", "localhost", ""} {
		if _, err := Listen(address); !errors.As(err, new(*queue.Refusal)) {
			t.Errorf("%q: got %v", address, err)
		}
	}
	for _, address := range []string{"0", ":0", "localhost:0", "127.0.0.1:0"} {
		listener, err := Listen(address)
		must(t, err)
		if got := listener.Addr().String(); !strings.HasPrefix(got, "127.0.0.1:") {
			t.Errorf("%q listens on %s", address, got)
		}
		must(t, listener.Close())
	}
}

func TestTokensAreTakenAsSDKsSendThemAndGoNoFurther(t *testing.T) {
	w := newWorld(t, "")
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	const own = "a-credential-of-the-callers-own"
	for n, form := range [][2]string{
		{"Authorization", "bearer " + w.token}, {"Authorization", "token " + w.token}, {"Authorization", w.token},
		{"Authorization", basic(w.token + ":")}, {"Authorization", basic("user:" + w.token)}, {"X-Api-Key", w.token},
	} {
		w.expect(w.call(t.Context(), fmt.Sprintf("POST /records/%d?a=%%2F&api_key=%s", n, own), "", "Idempotency-Key", fmt.Sprint(n), "Authorization", "Bearer "+own,
			form[0], form[1], "Cookie", own, "X-Goog-Api-Key", own, "X-Echo", w.token, "Stripe-Account", "acct_1"), "201 confirmed")
	}
	w.expect(w.call(t.Context(), "POST /records?t="+w.token, "", "Idempotency-Key", "in-url"), "400")
	w.expect(w.call(t.Context(), "POST /records", "token="+w.token, "Idempotency-Key", "in-body"), "400")
	w.stop()
	seen, err := os.ReadFile(filepath.Join(w.home, "indoubt.db"))
	must(t, err)
	for _, request := range w.publisher.Requests() {
		if seen = fmt.Append(seen, request); request.Header.Get("Stripe-Account") != "acct_1" || !strings.HasSuffix(request.Path, "?a=%2F") {
			t.Errorf("the request was altered: %+v", request)
		}
	}
	for _, credential := range []string{w.token, own, basic(w.token + ":")} {
		if bytes.Contains(seen, []byte(credential)) {
			t.Errorf("%s reached the store or the publisher", credential)
		}
	}
}

func TestATokenIsPrivateStableAndRotatable(t *testing.T) {
	w := newWorld(t, "")
	if w.issue(service.TokenOrder{Destination: "d"}) != w.token {
		t.Error("the token changed by itself")
	}
	info, err := os.Stat(filepath.Join(w.home, "gateway-tokens", "d"))
	if must(t, err); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("its file has mode %s", info.Mode())
	}
	other := w.issue(service.TokenOrder{Destination: "other"})
	fresh := w.issue(service.TokenOrder{Destination: "d", Rotate: true})
	for _, wrong := range []string{w.token, "", secret, fresh + "x", strings.Replace(other, "other", "d", 1)} {
		w.expect(w.post("k", "Authorization", "Bearer "+wrong), "401")
	}
	w.expect(w.post("k", "Authorization", "Bearer "+fresh), "201 confirmed")
	w.expect(w.post("k", "Authorization", "Bearer "+other), "201 confirmed")
	for _, order := range []service.TokenOrder{{}, {Destination: "absent"}, {Destination: "../d"}, {Destination: "d", Metrics: true}} {
		if _, err := service.IssueToken(w.home, order); !errors.As(err, new(*queue.Refusal)) {
			t.Errorf("%+v: got %v", order, err)
		}
	}
}

func TestBrowsersAndForeignHostsAreRefused(t *testing.T) {
	w := newWorld(t, "")
	for _, header := range [][2]string{
		{"Origin", "null"}, {"Origin", "http://" + w.address}, {"Sec-Fetch-Site", "cross-site"}, {"Host", "page.invalid"}, {"Host", "127.0.0.1.page.invalid:80"},
	} {
		w.expect(w.post("k", header[0], header[1]), "403")
		w.expect(w.call(t.Context(), "GET /records", "", header[0], header[1]), "403")
	}
	w.expectSent(0)
	w.expect(w.post("k", "Host", "localhost:8787", "Sec-Fetch-Mode", "cors"), "201 confirmed")
}

// raw sends a request's head as it is written, and no more.
func (w *world) raw(head string) int {
	connection, err := net.Dial("tcp", w.address)
	must(w, err)
	defer connection.Close()
	fmt.Fprintf(connection, "%s\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nIdempotency-Key: k\r\n\r\n", head, w.token)
	must(w, connection.(*net.TCPConn).CloseWrite())
	answer, err := http.ReadResponse(bufio.NewReader(connection), nil)
	must(w, err)
	defer answer.Body.Close()
	return answer.StatusCode
}

func TestWhatCannotBeRecordedIsNotSent(t *testing.T) {
	w := newWorld(t, "")
	for head, want := range map[string]int{
		fmt.Sprint("POST /records HTTP/1.1\r\nContent-Length: ", service.BodyBytesMax+1): 413,
		"POST /records HTTP/1.1\r\nContent-Length: 10":                                   400,
		"POST /records HTTP/1.1\r\nIdempotency-Key: another":                             400,
		"POST /records/../x HTTP/1.1":                                                    400,
		"POST " + w.publisher.URL() + "/records HTTP/1.1":                                403,
		"GET /records HTTP/1.1\r\nX-HTTP-Method-Override: POST":                          400,
		"TRACE /records HTTP/1.1":                                                        405,
	} {
		if got := w.raw(head); got != want {
			t.Errorf("%q: got %d, want %d", head, got, want)
		}
	}
	page, err := w.service.List(t.Context(), service.Query{})
	if err != nil || len(page.Intents) > 0 {
		t.Errorf("registered %v, %v", page.Intents, err)
	}
	w.expectSent(0)
}

func TestReadsPassThroughUnrecorded(t *testing.T) {
	w := newWorld(t, "")
	w.publisher.Add("a", `{"text": "one"}`)
	w.publisher.Add("b", `{"text": "two"}`)
	listed := w.expect(w.call(t.Context(), "GET /records?key=b", ""), "200")
	if strings.Contains(listed.body, "one") || !strings.Contains(listed.body, "two") || listed.header["Indoubt-Intent"] != nil {
		t.Errorf("got %+v", listed)
	}
	w.expect(w.call(t.Context(), "HEAD /records", ""), "200")
	w.expect(w.call(t.Context(), "GET /records/r9", ""), "404")
	w.publisher.SetOffline(true)
	w.expect(w.call(t.Context(), "GET /records", ""), "504")
}

func TestATokenReadsItsOwnAndDecidesNothing(t *testing.T) {
	w := newWorld(t, lease)
	w.publisher.Fail(sandbox.LoseAnswer)
	w.expect(w.post("k"), "504 unknown")
	if got := w.expect(w.call(t.Context(), "GET /_indoubt/intents/1", ""), "200"); !strings.Contains(got.body, `"state":"unknown"`) {
		t.Errorf("got %s", got.body)
	}
	other, metrics := "Bearer "+w.issue(service.TokenOrder{Destination: "other"}), "Bearer "+w.issue(service.TokenOrder{Metrics: true})
	w.expect(w.call(t.Context(), "GET /_indoubt/intents/1", "", "Authorization", other), "404")
	w.expect(w.call(t.Context(), "POST /_indoubt/intents/1", `{"action": "abandon"}`), "403")
	w.expect(w.call(t.Context(), "GET /_indoubt/metrics", ""), "403")
	w.expect(w.post("m", "Authorization", metrics), "403")
	w.expect(w.call(t.Context(), "GET /records", "", "Authorization", metrics), "403")
	page := w.expect(w.call(t.Context(), "GET /_indoubt/metrics", "", "Authorization", metrics), "200").body
	for _, sample := range []string{
		"indoubt_intents{state=\"unknown\"} 1\n", "indoubt_intents{state=\"review\"} 0\n", "indoubt_destination_unsettled_intents{destination=\"d\"} 1\n",
		"\nindoubt_oldest_doubt_timestamp_seconds ", "\nindoubt_next_lease_end_timestamp_seconds ",
	} {
		if !strings.Contains(page, sample) {
			t.Errorf("no %q in\n%s", sample, page)
		}
	}
}
