package publisher

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/publisher/nostr"
)

var nostrKey = strings.Repeat("01", 32)

// scriptedRelay gives each frame to a script, which is told whether the connection has authenticated. ID in its answers is the event's.
func scriptedRelay(t *testing.T, script func(verb string, authenticated bool) []string) *Publisher {
	_, server := serve(t, "", func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = socket.CloseNow() }()
		for authenticated := false; ; {
			_, raw, err := socket.Read(r.Context())
			var asked frame
			if err != nil || json.Unmarshal(raw, &asked.parts) != nil {
				return
			}
			var event nostr.Event
			_ = json.Unmarshal(asked.parts[1], &event)
			answers := script(asked.text(0), authenticated)
			if asked.text(0) == "AUTH" && event.Verify() == nil && event.Kind == nostr.KindRelayAuth && event.Tag("challenge") == "c1" {
				authenticated, answers = true, []string{`["OK","ID",true,""]`}
			}
			for _, answer := range answers {
				if answer == "" || socket.Write(r.Context(), websocket.MessageText, []byte(strings.ReplaceAll(answer, "ID", event.ID))) != nil {
					return
				}
			}
		}
	})
	p := publisherAt(t, strings.Replace(server.URL, "http", "ws", 1), "profile = 'nostr'")
	p.setSecret(nostrKey)
	return p
}

const note = `{"kind": 1, "content": "hello", "created_at": 1700000000}`

func TestWhatARelaysAnswerMeans(t *testing.T) {
	for answer, want := range map[string]queue.Meaning{
		`["OK","ID",true,""]`: queue.Accepted, `["OK","ID",true,"duplicate: have it"]`: queue.Accepted,
		`["OK","ID",false,"duplicate: a like"]`: queue.Unclear, `["OK","ID",false,"error: disk"]`: queue.Unclear, `["OK","ID"]`: queue.Unclear,
		`["OK","another",true,""]`: queue.Unclear, `["NOTICE","what?"]`: queue.Unclear,
		`["OK","ID",false,"invalid: too old"]`: queue.Refused, `["OK","ID",false,"blocked: you"]`: queue.Refused,
		`["OK","ID",false,"rate-limited: slow"]`: queue.NotExecuted,
	} {
		p := scriptedRelay(t, func(string, bool) []string { return []string{"junk", answer, ""} })
		reply := send(t, p, note)
		if outcome := reply.Outcome; outcome.Meaning != want || outcome.Recalled != strings.Contains(answer, "have it") || reply.Signal.Throttled != (want == queue.NotExecuted) {
			t.Errorf("%s: %+v", answer, reply)
		}
	}
}

func TestARelayThatAsksWhoWeAreIsTold(t *testing.T) {
	p := scriptedRelay(t, func(verb string, authenticated bool) []string {
		if authenticated {
			return map[string][]string{"EVENT": {`["OK","ID",true,""]`}, "REQ": {`["EOSE","indoubt"]`}}[verb]
		}
		return []string{`["AUTH","c1"]`, map[string]string{"EVENT": `["OK","ID",false,"auth-required: who?"]`, "REQ": `["CLOSED","indoubt","auth-required: who?"]`}[verb]}
	})
	if got, _ := check(t, p, "k", note); got != "" {
		t.Errorf("the check: %q", got)
	}
	if first, second := send(t, p, note), send(t, p, note); first.Outcome.Meaning != queue.NotExecuted || first.Signal.Unauthorized || second.Outcome.Meaning != queue.Accepted {
		t.Errorf("%+v, then %+v", first, second)
	}
}

func TestOnlyTheVeryEventIsProof(t *testing.T) {
	intent, request := register(t, scriptedRelay(t, nil), "k", "/", note)
	found, end := `["EVENT","indoubt",`+string(request.Body)+`]`, `["EOSE","indoubt"]`
	for want, answers := range map[string][]string{
		intent.WireKey + ":KC": {found, end}, "": {strings.Replace(found, "hello", "forged", 1), end}, "?": {`["CLOSED","indoubt","restricted: no"]`},
	} {
		p := scriptedRelay(t, func(string, bool) []string { return answers })
		if finding, _ := p.Check(t.Context(), intent, request, time.Now()); seenIn(finding) != want {
			t.Errorf("%.60s: %+v", answers[0], finding)
		}
	}
}

func TestAnEventIsSignedOnce(t *testing.T) {
	p := publisherAt(t, "wss://relay.invalid", "profile = 'nostr'")
	p.setSecret(nostrKey)
	first, signed := register(t, p, "k", "/", `{"kind": 1, "content": "hello"}`)
	p.setSecret("")
	if again, request := register(t, p, "other", "/", string(signed.Body)); again.WireKey != first.WireKey || !bytes.Equal(request.Body, signed.Body) {
		t.Errorf("%s became %s", signed.Body, request.Body)
	}
	if _, err := p.Freeze(t.Context(), queue.Request{Body: []byte(note)}, "k"); !isInvalid(err) {
		t.Errorf("without a secret: %v", err)
	}
	p.setSecret(nostrKey)
	for _, body := range []string{"hello", `{"content": "no kind"}`, `{"kind": 1, "text": "a"}`, `{"kind": 1, "content": "\u0007"}`, `{"kind": 1, "pubkey": "ab"}`,
		strings.Replace(string(signed.Body), "hello", "forged", 1)} {
		if _, err := p.Freeze(t.Context(), queue.Request{Body: []byte(body)}, "k"); !isInvalid(err) {
			t.Errorf("%.40s: %v", body, err)
		}
	}
}
