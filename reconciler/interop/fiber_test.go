package interop

import (
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/interop/servers"
	"github.com/indoubt/indoubt/reconciler/sandbox/faultproxy"
	"github.com/indoubt/indoubt/reconciler/service"
)

func TestFiberRunsTheHandlerOnceInsideItsWindow(t *testing.T) {
	t.Parallel()
	b := newBench(t, "", fiberSubject(servers.StartFiber(t, time.Hour)), nil)
	b.proxy.Fail(faultproxy.LoseAnswer, faultproxy.LoseAnswer)
	if detail := b.reaches(b.send("order-1182"), queue.Confirmed); detail.SettledBy != queue.ByReplay || detail.RemoteID != "n1" {
		t.Errorf("%s by %s", detail.RemoteID, detail.SettledBy)
	}
	b.wrote(3)
	b.ran("order-1182", 1)
}

func TestAfterFibersWindowTheIntentWaitsInReview(t *testing.T) {
	t.Parallel()
	const lifetime = 8 * time.Second
	b := newBench(t, "", fiberSubject(servers.StartFiber(t, lifetime)), settings{"key.window": lifetime.String(), "timeout": "5s", "replay.max": "1000"})
	b.proxy.FailWhen(func(faultproxy.Write) faultproxy.Fault { return faultproxy.LoseAnswer })
	id := b.send("order-1182")
	detail := b.reaches(id, queue.Review)
	if detail.Reason != queue.LeaseExpired {
		t.Errorf("the reason is %s", detail.Reason)
	}
	b.proxy.FailWhen(nil)
	b.until("Fiber has forgotten the key", func() bool { return time.Since(detail.FirstSentAt.Time) > lifetime+7*time.Second })
	b.reaches(id, queue.Review)
	b.ran("order-1182", 1)

	// The wait was needed: now a repeat does run again.
	_, err := b.Decide(t.Context(), id, queue.Decision{Action: queue.OrderRetry, AcceptDuplicateRisk: true})
	b.must(err)
	b.reaches(id, queue.Confirmed)
	b.ran("order-1182", 2)
}

func TestAProbeFindsThatFiberHonoursItsOwnHeader(t *testing.T) {
	t.Parallel()
	server := servers.StartFiber(t, time.Hour)
	result := newBench(t, "", fiberSubject(server), nil).probe(service.ProbeOrder{Path: "/notes"}, service.Honoured)
	if len(result.Records) != 1 || len(server.Notes(t)) != 1 {
		t.Errorf("the probe says that it left %v, and left %v", result.Records, server.Notes(t))
	}
}

func TestAProbeFindsThatFiberIgnoresAnotherHeaderAndEndsTheLease(t *testing.T) {
	t.Parallel()
	server := servers.StartFiber(t, time.Hour)
	b := newBench(t, "", fiberSubject(server), settings{"key.header": "Idempotency-Key", "answer.id": ""})
	if result := b.probe(service.ProbeOrder{Path: "/notes"}, service.Ignored); len(result.Records) != 3 || len(server.Notes(t)) != 3 {
		t.Errorf("the probe says that it left %v, and left %v", result.Records, server.Notes(t))
	}
	// A probe that learns nothing does not undo that.
	b.probe(service.ProbeOrder{Path: "/nowhere"}, service.Undecided)
	b.proxy.Fail(faultproxy.LoseAnswer)
	if detail := b.reaches(b.send("once"), queue.Review); detail.Reason != queue.KeyIgnored {
		t.Errorf("the reason is %s", detail.Reason)
	}
	b.ran("once", 1)
}

func TestAProbeMeasuresAShortWindow(t *testing.T) {
	t.Parallel()
	const lifetime = 6 * time.Second
	b := newBench(t, "", fiberSubject(servers.StartFiber(t, lifetime)), nil)
	result := b.probe(service.ProbeOrder{Path: "/notes", MeasureUpTo: time.Minute}, service.Honoured)
	// Fiber's clock ticks once a second.
	if result.RememberedFor > lifetime+2*time.Second || result.ForgottenAfter < lifetime-2*time.Second || result.RememberedFor == 0 {
		t.Errorf("remembered for %s, forgotten after %s", result.RememberedFor, result.ForgottenAfter)
	}
	// The declared hour is no longer believed, even after a probe that did not measure.
	b.probe(service.ProbeOrder{Path: "/notes"}, service.Honoured)
	b.proxy.Fail(faultproxy.LoseAnswer)
	b.reaches(b.send("once"), queue.Review)
}
