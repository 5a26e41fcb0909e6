package gateway

import (
	"context"
	"net/http"
	"sync"
	"testing"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

const (
	keyless = "[gateway]\nkeyless = true\n"
	note    = `{"text": "one", "to": "ops"}`
)

func (w *world) postKeyless() reply { return w.call(w.Context(), "POST /records", note) }

func (w *world) expectIntent(got reply, id string) {
	w.Helper()
	if seen := got.header.Get("Indoubt-Intent"); seen != id {
		w.Fatalf("the request met intent %s, want %s", seen, id)
	}
}

func (w *world) expectRecords(count int) {
	w.Helper()
	if records := w.publisher.Records(); len(records) != count {
		w.Fatalf("the publisher has %d records, want %d", len(records), count)
	}
}

func TestAnEqualRequestIsANewWriteAsSoonAsTheVerdictHasArrived(t *testing.T) {
	w := newWorld(t, keyless)
	for range 20 {
		w.expect(w.postKeyless(), "201 confirmed")
	}
	w.expect(w.call(t.Context(), "POST /records", note, "Idempotency-Key", "k"), "201 confirmed")
	w.expectRecords(21)
	w.publisher.Fail(sandbox.Status(http.StatusBadRequest))
	w.expect(w.postKeyless(), "400 rejected")
	w.expect(w.postKeyless(), "201 confirmed")
}

func TestAKeylessRepeatMeetsItsWriteAcrossARestart(t *testing.T) {
	w := newWorld(t, keyless+lease)
	w.publisher.Fail(sandbox.LoseAnswer, sandbox.RunThenStatus(http.StatusBadGateway))
	w.expect(w.postKeyless(), "504 unknown")
	w.expect(w.postKeyless(), "502 unknown")
	w.stop()
	w.start()
	respelled := w.call(t.Context(), "POST /records", `{"to":"ops","text":"one"}`)
	w.expectIntent(w.expect(respelled, "201 confirmed replayed"), "1")
	w.expectRecords(1)
	w.stop()
	w.start()
	w.expectIntent(w.expect(w.postKeyless(), "201 confirmed"), "2")
	w.expectRecords(2)
}

func TestACallerThatHungUpHasNotBeenHandedTheVerdict(t *testing.T) {
	w := newWorld(t, keyless)
	release := make(chan struct{})
	w.publisher.Fail(sandbox.After(release, sandbox.OK))
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		w.awaitSent(1)
		hangUp()
	}()
	w.expect(w.call(ctx, "POST /records", note), "0")
	close(release)
	w.awaitVerdict(1, queue.Confirmed)
	w.stop()
	w.start()
	w.expectIntent(w.expect(w.postKeyless(), "201 confirmed replayed"), "1")
	w.expectSent(1)
	w.expectIntent(w.expect(w.postKeyless(), "201 confirmed"), "2")
}

func TestOnlyTheAnswerToAKeylessWriteNeedsAReceipt(t *testing.T) {
	w := newWorld(t, keyless)
	for want, headers := range map[bool][]queue.Header{true: nil, false: {{Name: "Idempotency-Key", Value: "k"}}} {
		write := service.Write{Destination: "d", Method: http.MethodPost, Path: "/records", Headers: headers, Body: []byte(note)}
		must(t, w.service.Deliver(t.Context(), write, func(result service.Forwarded) bool {
			if result.Receipt != want || result.Intent.State != queue.Confirmed {
				t.Errorf("with headers %v the write is %s, and Receipt is %v", headers, result.Intent.State, result.Receipt)
			}
			return true
		}))
	}
}

func TestEqualKeylessCallersMeetInOneWrite(t *testing.T) {
	const callers = 8
	w := newWorld(t, keyless)
	write := service.Write{Destination: "d", Method: http.MethodPost, Path: "/records", Body: []byte(note)}
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			// No answer arrives, so it does not matter how late a caller comes.
			err := w.service.Deliver(t.Context(), write, func(result service.Forwarded) bool {
				if result.Intent.ID != 1 || result.Answer == nil {
					t.Errorf("got intent %d: %s", result.Intent.ID, result.Why)
				}
				return false
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	w.expectSent(1)
}

func TestAVerdictThatComesAsAnErrorLeavesAnSDKsRetryARepeat(t *testing.T) {
	t.Run("proved without a lease", func(t *testing.T) {
		w := newWorld(t, keyless+check)
		w.publisher.Fail(sandbox.LoseAnswer)
		w.postKeyless()
		w.awaitVerdict(1, queue.Confirmed)
		for range 3 {
			w.expect(w.postKeyless(), "504 confirmed")
		}
		w.expectSent(1)
	})
	t.Run("the publisher has it already", func(t *testing.T) {
		w := newWorld(t, keyless+"[[answer.rule]]\nstatus = 409\nmeans = \"accepted\"\n")
		w.publisher.Fail(sandbox.RunThenStatus(http.StatusConflict))
		w.expect(w.postKeyless(), "409 confirmed")
		w.expect(w.postKeyless(), "409 confirmed replayed")
		w.expectSent(1)
	})
}

func TestAKeyIsFoundWhereTheRouteCarriesIt(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	for name, each := range map[string]struct{ tables, route, body, header, value string }{
		"a member":      {"[key]\nfield = \"request_id\"\n", "POST /records", `{"request_id":"k1"}`, "Accept", "*/*"},
		"nested":        {"[key]\nfield = \"$.meta.id\"\n", "POST /records", `{"meta": {"id": "k1"}}`, "Accept", "*/*"},
		"a form":        {"[key]\nfield = \"$.meta.id\"\n", "POST /records", "meta%5Bid%5D=k1", "Content-Type", form},
		"the query":     {"[key]\nwire = \"query:id\"\n", "POST /records?id=k1", "{}", "Accept", "*/*"},
		"a route's own": {"[[route]]\npath = \"/records\"\nkey.header = \"X-Call-Key\"\n", "POST /records", "{}", "X-Call-Key", "k1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, each.tables)
			w.expect(w.call(t.Context(), each.route, each.body, each.header, each.value), "201 confirmed")
			w.expect(w.call(t.Context(), each.route, each.body, each.header, each.value), "201 confirmed replayed")
			w.expect(w.call(t.Context(), "POST /records", "{}"), "400")
			w.expectSent(1)
			detail, err := w.service.Show(t.Context(), 1)
			must(t, err)
			if sent := string(w.publisher.Requests()[0].Body); detail.Key != "k1" || sent != each.body {
				t.Errorf("the key is %q, and %s was sent", detail.Key, sent)
			}
		})
	}
}
