package gateway

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

func answering(status int, body string, headers ...string) sandbox.Fault {
	return sandbox.Handle(func(w http.ResponseWriter, _ *http.Request) {
		for w.Header()["Content-Type"] = nil; len(headers) > 0; headers = headers[2:] {
			w.Header().Add(headers[0], headers[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func TestAnswersComeBackUnchangedAndRepeatsFollowTheState(t *testing.T) {
	const body = "<raw>\x00\xff\r\n"
	for status, want := range map[int][2]string{
		200: {"200 confirmed", "200 confirmed replayed"},
		402: {"402 rejected", "402 rejected replayed"},
		307: {"307 review", "504 review"},
		500: {"500 review", "504 review"},
		429: {"429 queued", "201 confirmed"},
	} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "")
			w.publisher.Fail(answering(status, body, "Link", "a", "Link", "b", "Location", "/x", "Indoubt-State", "forged"))
			first := w.expect(w.post("k"), want[0])
			if first.body != body || strings.Join(first.header["Link"], "") != "ab" || first.header["Content-Type"] != nil || first.header.Get("Indoubt-Intent") != "1" {
				t.Errorf("got %+v", first)
			}
			if again := w.expect(w.post("k"), want[1]); again.status == status && again.body != body {
				t.Errorf("the repeat got %q", again.body)
			}
		})
	}
}

func TestAStoredAnswerOutlivesTheService(t *testing.T) {
	w := newWorld(t, "")
	first := w.expect(w.post("k"), "201 confirmed")
	w.stop()
	w.start()
	if again := w.expect(w.post("k"), "201 confirmed replayed"); again.body != first.body {
		t.Errorf("got %q, then %q", first.body, again.body)
	}
	w.expect(w.call(t.Context(), "POST /records", "{}", "Idempotency-Key", "k"), "422")
	w.expect(w.call(t.Context(), "PUT /records", `{"text": "k"}`, "Idempotency-Key", "k"), "422")
	if refused := w.expect(w.call(t.Context(), "POST /records", "{}"), "400"); !strings.Contains(refused.body, "Idempotency-Key") {
		t.Errorf("the refusal names no header: %s", refused.body)
	}
	w.expectSent(1)
}

func TestRepeatsOfAWriteInFlightWaitForIt(t *testing.T) {
	w, release := newWorld(t, ""), make(chan struct{})
	w.publisher.Fail(sandbox.After(release, sandbox.OK))
	first := w.postAside("k")
	w.awaitSent(1)
	repeats := []<-chan reply{w.postAside("k"), w.postAside("k"), w.postAside("k")}
	w.expect(w.post("unrelated"), "201 confirmed")
	close(release)
	w.expect(<-first, "201 confirmed")
	for _, repeat := range repeats {
		w.expect(<-repeat, "201 confirmed replayed")
	}
	w.expectSent(2)
}

func TestAWriteInDoubtIsReplayedOnlyForItsCaller(t *testing.T) {
	w := newWorld(t, lease)
	w.publisher.Fail(sandbox.LoseRequest)
	w.expect(w.post("k"), "504 unknown")
	w.expectLeftAlone("k", 1)
	w.publisher.Fail(sandbox.LoseAnswer)
	w.expect(w.post("k"), "504 unknown")
	// The mark is the publisher's own.
	w.expect(w.post("k"), "201 confirmed replayed")
	w.expectSent(6)
}

func TestAWriteThatWasNotSentStaysUnsent(t *testing.T) {
	pause := func(w *world, paused bool) {
		_, err := w.service.PauseDestination(w.Context(), "d", paused)
		must(w, err)
	}
	for name, hinder := range map[string]func(*world, bool){"paused": pause, "down": func(w *world, down bool) { w.publisher.SetOffline(down) }} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, lease)
			hinder(w, true)
			for _, key := range []string{"k", "k", "released"} {
				w.expect(w.post(key), "503 queued")
			}
			hinder(w, false)
			w.stop()
			w.start()
			w.expectLeftAlone("k", 0)
			w.expect(w.post("k"), "201 confirmed")
			w.decide(2, queue.Decision{Action: queue.Release})
			w.awaitVerdict(2, queue.Confirmed)
		})
	}
}

func TestAThrottledDestinationSaysWhenToComeBack(t *testing.T) {
	w := newWorld(t, "")
	w.publisher.Fail(answering(429, "", "Retry-After", "600"))
	w.expect(w.post("k"), "429 queued")
	if wait, _ := strconv.Atoi(w.expect(w.post("k"), "503 queued").header.Get("Retry-After")); wait < 300 || wait > 600 {
		t.Errorf("Retry-After is %d", wait)
	}
	w.expectSent(1)
}

func TestACallerThatHangsUpBeforeItsTurnIsNotSent(t *testing.T) {
	w, release := newWorld(t, lease+"[pace]\nconcurrency = 1\n"), make(chan struct{})
	w.publisher.Fail(sandbox.After(release, sandbox.OK))
	ahead := w.postAside("ahead")
	w.awaitSent(1)
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	result, err := w.service.Forward(gone, service.Write{Destination: "d", Path: "/records", Headers: []queue.Header{{Name: "Idempotency-Key", Value: "k"}}})
	if err != nil || result.Intent.State != queue.Queued {
		t.Fatalf("got %+v, %v", result, err)
	}
	close(release)
	w.expect(<-ahead, "201 confirmed")
	w.expectLeftAlone("k", 0)
}

func TestACallerAtAnotherAccountKeepsNoWriteAskedFor(t *testing.T) {
	const oneAtATime = "[pace]\nconcurrency = 1\n"
	headers := []queue.Header{{Name: "Idempotency-Key", Value: "k"}, {Name: "Seller", Value: "a"}}
	for name, asksAgain := range map[string]bool{"it came before the edit": false, "it comes again after the edit": true} {
		t.Run(name, func(t *testing.T) {
			w, release := newWorld(t, lease+oneAtATime), make(chan struct{})
			w.publisher.Fail(sandbox.After(release, sandbox.OK))
			ahead := w.postAside("ahead")
			w.awaitSent(1)
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			askForSeller := func() {
				result, err := w.service.Forward(ctx, service.Write{Destination: "d", Path: "/records", Headers: headers})
				if err != nil || result.Intent.ID != 2 || result.Intent.State != queue.Queued {
					t.Errorf("got %+v, %v", result, err)
				}
			}
			var waiting sync.WaitGroup
			waiting.Go(askForSeller)
			w.awaitIntent(2)

			// The write above was stored with no scope, and so is one without the header from now on.
			w.point("d", strings.Replace(lease, "[key]\n", "[key]\nscoped_by = [\"Seller\"]\n", 1)+oneAtATime)
			other := w.postAside("k")
			w.awaitIntent(3)
			hangUp()
			waiting.Wait()
			if asksAgain {
				askForSeller()
			}
			close(release)
			w.expect(<-ahead, "201 confirmed")
			w.expect(<-other, "201 confirmed")
			w.expectLeftAlone("k", 1)
		})
	}
}

func TestAnUnattendedDestinationFinishesForTheCaller(t *testing.T) {
	w := newWorld(t, lease+"[gateway]\nunattended = true\n")
	w.publisher.Fail(sandbox.LoseRequest)
	w.post("k")
	w.awaitVerdict(1, queue.Confirmed)
	w.expect(w.post("k"), "201 confirmed replayed")
	w.expectSent(2)
}

func TestNoAnswerIsEverInvented(t *testing.T) {
	cut := sandbox.Handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, `{"id": `)
	})
	t.Run("confirmed by a check", func(t *testing.T) {
		w := newWorld(t, check)
		w.publisher.Fail(sandbox.RunThenStatus(500))
		w.post("k")
		w.awaitVerdict(1, queue.Confirmed)
		if header := w.expect(w.post("k"), "504 confirmed").header; header.Get("Indoubt-Remote-Id") != "r1" || header.Get("Stripe-Should-Retry") != "false" {
			t.Errorf("got %v", header)
		}
		w.expectSent(1)
	})
	for action, want := range map[queue.Action]string{queue.Confirm: "504 confirmed", queue.Abandon: "504 abandoned"} {
		t.Run(string(action), func(t *testing.T) {
			w := newWorld(t, lease)
			w.publisher.Fail(sandbox.Status(500))
			w.expect(w.post("k"), "500 unknown")
			w.decide(1, queue.Decision{Action: action, Note: "seen"})
			w.expect(w.post("k"), want)
			w.expectSent(1)
		})
	}
	t.Run("half an answer", func(t *testing.T) {
		w := newWorld(t, "")
		w.publisher.Fail(cut)
		if got := w.post("k"); got.status != http.StatusGatewayTimeout {
			t.Errorf("got %+v", got)
		}
	})
}

func TestABrokenDestinationNeverCallsADoubtfulWriteUnsent(t *testing.T) {
	w := newWorld(t, "")
	w.publisher.Fail(sandbox.LoseAnswer)
	w.expect(w.post("k"), "504 review")
	must(t, os.WriteFile(filepath.Join(w.home, "destinations", "d.toml"), []byte("url = "), 0o600))
	w.expect(w.post("k"), "504")
	w.expect(w.post("fresh"), "503")
	w.expectSent(1)
}

func TestACrowdOfRepeatsThroughFaultsMakesOneEffectEach(t *testing.T) {
	const writes, callers = 12, 6
	w := newWorld(t, lease)
	w.publisher.FailWhen(func(request sandbox.Request) sandbox.Fault {
		n, _ := strconv.Atoi(request.Key)
		faults := []sandbox.Fault{sandbox.OK, sandbox.LoseAnswer, sandbox.LoseRequest, sandbox.RunThenStatus(502)}
		return faults[max(0, n%len(faults)-request.Repeat)]
	})
	var originals [writes]atomic.Int32
	var crowd sync.WaitGroup
	for n := range writes * callers {
		crowd.Go(func() {
			got := w.post(strconv.Itoa(n % writes))
			for tries := 0; got.status >= 500 && tries < 20; tries++ {
				got = w.post(strconv.Itoa(n % writes))
			}
			if got.status != http.StatusCreated || got.header.Get("Idempotent-Replayed") == "" && originals[n%writes].Add(1) > 1 {
				t.Errorf("write %d: got %+v", n%writes, got)
			}
		})
	}
	crowd.Wait()
	if tally := w.publisher.Tally(); tally.Records != writes {
		t.Errorf("the publisher saw %+v", tally)
	}
}

func TestATwinIsHeld(t *testing.T) {
	w := newWorld(t, "")
	w.publisher.Fail(sandbox.LoseAnswer)
	w.expect(w.post("k"), "504 review")
	w.expect(w.call(t.Context(), "POST /records", `{"text": "k"}`, "Idempotency-Key", "fresh"), "503 queued")
	w.expectSent(1)
}

func TestAStoppingServiceStillAnswersTheWritesInFlight(t *testing.T) {
	w, release := newWorld(t, ""), make(chan struct{})
	w.publisher.Fail(sandbox.After(release, sandbox.OK))
	first := w.postAside("k")
	w.awaitSent(1)
	go func() {
		<-w.service.Stopping()
		close(release)
	}()
	w.stop()
	w.expect(<-first, "201 confirmed")
}

func TestKeysAreReadAsTheDestinationCarriesThem(t *testing.T) {
	w := newWorld(t, "[key]\nheader = \"X-Request-Key\"\nquoted = true\nfrom = { fields = [\"$.order\"] }\n")
	w.expect(w.call(t.Context(), "POST /records", "{}", "X-Request-Key", `"007"`), "201 confirmed")
	w.expect(w.call(t.Context(), "POST /records", "{}", "Idempotency-Key", "007"), "201 confirmed replayed")
	if sent := w.publisher.Requests()[0].Header; sent.Get("X-Request-Key") != `"007"` {
		t.Errorf("sent %v", sent)
	}
	w.expect(w.call(t.Context(), "POST /records", `{"order": 1}`), "201 confirmed")
	w.expect(w.call(t.Context(), "POST /records", `{"order": 1}`), "201 confirmed replayed")
	w.expect(w.call(t.Context(), "POST /records", `{}`), "400")
}

func BenchmarkOneCaller(b *testing.B) {
	w := newWorld(b, "")
	for n := 0; b.Loop(); n++ {
		w.expect(w.post(strconv.Itoa(n)), "201 confirmed")
	}
}
