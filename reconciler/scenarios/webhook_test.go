package scenarios

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

const (
	signingSecret = "00ff00ff00ff"
	secretLine    = "[webhook]\nsecret = \"file:../hook\"\n"
	hooked        = secretLine + "signature = \"slack\"\nkey = \"$.key\"\nmatch = { \"$.text\" = \"$.text\" }\n" +
		"failed = { when = \"$.type\", equals = \"failed\" }\n"
)

func mac(function func() hash.Hash, key, text string) []byte {
	sum := hmac.New(function, []byte(key))
	sum.Write([]byte(text))
	return sum.Sum(nil)
}

// postHook opens the service's port for webhooks, if it has none yet.
func (w *world) postHook(path, body string, header http.Header) (status int, answer string) {
	w.write("hook", signingSecret)
	address := string(must(w.Status(w.ctx)).Webhooks)
	if address == "" {
		address = must(w.host.ServeWebhooks(netip.MustParseAddrPort("127.0.0.1:0")))
	}
	request := must(http.NewRequestWithContext(w.ctx, http.MethodPost, "http://"+address+path, strings.NewReader(body)))
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	w.succeed(err)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func asSlack(body string, at time.Time) http.Header {
	sum := mac(sha256.New, signingSecret, fmt.Sprintf("v0:%d:%s", at.Unix(), body))
	return http.Header{"X-Slack-Request-Timestamp": {fmt.Sprint(at.Unix())}, "X-Slack-Signature": {"v0=" + hex.EncodeToString(sum)}}
}

func (w *world) deliverHook(body string) {
	w.t.Helper()
	status, _ := w.postHook("/d", body, asSlack(body, time.Now()))
	same(w.t, "status", status, http.StatusOK)
}

func TestOnlyASignedDeliveryWithOurKeyIsProof(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, "[key]\nform = \"hash\"\n"+hooked)
	id := w.lose("k", sandbox.LoseAnswer)
	before := w.reaches(id, queue.Review)
	proof := fmt.Sprintf(`{"event_id": "Ev1", "id": "r1", "key": %q, "text": "about k"}`, before.WireKey)
	for want, header := range map[string]http.Header{"unsigned": {}, "old": asSlack(proof, time.Now().Add(-time.Hour))} {
		status, _ := w.postHook("/d", proof, header)
		same(t, want, status, http.StatusUnauthorized)
	}
	status, _ := w.postHook("/other", proof, asSlack(proof, time.Now()))
	same(t, "no such destination", status, http.StatusNotFound)
	status, _ = w.postHook("/d", strings.Repeat(" ", 1<<20+1), http.Header{"Expect": {"100-continue"}})
	same(t, "oversized", status, http.StatusRequestEntityTooLarge)
	w.deliverHook(`{"id": "r9", "key": "another", "text": "something else"}`)
	same(t, "version", must(w.Show(w.ctx, id)).Version, before.Version)

	w.deliverHook(`{"id": "r1", "text": "about k"}`)
	same(t, "without the key", must(w.Show(w.ctx, id)).Evidence, queue.Likeness)
	w.deliverHook(proof)
	proven := must(w.Show(w.ctx, id))
	same(t, "verdict", fmt.Sprint(proven.State, " ", proven.RemoteID, " ", proven.Found[0].Source.Delivery), "confirmed r1 Ev1")
	w.deliverHook(proof)
	same(t, "delivered again", must(w.Show(w.ctx, id)).Version, proven.Version)

	challenge := `{"type": "url_verification", "challenge": "abc"}`
	_, answer := w.postHook("/d", challenge, asSlack(challenge, time.Now()))
	same(t, "challenge", answer, "abc")
	_, answer = w.postHook("/d", challenge, http.Header{})
	same(t, "an unsigned challenge is echoed", strings.Contains(answer, "abc"), false)
}

// stall is the end of a body that does not come until it is resumed.
type stall struct {
	reached *sync.WaitGroup
	resume  <-chan struct{}
}

func (s stall) Read([]byte) (int, error) {
	s.reached.Done()
	<-s.resume
	return 0, io.EOF
}

func TestALargeDeliveryWaitsBehindStalledOnesAndASmallOnePasses(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, hooked)
	w.write("hook", signingSecret)
	handler := w.host.Service().WebhookHandler("")
	deliver := func(body io.Reader, header http.Header) int {
		request := httptest.NewRequestWithContext(w.ctx, http.MethodPost, "/d", body)
		request.Header = header
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, request)
		return answer.Code
	}
	large := "{}" + strings.Repeat(" ", 1<<20-2)
	var stalled, senders sync.WaitGroup
	resume := make(chan struct{})
	// There are 64 places.
	for range 64 {
		stalled.Add(1)
		senders.Go(func() { deliver(io.MultiReader(strings.NewReader(large), stall{&stalled, resume}), http.Header{}) })
	}
	stalled.Wait()
	waiting := make(chan int, 1)
	go func() { waiting <- deliver(strings.NewReader(large), asSlack(large, time.Now())) }()
	small := deliver(strings.NewReader("{}"), asSlack("{}", time.Now()))
	answeredEarly := len(waiting) > 0
	close(resume)
	senders.Wait()
	same(t, "the small one", small, http.StatusOK)
	same(t, "the large one was answered without a place", answeredEarly, false)
	same(t, "the large one", <-waiting, http.StatusOK)
}

func TestALargeDeliveryThatIsRefusedGivesItsPlaceBack(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, hooked)
	w.write("hook", signingSecret)
	handler := w.host.Service().WebhookHandler("")
	spaces := strings.Repeat(" ", 1<<20+1)
	// There are 64 places.
	for range 65 {
		for want, body := range map[int]io.Reader{
			http.StatusRequestEntityTooLarge: io.MultiReader(strings.NewReader(spaces)),
			http.StatusRequestTimeout:        io.MultiReader(strings.NewReader(spaces[:70<<10]), iotest.ErrReader(io.ErrUnexpectedEOF)),
			http.StatusUnauthorized:          strings.NewReader(spaces[:70<<10]),
		} {
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, httptest.NewRequestWithContext(w.ctx, http.MethodPost, "/d", body))
			same(t, "status", answer.Code, want)
		}
	}
}

func TestAFailureIsNoProofInEitherOrder(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, "[answer]\nid = \"$.id\"\n"+hooked)
	id := w.lose("k", sandbox.LoseAnswer)
	w.deliverHook(`{"type": "failed", "id": "r1", "key": "k", "text": "about k"}`)
	w.deliverHook(`{"type": "created", "id": "r1", "key": "k", "text": "about k"}`)
	same(t, "evidence", must(w.Show(w.ctx, id)).Evidence, queue.Conflict)

	overtaken := func(key, recordID string, requests int) service.Intent {
		answer := make(chan struct{})
		w.publisher.Fail(sandbox.After(answer, sandbox.OK))
		id := must(w.Submit(w.ctx, writeOf(key))).ID
		w.awaitRequests(requests)
		w.deliverHook(fmt.Sprintf(`{"type": "failed", "id": %q, "key": %q, "text": "about %[2]s"}`, recordID, key))
		close(answer)
		return must(w.Wait(w.ctx, service.Wait{ID: id, Until: service.UntilOutcome}))
	}
	nextID := strings.TrimSuffix(w.publisher.Records()[0].ID, "1") + "2"
	same(t, "the answer names the failed record", overtaken("same", nextID, 2).State, queue.Review)
	same(t, "it names another", slices.Contains(overtaken("other", "r9", 3).Flags, queue.Disputed), true)
}

func TestOneKeyAtTwoAccountsProvesOnlyTheOneThatIsNamed(t *testing.T) {
	const scoped = "[key]\nscoped_by = [\"Account\"]\n" + hooked
	w := newWorld(t, sandbox.Options{}, scoped)
	var ids []queue.ID
	for _, account := range []string{"a", "b"} {
		write := writeOf("k")
		write.Headers = []queue.Header{{Name: "Account", Value: account}}
		w.publisher.Fail(sandbox.LoseAnswer)
		ids = append(ids, w.send(write).ID)
	}
	grades := func() string {
		return fmt.Sprint(must(w.Show(w.ctx, ids[0])).Evidence, ",", must(w.Show(w.ctx, ids[1])).Evidence)
	}
	const event = `{"id": "r1", "key": "k", "text": "about k", "account": "a"}`
	w.deliverHook(event)
	same(t, "unnamed", grades(), ",")
	w.destination("d", w.publisher, scoped+"account = \"$.account\"\n")
	w.deliverHook(event)
	same(t, "named", grades(), "proof,")
}

func TestARecordOfTheAccountThatTheFileHasSinceChosenProvesNothing(t *testing.T) {
	chooses := func(seller string) string {
		return fmt.Sprintf("[key]\nscoped_by = [\"Seller\"]\n[headers]\nSeller = %q\n%saccount = \"$.account\"\n", seller, hooked)
	}
	w := newWorld(t, sandbox.Options{}, chooses("a"))
	id := w.lose("k", sandbox.LoseRequest)
	w.destination("d", w.publisher, chooses("b"))
	w.deliverHook(`{"id": "r1", "key": "k", "text": "about k", "account": "b"}`)
	same(t, "evidence", must(w.Show(w.ctx, id)).Evidence, "")
}

func TestTwoAccountsStayApartThoughTheFileHasNotAlwaysListedTheirHeader(t *testing.T) {
	for name, each := range map[string]struct{ key, header string }{
		"a key that is given": {"[key]\n", "Seller"},
		"an evidence set":     {"[key]\nfrom = { set = \"$.text\" }\n", "X-Tenant"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sandbox.Options{}, each.key+hooked)
			w.publisher.Fail(sandbox.LoseAnswer, sandbox.LoseAnswer)
			write := writeOf("k")
			if strings.Contains(each.key, "from") {
				write.Key = ""
			}
			write.Headers = []queue.Header{{Name: each.header, Value: "a"}}
			first := w.send(write)
			w.destination("d", w.publisher, each.key+fmt.Sprintf("scoped_by = [%q]\n", each.header)+hooked)
			write.Headers = nil
			second := w.send(write)
			same(t, "a second intent", second.ID, first.ID+1)
			w.deliverHook(fmt.Sprintf(`{"id": "r1", "key": %q, "text": "about k"}`, first.Key))
			same(t, "the first's evidence", must(w.Show(w.ctx, first.ID)).Evidence, "")
			same(t, "the second's evidence", must(w.Show(w.ctx, second.ID)).Evidence, "")
		})
	}
}

func TestARecordWaitsForItsIDAcrossARestartAndARenameUntilItExpires(t *testing.T) {
	w, _ := newBank(t, unpolled+hooked)
	w.deliverHook(`{"id": "p1", "status": "FAILED"}`)
	w.deliverHook(`{"id": "p1", "status": "PAID"}`)
	w.deliverHook(`{"id": "p2", "status": "FAILED"}`)
	w.later(time.Hour)
	must(w.host.Service().RenameDestination(w.ctx, "d", "e"))
	write := writeOf("k")
	write.Destination = "e"
	same(t, "outcome", w.result(w.send(write).ID).Outcome, queue.ResultFailed)

	w.later(8 * 24 * time.Hour)
	write.Key = "later"
	late := w.send(write).ID
	w.later(0)
	same(t, "after it expired", must(w.Show(w.ctx, late)).Outcome, queue.ResultPending)
}

func TestTheProfilesNeedOnlyASecret(t *testing.T) {
	inBase64 := func(function func() hash.Hash, key, text string) []string {
		return []string{base64.StdEncoding.EncodeToString(mac(function, key, text))}
	}
	const public = "https://hooks.example.com/d"
	now := fmt.Sprint(time.Now().Unix())
	signers := map[string]func(body string) http.Header{
		"stripe": func(body string) http.Header {
			return http.Header{"Stripe-Signature": {"t=" + now + ",v1=" + hex.EncodeToString(mac(sha256.New, signingSecret, now+"."+body))}}
		},
		"github": func(body string) http.Header {
			return http.Header{"X-Hub-Signature-256": {"sha256=" + hex.EncodeToString(mac(sha256.New, signingSecret, body))}}
		},
		"slack": func(body string) http.Header { return asSlack(body, time.Now()) },
		"resend": func(body string) http.Header {
			sum := inBase64(sha256.New, string(must(base64.StdEncoding.DecodeString(signingSecret))), "m."+now+"."+body)
			return http.Header{"Svix-Id": {"m"}, "Svix-Timestamp": {now}, "Svix-Signature": {"v1," + sum[0]}}
		},
		"square": func(body string) http.Header {
			return http.Header{"X-Square-Hmacsha256-Signature": inBase64(sha256.New, signingSecret, public+body)}
		},
		"shopify": func(body string) http.Header {
			return http.Header{"X-Shopify-Hmac-Sha256": inBase64(sha256.New, signingSecret, body)}
		},
		"twilio": func(body string) http.Header {
			fields := strings.NewReplacer("=", "", "&", "").Replace(body)
			return http.Header{"X-Twilio-Signature": inBase64(sha1.New, signingSecret, public+"?indoubt_key=k"+fields)}
		},
		"adyen": func(string) http.Header { return http.Header{} },
	}
	adyenSum := inBase64(sha256.New, string(must(hex.DecodeString(signingSecret))), "r1:P:Shop:k:49:EUR:REFUND_FAILED:true")[0]
	for profile, each := range map[string]struct{ path, body, event, want string }{
		"stripe": {"/v1/refunds", "amount=49",
			`{"type": "refund.created", "request": {"idempotency_key": "k"}, ` +
				`"data": {"object": {"id": "r1", "object": "refund", "amount": 49}}}`, ""},
		"github": {"/repos/o/r/issues", `{"title": "T", "body": "B"}`, `{"action": "opened", "repository": {"full_name": "o/r"},
			"issue": {"number": "r1", "title": "T", "body": "B\n<!-- indoubt:WIRE -->", "user": {"login": "us"}}}`, ""},
		"slack": {"/api/chat.postMessage", `{"channel": "C", "text": "T"}`,
			`{"event": {"type": "message_metadata_posted", "message_ts": "r1", "metadata": {"event_payload": {"indoubt_key": "k"}}}}`, ""},
		"resend": {"/emails", `{"to": "a@example.com", "subject": "S"}`,
			`{"type": "email.bounced", "data": {"email_id": "r1", "subject": "S", "tags": {"indoubt_key": "k"}}}`, "failed"},
		"square": {"/v2/payments", `{"amount_money": {"amount": 49, "currency": "EUR"}}`, `{"data": {"object": {"payment":
			{"id": "r1", "reference_id": "k", "status": "COMPLETED", "amount_money": {"amount": 49, "currency": "EUR"}}}}}`, "succeeded"},
		"shopify": {"/admin/api/2026-04/graphql.json",
			`{"query": "mutation($input: RefundInput!) { refundCreate(input: $input) { refund { id } } }",
			"variables": {"input": {"orderId": "gid://shopify/Order/7"}}}`,
			`{"admin_graphql_api_id": "gid://shopify/Refund/r1", "order_id": 7, "note": "k"}`, ""},
		"twilio": {"/2010-04-01/Accounts/AC1/Messages.json", "To=1&Body=B", "AccountSid=AC1&MessageSid=r1&MessageStatus=delivered", "succeeded"},
		"adyen": {"/v72/payments/P/refunds", `{"amount": {"value": 49, "currency": "EUR"}}`, `{"notificationItems": [{"NotificationRequestItem": {
			"pspReference": "r1", "originalReference": "P", "merchantAccountCode": "Shop", "merchantReference": "k", "eventCode": "REFUND_FAILED",
			"success": "true", "amount": {"value": 49, "currency": "EUR"}, "additionalData": {"hmacSignature": "` + adyenSum + `"}}}]}`, "failed"},
	} {
		t.Run(profile, func(t *testing.T) {
			settings := fmt.Sprintf("profile = %q\n[auth]\ntype = \"none\"\nauthor = \"us\"\n%surl = %q\n", profile, secretLine, public)
			w := newWorld(t, sandbox.Options{}, settings)
			w.publisher.Fail(sandbox.LoseAnswer)
			sent := w.send(service.Write{Destination: "d", Path: each.path, Key: "k", Body: []byte(each.body)})
			event := strings.Replace(each.event, "WIRE", string(sent.WireKey), 1)
			status, _ := w.postHook("/d?indoubt_key=k", event, signers[profile](event))
			same(t, "status", status, http.StatusOK)
			detail := must(w.Show(w.ctx, sent.ID))
			same(t, "evidence", detail.Evidence, queue.Proof)
			same(t, "has the record's id", strings.HasSuffix(string(detail.RemoteID), "r1"), true)
			same(t, "outcome", string(detail.Outcome), each.want)
		})
	}
}
