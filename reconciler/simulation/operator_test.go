package simulation

import (
	"errors"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

var (
	anyAction = []queue.Action{
		queue.Confirm, queue.OrderRetry, queue.Abandon, queue.Cancel, queue.Reopen,
		queue.Hold, queue.Release, queue.Assign, queue.Note, queue.Acknowledge, queue.Dispute, queue.MarkRejected, queue.Reissue,
	}
	likelyActions = map[queue.State][]queue.Action{
		queue.Queued:  {queue.Cancel, queue.Hold, queue.Release, queue.Acknowledge},
		queue.Sending: anyAction,
		queue.Unknown: {queue.OrderRetry, queue.OrderRetry, queue.Hold, queue.Release, queue.Abandon, queue.Confirm, queue.MarkRejected},
		queue.Review: {
			queue.OrderRetry, queue.OrderRetry, queue.OrderRetry, queue.OrderRetry, queue.Abandon, queue.Confirm,
			queue.MarkRejected, queue.Reissue,
		},
		queue.Confirmed: {queue.Reopen, queue.Dispute},
		queue.Abandoned: {queue.Reopen, queue.Reopen, queue.Note, queue.Reissue},
		queue.Rejected:  {queue.Reopen, queue.Reopen, queue.Dispute, queue.Reissue},
		queue.Cancelled: {queue.Reopen},
	}
)

// anyWrite prefers one that something can still be done about.
func (w *world) anyWrite(d *destination) (chosen *write) {
	tries := pick(w, 1, 6, 6, 6)
	for try := 0; try < tries && len(d.writes) > 0 && (chosen == nil || proven(chosen.seen)); try++ {
		chosen = pick(w, d.writes...)
	}
	return chosen
}

// secondThoughts has people go over the verdicts, as they do once a backup is made, and again when a restore has undone their work.
func (w *world) secondThoughts() {
	for _, each := range w.writes {
		if !proven(each.seen) && w.oneIn(2) {
			w.later(w.span(time.Second, time.Minute), func() { w.operate(each) })
		}
	}
}

// operate is a person who looks at an intent and acts on it, up to three times, without regard for the truth.
func (w *world) operate(each *write) {
	for range 1 + w.random.IntN(3) {
		p := w.reach(each)
		switch {
		case p == nil:
			return
		case w.oneIn(6), each.seen.State.Settled() && w.oneIn(4):
			w.check(p, each)
		case each.seen.State.Settled() && !each.bodiless && w.oneIn(24):
			w.prune(p, each)
		default:
			w.decide(each)
		}
		w.sleep(w.span(10*time.Millisecond, 5*time.Minute))
	}
}

func (w *world) check(p *process, each *write) {
	f, asked := each.destination.file, each.seen
	var err error
	w.perform(&operation{}, func() {
		_, err = p.service.Check(p.ctx, each.id)
		if err == nil && !p.dead {
			w.judgeAskedCheck(each)
		}
	})
	checkable := each.destination.fixed.CanCheck && !f.broken && asked.Attempts() > 0 && asked.SentTo == f.site.url
	w.require(!checkable || !refusedAs(err, queue.Blocked), openToCorrection, each, "it is %s, and cannot be checked: %v", asked.State, err)
}

// reissue makes a write anew under another key, as it was or corrected.
func (w *world) reissue(p *process, old *write, decision queue.Decision) {
	if old.bodiless {
		return
	}
	fresh := &write{wish: old.wish, scoped: old.destination.file.scoped}
	fresh.origin, fresh.replaces = queue.Submitted, old
	order := service.ReissueOrder{
		ID: old.id, Note: decision.Note, Actor: decision.Actor,
		AcceptDuplicateRisk: decision.AcceptDuplicateRisk, IfVersion: decision.IfVersion,
	}
	// An evidence set keeps its key, which is free once the write is known not to have run.
	if !old.evidenceSet {
		fresh.name(w.newKey())
		order.Key = fresh.key
	}
	if !old.notAfter.After(w.moment().Wall) {
		fresh.notAfter = time.Time{}
	}
	if w.oneIn(2) {
		fresh.body += ", corrected"
		order.Body = fresh.bytes()
	}
	before, rivals := old.seen, old.standingKin()
	var durable bool
	var err error
	w.perform(&operation{
		arriving: fresh,
		before:   func() { before, rivals = old.seen, old.standingKin() },
		after:    func(_ *queue.Intent, tookEffect bool, _ error) { durable = tookEffect },
	}, func() { _, err = p.service.Reissue(p.ctx, order) })
	w.log("%s: the operator reissues it, accepting risk %t: %v", old, decision.AcceptDuplicateRisk, err)
	if len(rivals) > 0 && refusedAs(err, queue.Blocked) {
		w.reached("second reissue refused")
	}
	if durable {
		w.require(len(rivals) == 0, noDuplicate, old, "it is reissued while another reissue stands")
		w.judgeReissue(fresh, before, decision)
	}
}

// prune removes the bodies of the writes that were settled no later than one.
func (w *world) prune(p *process, each *write) {
	_, _ = p.service.Prune(p.ctx, w.moment().Wall.Sub(each.seen.SettledAt))
}

func (w *world) decide(each *write) {
	saw, turns, restores := each.seen, each.turns, each.restores
	decision := queue.Decision{Action: pick(w, likelyActions[saw.State]...), Actor: "operator", Note: "as I saw it", Owner: "another"}
	if w.oneIn(5) {
		decision.Action = pick(w, anyAction...)
	}
	if !w.oneIn(4) {
		decision.IfVersion = &saw.Version
	}
	if decision.Action == queue.Release && w.oneIn(4) {
		decision.NotAfter = w.moment().Wall.Add(w.span(time.Second, 8*time.Hour))
	}
	decision.AcceptDuplicateRisk = (decision.Action == queue.OrderRetry || decision.Action == queue.Reissue) && w.oneIn(2)
	w.sleep(pick(w, 0, w.span(10*time.Millisecond, time.Minute)))
	p := w.reach(each)
	if p == nil || each.restores != restores {
		return
	}
	if decision.Action == queue.Reissue {
		w.reissue(p, each, decision)
		return
	}
	var before *queue.Intent
	var changed bool
	var at queue.Moment
	w.perform(&operation{
		before: func() { before, changed, at = each.seen, each.turns != turns, w.moment() },
		after: func(_ *queue.Intent, durable bool, err error) {
			if before != nil {
				w.judgeDecision(each, decided{decision, saw, before, changed, at}, durable, err)
			}
		},
	}, func() { _, _ = p.service.Decide(p.ctx, each.id, decision) })
}

// decided is a decision with the intent as its person saw it, and as its commit met it.
type decided struct {
	decision    queue.Decision
	saw, before *queue.Intent
	// changed means that its state or evidence changed between the two.
	changed bool
	at      queue.Moment
}

func (w *world) judgeDecision(each *write, made decided, durable bool, err error) {
	decision, saw, before := made.decision, made.saw, made.before
	untouched := before.Version == saw.Version
	w.log("%s: the operator says %s, accepting risk %t: %v", each, decision.Action, decision.AcceptDuplicateRisk, err)
	if refused, ok := errors.AsType[*queue.Refusal](err); ok {
		w.reached("decision refused as " + string(refused.Code))
		// A restore or an edit of scoped_by can bring a later write to light, and the decision may be the first to find it.
		later := each.newestRival(believedRun)
		mayFindLater := later != nil && before.SupersededBy != later.id || each.scoped != each.destination.file.scoped && before.Ordering != ""
		current := untouched && !mayFindLater
		w.require(refused.Code != queue.Stale || !current, historyOnlyGrows, each, "a decision on the current version was refused as stale")
		disputable := decision.Action == queue.Dispute && (before.State == queue.Confirmed || before.State == queue.Rejected)
		w.require(!disputable || refused.Code == queue.Stale, openToCorrection, each, "its verdict cannot be disputed: %v", err)
	} else if durable {
		w.require(!made.changed || decision.IfVersion == nil, historyOnlyGrows, each,
			"%s was taken on version %d, though state or evidence had changed", decision.Action, saw.Version)
		w.require(decision.Action != queue.Dispute || each.seen.State == queue.Review, openToCorrection, each,
			"a dispute left it %s", each.seen.State)
		each.noteDecision(decision, before, made.at)
	}
}
