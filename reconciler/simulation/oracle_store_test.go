package simulation

import (
	"cmp"
	"net/http"

	"github.com/indoubt/indoubt/queue"
)

func (w *world) judgeArrival(intent *queue.Intent) *write {
	each := w.operation.arriving
	d := each.destination
	if now := w.moment().Wall; each.madeAt.IsZero() || each.madeAt.After(now) {
		each.madeAt = now
	}
	w.judgeTwin(each, intent)
	each.id, each.seen, each.held, each.madeIn = intent.ID, intent, intent.Held, w.process
	each.joinFamily()
	each.keyShared = each.keyAtOtherAccount() != nil
	switch {
	case w.strikes(alwaysFails):
		each.curse = alwaysFails
	case w.strikes(alwaysThrottled):
		each.curse = alwaysThrottled
	}
	w.byID[each.id], w.writes, d.writes = each, append(w.writes, each), append(d.writes, each)
	w.tally.intents++
	return each
}

// judgeChange sees every intent that is committed, and gives its write if an attempt has begun.
func (w *world) judgeChange(after *queue.Intent) (starting *write) {
	each := w.byID[after.ID]
	if each == nil {
		each = w.judgeArrival(after)
	}
	before := each.seen
	each.seen, each.seenAt = after, w.now
	each.wasBelievedRun = each.wasBelievedRun || believedRun(each)
	if before == after || before.Version != after.Version {
		w.log("%s is %s at version %d: reason %q, evidence %q, flags %v", each, after.State, after.Version, after.Reason, after.Evidence, after.Flags)
	}
	w.require(after.Owner != "", nothingIsDropped, each, "it has no owner")
	w.require(after.Key == each.key && after.BodySHA256 == queue.HashBody(each.bytes()), oneKeyOneBody, each,
		"its key or its hash has changed")
	if after.Bodiless && !before.Bodiless {
		w.reached("body pruned")
		w.require(before.State.Settled(), nothingIsDropped, each, "it is %s, and has lost its body", before.State)
		each.bodiless = true
	}
	if before.Bodiless && !after.Bodiless {
		// The same row, imported again, brings back the body that retention removed.
		w.require(each.origin == queue.Imported && !each.hashOnly, oneKeyOneBody, each, "it has gained a body from nowhere")
		each.bodiless = false
	}
	newRecords := len(after.Found) > 0 && (len(after.Found) > len(before.Found) || after.Evidence != before.Evidence)
	if after.State != before.State || after.Evidence != before.Evidence || newRecords {
		each.turns++
		w.require(after.Version > before.Version, historyOnlyGrows, each, "it changed without an event")
	}
	if newRecords {
		each.order = nil
	}
	if after.Attempts() != before.Attempts() {
		w.judgeAttempt(each, before, after)
		starting = each
	}
	ended := before.State == queue.Sending && after.State != queue.Sending
	answered := before.InFlight() && !after.InFlight()
	if (ended || answered) && after.LastAttempt.Kind == queue.Replay && after.LastAttempt.Meaning == queue.NotExecuted {
		each.replays--
	}
	if ended && !after.LastAttempt.EndedAt.IsZero() {
		each.serverFailed = each.serverFailed || after.LastAttempt.Status >= 500
		each.mayStillRun = each.mayStillRun || after.LastAttempt.Final
	}
	if after.WaitsFor != 0 {
		w.reached("write waits its turn: " + string(each.destination.ordering))
	}
	if after.Evidence == queue.Conflict || before.Doubted && before.State == queue.Sending && after.LastAttempt.Meaning == queue.Refused {
		each.replaysEnded = true
	}
	if (before.Has(queue.Overdue) || after.Has(queue.Overdue)) && !w.moment().Wall.Before(each.notAfter) {
		each.warnedLate = true
	}
	if after.State != before.State || after.SettledBy != before.SettledBy {
		w.judgeVerdict(each, before, after)
	}
	w.judgeResult(each, before, after)
	return starting
}

// judgeVerdict holds a new state against the truth.
func (w *world) judgeVerdict(each *write, before, after *queue.Intent) {
	switch after.State {
	case queue.Queued, queue.Rejected, queue.Cancelled:
		w.judgeUnrun(each, before, after)
	case queue.Review:
		w.reached("review: " + string(after.Reason))
		f, doubt := w.process.inForce[each.destination], each.doubt()
		gaveUp := !before.State.Settled() && after.Reason != queue.RetryVoid && (before.Order == nil || after.Reason != queue.Superseded) &&
			(each.origin != queue.Begun || after.Reason != queue.RepeatRejected && after.Reason != queue.KeyConflict)
		checkable := each.destination.fixed.CanCheck && f.site != nil && !f.broken && doubt != nil && doubt.site == f.site && each.restores == 0
		w.require(!gaveUp || !checkable || each.checked, carefulRepeats, each, "it goes to review (%s) without a check", after.Reason)
		w.require(after.Reason != "", legalSteps, each, "it is in review without a reason")
	case queue.Confirmed:
		w.reached("confirmed by " + string(after.SettledBy))
		each.held = false
		if before.State != queue.Confirmed {
			each.stopKin()
		}
		if after.SettledBy != queue.ByOperator {
			w.judgeProof(each, before, after)
			w.judgeContestedProof(each, before, after)
		}
	default:
	}
}

func (w *world) judgeUnrun(each *write, before, after *queue.Intent) {
	switch {
	case after.SettledBy == queue.ByOperator:
		w.reached("rejected by operator")
	case after.SettledBy == queue.ByReplay:
		w.reached("rejected by replay")
		kept := each.sends[len(each.sends)-1].outcome
		w.require(kept.Recalled && kept.Status == http.StatusPaymentRequired, errorSaysNothing, each,
			"it is rejected by a refusal that was not kept")
		w.require(each.effects <= each.excused, trueVerdicts, each, "it is rejected by a replay, and has run")
	case before.Doubted:
		w.fail(errorSaysNothing, each, "it is %s, and may have run", after.State)
	default:
		w.require(each.doubt() == nil, trueVerdicts, each, "it is %s, and may have run", after.State)
	}
}

func (w *world) judgeProof(each *write, before, after *queue.Intent) {
	sites := each.destination.sites
	proof := cmp.Or(sites[0].record(after.RemoteID), sites[1].record(after.RemoteID))
	w.require(proof != nil && proof.proves(each), onlyProofConfirms, each, "it is confirmed by %s as %q, which is not its record", after.SettledBy, after.RemoteID)
	if before.State.Settled() || before.State == queue.Review {
		w.reached("proof for an intent that was " + string(before.State))
	}
	if before.State == queue.Abandoned || saidUnrun(before) {
		w.require(after.Has(queue.Contradicted), openToCorrection, each, "it was %s and then proved, and is not flagged", before.State)
	}
	if after.SettledBy == queue.ByCheck && len(after.Found) > 1 && !each.harmless {
		// Where the first was disputed, only a check that shows both can be sure.
		flagged := everFlagged(after, queue.Duplicated) || after.DisputedState != "" && everFlagged(after, queue.MaybeDuplicated)
		w.require(flagged, flagsAreRaised, each, "it was found twice, and is not flagged")
	}
	if !before.Doubted && each.effects == 0 && each.origin != queue.Begun && after.SettledBy != queue.ByCheck {
		w.require(after.Has(queue.Preexisting), flagsAreRaised, each, "its first attempt met another's record, and it is not flagged")
	}
}
