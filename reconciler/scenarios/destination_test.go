package scenarios

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s lacks %q: %s", what, part, text)
		}
	}
}

func TestOfflineIsNotDoubt(t *testing.T) {
	w := newWorld(t, remembering, lease)
	w.publisher.SetOffline(true)
	for n := range 5 {
		intent := w.send(writeOf(fmt.Sprint(n)))
		same(t, "queued with no lease", intent.State == queue.Queued && intent.LeaseEndsAt.IsZero() && intent.FirstSentAt.IsZero(), true)
	}
	same(t, "health", w.health("d").Health, service.Down)
	w.publisher.SetOffline(false)
	for id := range queue.ID(5) {
		same(t, "attempts", len(w.reaches(id+1, queue.Confirmed).Attempts), 1)
	}
	w.wire(5, 5)
}

func TestADeadDestinationDelaysNoOther(t *testing.T) {
	w := newWorld(t, remembering, "timeout = \"1h\"\n[pace]\nconcurrency = 2\n")
	w.publisher.FailWhen(func(sandbox.Request) sandbox.Fault { return sandbox.Stall })
	for n := range 10 {
		must(w.Submit(w.ctx, writeOf(fmt.Sprint(n))))
	}
	w.awaitRequests(2)
	w.destination("alive", w.newPublisher(remembering), "")
	write := writeOf("k")
	write.Destination = "alive"
	same(t, "state", w.send(write).State, queue.Confirmed)
	w.wire(2, 0)
}

func TestAnOutageDoesNotSpendEveryIntentsReplays(t *testing.T) {
	const intents = 20
	w := newWorld(t, remembering, "[key]\nwindow = \"1h\"\n[replay]\nafter = \"20ms\"\nmax = 3\n"+neverStops)
	ids := make([]queue.ID, intents)
	for n := range ids {
		ids[n] = w.held(fmt.Sprint(n))
	}
	// The outage lasts for as many requests as would use up the replays of several intents.
	var repeats, atOnce, mostAtOnce atomic.Int32
	w.publisher.FailWhen(func(sandbox.Request) sandbox.Fault {
		if repeats.Add(1) > 12 {
			return sandbox.OK
		}
		return sandbox.Handle(func(rw http.ResponseWriter, _ *http.Request) {
			mostAtOnce.Store(max(mostAtOnce.Load(), atOnce.Add(1)))
			defer atOnce.Add(-1)
			rw.WriteHeader(http.StatusServiceUnavailable)
		})
	})
	w.bulk(service.Filter{}, queue.Release, false)
	for _, id := range ids {
		same(t, "attempts are spread", len(w.reaches(id, queue.Confirmed).Attempts) <= 3, true)
	}
	same(t, "requests at a time", mostAtOnce.Load(), 1)
	same(t, "duplicates", w.publisher.Duplicates(), 0)
}

func TestRetryAfterHoldsTheWholeDestinationAcrossARestart(t *testing.T) {
	w := newWorld(t, remembering, "")
	first := w.lose("first", sandbox.Handle(func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Retry-After", "600")
		rw.WriteHeader(http.StatusTooManyRequests)
	}))
	w.later(5 * time.Minute)
	second := w.send(writeOf("second"))
	same(t, "state", second.State, queue.Queued)
	same(t, "health", w.health("d").Health, service.Throttled)
	w.wire(1, 0)
	w.later(6 * time.Minute)
	w.reaches(first, queue.Confirmed)
	w.reaches(second.ID, queue.Confirmed)
}

func TestAMissingOrRefusedSecretPausesAndSaysHowToMendIt(t *testing.T) {
	w := newWorld(t, sandbox.Options{Token: "right-secret"}, bearer)
	id := w.send(writeOf("k")).ID
	same(t, "health", w.health("d").Health, service.NeedsCredentials)
	contains(t, "trouble", string(w.health("d").Trouble), "indoubt secret set d")
	w.wire(0, 0)

	w.succeed(w.SetSecret(w.ctx, service.Secret{Destination: "d", Value: "wrong-secret"}))
	w.until("the secret is refused", func(service.Change) bool { return strings.Contains(string(w.health("d").Trouble), "refused") })
	same(t, "another write", w.send(writeOf("other")).State, queue.Queued)

	w.succeed(w.SetSecret(w.ctx, service.Secret{Destination: "d", Value: "right-secret"}))
	same(t, "attempts", len(w.reaches(id, queue.Confirmed).Attempts), 2)
}

func TestASecretThatAppearsEndsThePauseByItself(t *testing.T) {
	w := newWorld(t, sandbox.Options{Token: "right-secret"}, bearer+"secret = \"file:../token\"\n")
	id := w.send(writeOf("k")).ID
	w.write("token", "right-secret\r\n")
	w.reaches(id, queue.Confirmed)
}

func TestACommandsOwnVariableIsUsed(t *testing.T) {
	w := newWorld(t, sandbox.Options{Token: "right-secret"}, bearer+"secret = \"env:INDOUBT_SCENARIO_TOKEN\"\n")
	id := w.send(writeOf("k")).ID
	same(t, "variables", fmt.Sprint(must(w.Variables(w.ctx))), "[INDOUBT_SCENARIO_TOKEN]")
	w.succeed(w.ProvideVariables(w.ctx, map[string]string{"INDOUBT_SCENARIO_TOKEN": "right-secret"}))
	w.reaches(id, queue.Confirmed)
}

func TestAPauseOutlastsARestart(t *testing.T) {
	w := newWorld(t, remembering, "")
	must(w.PauseDestination(w.ctx, "d", true))
	w.later(time.Second)
	intent := w.send(writeOf("k"))
	same(t, "state", intent.State, queue.Queued)
	w.wire(0, 0)
	must(w.PauseDestination(w.ctx, "d", false))
	w.reaches(intent.ID, queue.Confirmed)
}

func TestAttemptsKeepTheDestinationsPace(t *testing.T) {
	w := newWorld(t, remembering, "[pace]\nwrites = \"1/h\"\n")
	w.send(writeOf("first"))
	second := must(w.Submit(w.ctx, writeOf("second"))).ID
	w.ahead.Add(int64(30 * time.Minute))
	// Any change has the reconciler look at its clock.
	must(w.decide(second, queue.Note))
	w.destination("other", w.publisher, "")
	w.send(service.Write{Destination: "other", Path: "/records", Key: "third"})
	w.wire(2, 2)
	w.ahead.Add(int64(31 * time.Minute))
	must(w.decide(second, queue.Note))
	w.reaches(second, queue.Confirmed)
}

func TestABrokenFileDisablesThatDestinationAlone(t *testing.T) {
	w := newWorld(t, remembering, "")
	w.destination("typo", w.publisher, "[key]\nwindw = \"1h\"\n")
	write := writeOf("k")
	write.Destination = "typo"
	_, err := w.Submit(w.ctx, write)
	same(t, "refusal", refusal(0, err), queue.Invalid)
	contains(t, "refusal", err.Error(), "typo.toml:3", "windw")
	same(t, "health", w.health("typo").Health, service.Broken)
	same(t, "the other destination", w.send(writeOf("k")).ID, 1)
}

func TestARefusedFormNamesALineOnlyOfAFileThatIsThere(t *testing.T) {
	w := newWorld(t, remembering, "")
	w.destination("typo", w.publisher, "[key]\nwindow = \"1x\"\n")
	refused := func(name string, edit bool, settings map[string]string) string {
		_, err := w.SaveDestination(w.ctx, service.DestinationForm{Name: name, Edit: edit, Settings: settings})
		same(t, "refusal", refusal(0, err), queue.Invalid)
		start, _, _ := strings.Cut(err.Error(), " is ")
		return start
	}
	same(t, "a new one", refused("new", false, nil), "url")
	same(t, "a sound one", refused("d", true, map[string]string{"timeout": "1x"}), "timeout")
	contains(t, "a broken one", refused("typo", true, map[string]string{"owner": "me"}), "typo.toml:")
}

func TestAKnownWriteIsFoundWhileItsFileIsBroken(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, "")
	id := w.lose("k", sandbox.LoseAnswer)
	w.write("destinations/d.toml", "url = ")
	again := must(w.Submit(w.ctx, writeOf("k")))
	same(t, "the same write", again.ID == id && again.Replay, true)
	same(t, "a new one", refusal(w.Submit(w.ctx, writeOf("new"))), queue.Invalid)
}

func TestAFreedKeyIsNotFoundWhileItsFileIsBroken(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, "[key]\nfrom = { scope = \"$.channel\", set = \"$.sources[*]\" }\n")
	must(w.PauseDestination(w.ctx, "d", true))
	write := writeOf("")
	write.Body = []byte(`{"channel":"ops","sources":["e1"]}`)
	first := must(w.Submit(w.ctx, write))
	must(w.Decide(w.ctx, first.ID, queue.Decision{Action: queue.Cancel}))
	w.write("destinations/d.toml", "url = ")
	write.Key = string(first.Key)
	same(t, "the same proposal", refusal(w.Submit(w.ctx, write)), queue.Invalid)
}

func TestAMendedFileWakesItsIntentsUnasked(t *testing.T) {
	w := newWorld(t, remembering, "")
	w.publisher.SetOffline(true)
	w.send(writeOf("k"))
	w.stop()
	w.write("destinations/d.toml", "url = ")
	w.start()
	w.publisher.SetOffline(false)
	w.destination("d", w.publisher, "")
	w.awaitRequests(1)
}

func TestSavingADestinationKeepsTheRestOfItsFile(t *testing.T) {
	w := newWorld(t, remembering, "# Ask before changing this.\n"+lease)
	edit := func(setting, value string) (service.Destination, error) {
		return w.SaveDestination(w.ctx, service.DestinationForm{Name: "d", Edit: true, Settings: map[string]string{setting: value}})
	}
	same(t, "owner", must(edit("owner", "payments")).Owner, "payments")
	same(t, "a bad value", refusal(edit("timeout", "soon")), queue.Invalid)
	for _, name := range []string{"d", "../escape", ""} {
		form := service.DestinationForm{Name: name, Settings: map[string]string{"url": w.publisher.URL()}}
		same(t, "adding "+name, refusal(w.SaveDestination(w.ctx, form)), queue.Invalid)
	}
	contains(t, "file", string(must(os.ReadFile(filepath.Join(w.home, "destinations", "d.toml")))), "# Ask before", `window = "1h"`, "payments")
	same(t, "a new intent's owner", w.send(writeOf("k")).Owner, "payments")
}
