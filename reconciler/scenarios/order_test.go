package scenarios

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

func put(key, path string) service.Write {
	write := writeOf(key)
	write.Method = http.MethodPut
	write.Path = path
	return write
}

// keysOnWire lists the keys of the writes to one path, as they arrived.
func (w *world) keysOnWire(path string) string {
	var keys []string
	for _, request := range w.publisher.Requests() {
		if request.Path == path {
			keys = append(keys, request.Key)
		}
	}
	return fmt.Sprint(keys)
}

func TestInvariant11AnOlderWriteNeverUndoesANewerOne(t *testing.T) {
	w := newWorld(t, remembering, leaseSlow)
	w.publisher.Fail(sandbox.LoseRequest)
	older := w.send(put("older", "/records/7")).ID
	removal := put("newer", "/records/%37?hard=true")
	removal.Method = http.MethodDelete
	same(t, "the newer write", w.send(removal).State, queue.Confirmed)
	same(t, "why the older one waits", w.reaches(older, queue.Review).Reason, queue.Superseded)

	w.later(20 * time.Minute)
	same(t, "a retry inside the lease", refusal(w.decide(older, queue.OrderRetry)), queue.DuplicateRisk)
	same(t, "writes on the wire", len(w.publisher.Requests()), 2)
	must(w.retryAtRisk(older))
	w.reaches(older, queue.Confirmed)
}

func TestALaterWriteVoidsARetryThoughAStillNewerOneWasKnown(t *testing.T) {
	w := newWorld(t, remembering, leaseSlow)
	w.publisher.Fail(sandbox.LoseRequest)
	oldest := w.send(put("oldest", "/records/7")).ID
	must(w.PauseDestination(w.ctx, "d", true))
	middle := must(w.Submit(w.ctx, put("middle", "/records/7"))).ID
	must(w.decide(middle, queue.Hold))
	must(w.PauseDestination(w.ctx, "d", false))
	w.send(put("newest", "/records/7"))

	must(w.PauseDestination(w.ctx, "d", true))
	must(w.retryAtRisk(oldest))
	must(w.decide(oldest, queue.Hold))
	must(w.decide(middle, queue.Release))
	must(w.retryAtRisk(middle))
	must(w.PauseDestination(w.ctx, "d", false))
	w.reaches(middle, queue.Confirmed)
	same(t, "the oldest write", must(w.Show(w.ctx, oldest)).State, queue.Review)
}

func TestABacklogReachesEachResourceInOrder(t *testing.T) {
	const resources, versions = 6, 5
	w := newWorld(t, remembering, "")
	must(w.PauseDestination(w.ctx, "d", true))
	var ids []queue.ID
	for version := range versions {
		for resource := range resources {
			write := put(fmt.Sprintf("r%dv%d", resource, version), fmt.Sprint("/records/", resource))
			ids = append(ids, must(w.Submit(w.ctx, write)).ID)
		}
	}
	w.later(time.Second)
	must(w.PauseDestination(w.ctx, "d", false))
	for _, id := range ids {
		w.reaches(id, queue.Confirmed)
	}
	for resource := range resources {
		want := fmt.Sprintf("[r%[1]dv0 r%[1]dv1 r%[1]dv2 r%[1]dv3 r%[1]dv4]", resource)
		same(t, "the order on the wire", w.keysOnWire(fmt.Sprint("/records/", resource)), want)
	}
}

func TestAStrictResourceWaitsForADoubtAndOthersDoNot(t *testing.T) {
	w := newWorld(t, remembering, leaseSlow+"[write]\norder = \"strict\"\nresource = \"{$.room}\"\n")
	message := func(key, room string) service.Write {
		write := writeOf(key)
		write.Body = fmt.Appendf(nil, `{"room": %q, "text": %q}`, room, key)
		return write
	}
	w.publisher.Fail(sandbox.LoseRequest)
	w.send(message("first", "ops"))
	second := must(w.Submit(w.ctx, message("second", "ops"))).ID
	same(t, "another room's message", w.send(message("aside", "sales")).State, queue.Confirmed)
	w.later(20 * time.Minute)
	w.reaches(second, queue.Confirmed)
	same(t, "the order on the wire", w.keysOnWire("/records"), "[first aside first second]")
}
