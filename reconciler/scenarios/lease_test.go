package scenarios

import (
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

// held leaves an intent in doubt with its replay held back, so that the test can change the world first.
func (w *world) held(key string) queue.ID {
	answer := make(chan struct{})
	w.publisher.Fail(sandbox.After(answer, sandbox.LoseAnswer))
	before := len(w.publisher.Requests())
	id := must(w.Submit(w.ctx, writeOf(key))).ID
	w.awaitRequests(before + 1)
	must(w.decide(id, queue.Hold))
	close(answer)
	w.reaches(id, queue.Unknown)
	return id
}

func TestAPublisherWhoseClockRanAheadGetsNoReplay(t *testing.T) {
	w := newWorld(t, remembering, lease)
	id := w.held("k")
	w.publisher.SetClockAhead(2 * time.Hour)
	must(w.decide(id, queue.Release))
	same(t, "reason", w.reaches(id, queue.Review).Reason, queue.LeaseExpired)
	w.wire(1, 1)
}

func TestASteadyDifferenceBetweenClocksKeepsTheLease(t *testing.T) {
	w := newWorld(t, remembering, lease)
	w.publisher.SetClockAhead(48 * time.Hour)
	w.reaches(w.lose("k", sandbox.LoseAnswer), queue.Confirmed)
	w.wire(2, 1)
}

func TestAnIntentInDoubtIsNeverSentToAnotherURL(t *testing.T) {
	w := newWorld(t, remembering, lease)
	id, other := w.held("k"), w.newPublisher(remembering)
	w.destination("d", other, lease)
	same(t, "reason", w.reaches(id, queue.Review).Reason, queue.DestinationChanged)
	must(w.decide(id, queue.Release))
	same(t, "a retry at any risk", refusal(w.retryAtRisk(id)), queue.Blocked)
	same(t, "a new write", w.send(writeOf("new")).State, queue.Confirmed)
	same(t, "writes at the new URL", len(other.Requests()), 1)
}

func TestAnEditedWindowOnlyShortensALease(t *testing.T) {
	w := newWorld(t, remembering, lease)
	id := w.held("k")
	length := func(window string) time.Duration {
		w.destination("d", w.publisher, "[key]\nmargin = \"1m\"\nwindow = \""+window+"\"\n")
		intent := must(w.Show(w.ctx, id))
		return intent.LeaseEndsAt.Sub(intent.FirstSentAt.Time).Round(time.Minute)
	}
	same(t, "lengthened", length("24h"), 54*time.Minute)
	same(t, "shortened", length("11m"), 10*time.Minute)
	same(t, "put back", length("1h"), 10*time.Minute)
}

func TestANewSecretEndsTheLeaseUnlessTheAccountIsTheSame(t *testing.T) {
	w := newWorld(t, remembering, bearer+lease)
	w.succeed(w.SetSecret(w.ctx, service.Secret{Destination: "d", Value: "first-secret"}))
	kept := w.held("kept")
	w.succeed(w.SetSecret(w.ctx, service.Secret{Destination: "d", Value: "second-secret", SameAccount: true}))
	w.later(time.Second)
	must(w.decide(kept, queue.Release))
	w.reaches(kept, queue.Confirmed)
	same(t, "the replay's credentials", w.publisher.Requests()[1].Header.Get("Authorization"), "Bearer second-secret")

	lost := w.held("lost")
	w.succeed(w.SetSecret(w.ctx, service.Secret{Destination: "d", Value: "third-secret"}))
	intent := w.reaches(lost, queue.Review)
	same(t, "reason", intent.Reason, queue.SecretChanged)
	same(t, "lease", intent.LeaseEndsAt.IsZero(), true)
	w.wire(3, 2)
}

func TestASecretThatChangedUnseenIsNoticedBeforeARepeat(t *testing.T) {
	w := newWorld(t, remembering, bearer+"secret = \"file:../token\"\n"+lease)
	w.write("token", "first-secret\n")
	replayed, retried := w.held("replayed"), w.held("retried")
	w.write("token", "second-secret\n")
	must(w.decide(replayed, queue.Release))
	same(t, "reason", w.reaches(replayed, queue.Review).Reason, queue.SecretChanged)

	must(w.PauseDestination(w.ctx, "d", true))
	must(w.decide(retried, queue.Release))
	same(t, "a plain retry", refusal(w.decide(retried, queue.OrderRetry)), queue.DuplicateRisk)
	w.wire(2, 2)
}

func TestARepeatWaitsItsGapEvenOnAPersonsOrder(t *testing.T) {
	w := newWorld(t, remembering, "[key]\nwindow = \"1h\"\n[replay]\nafter = \"5m\"\nmax = 0\n")
	id := w.lose("k", sandbox.LoseAnswer)
	must(w.decide(id, queue.OrderRetry))
	w.later(4 * time.Minute)
	same(t, "a later write", w.send(writeOf("later")).State, queue.Confirmed)
	w.wire(2, 2)
	w.later(2 * time.Minute)
	same(t, "settled by", w.reaches(id, queue.Confirmed).SettledBy, queue.ByAnswer)
	w.wire(3, 2)
}

func TestACheckComesBeforeAReplayAndOneThatFailsDoesNotBlockIt(t *testing.T) {
	slowCheck := "[check]\npath = \"/records?key={key}\"\nrecords = \"$.items[*]\"\nid = \"$.id\"\nkey = \"$.key\"\nevery = \"1h\"\n"
	w := newWorld(t, remembering, lease+slowCheck)
	same(t, "settled by", w.reaches(w.lose("found", sandbox.LoseAnswer), queue.Confirmed).SettledBy, queue.ByCheck)
	w.publisher.SetCheckStatus(500)
	same(t, "settled by", w.reaches(w.lose("unreadable", sandbox.LoseAnswer), queue.Confirmed).SettledBy, queue.ByReplay)
	w.wire(3, 2)
}

func TestAnOrderedRetryIsVoidIfItsCheckFindsALookAlike(t *testing.T) {
	slowCheck := "[check]\npath = \"/records\"\nrecords = \"$.items[*]\"\nid = \"$.id\"\nmatch = { \"$.text\" = \"$.text\" }\nevery = \"1h\"\n"
	w := newWorld(t, sandbox.Options{}, quickRetry+slowCheck)
	id := w.lose("k", sandbox.LoseAnswer)
	must(w.retryAtRisk(id))
	intent := w.reaches(id, queue.Review)
	same(t, "reason", intent.Reason, queue.RetryVoid)
	same(t, "evidence", intent.Evidence, queue.Likeness)
	w.wire(1, 1)
}
