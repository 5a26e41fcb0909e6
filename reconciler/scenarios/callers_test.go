package scenarios

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

func TestOnlyOneCallerGetsLeaveAtATime(t *testing.T) {
	w := newWorld(t, remembering, lease)
	write := writeOf("")
	begun := must(w.Begin(w.ctx, write))
	same(t, "a struck key", strings.HasPrefix(string(begun.Key), "1-") && len(begun.Key) > 20, true)

	for attempt := 1; attempt <= 2; attempt++ {
		var callers sync.WaitGroup
		var granted atomic.Int32
		for range 8 {
			callers.Go(func() {
				if leave, err := w.Attempt(w.ctx, begun.ID, write.Body); err == nil && leave.Attempt == attempt && leave.Key == begun.Key {
					granted.Add(1)
				}
			})
		}
		callers.Wait()
		same(t, "leaves", granted.Load(), 1)
		must(w.Report(w.ctx, service.Report{ID: begun.ID, Outcome: queue.Uncertain}))
	}
	same(t, "other bytes", refusal(w.Attempt(w.ctx, begun.ID, []byte("{}"))), queue.BodyConflict)
	w.publisher.SetClockAhead(2 * time.Hour)
	same(t, "after the lease, by the publisher's clock", refusal(w.Attempt(w.ctx, begun.ID, write.Body)), queue.Blocked)
	same(t, "a late success", must(w.Report(w.ctx, service.Report{ID: begun.ID, Outcome: queue.Success, Attempt: 1})).State, queue.Confirmed)
	w.wire(0, 0)
}

func TestACallerThatNeverReportsIsCheckedAndNotReplayed(t *testing.T) {
	w := newWorld(t, remembering, "timeout = \"1m\"\n"+lease+byKey)
	write := writeOf("k")
	id := must(w.Begin(w.ctx, write)).ID
	must(w.Attempt(w.ctx, id, write.Body))
	w.later(time.Second)
	same(t, "a restart does not end the caller's attempt", must(w.Show(w.ctx, id)).State, queue.Sending)
	w.later(time.Minute)
	w.reaches(id, queue.Unknown)
	w.publisher.Add("k", string(write.Body))
	same(t, "settled by", w.reaches(id, queue.Confirmed).SettledBy, queue.ByCheck)
	w.wire(0, 1)
}
