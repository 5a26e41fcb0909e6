package simulation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

// assertion names what a violation breaks.
type assertion string

const (
	recordedBeforeSent assertion = "invariant 1, recorded before sent"
	oneKeyOneBody      assertion = "invariant 2, one key, one body"
	oneAttemptOneSend  assertion = "invariant 3, one attempt, one send"
	noRepeatUnleased   assertion = "invariant 4, no repeat without a lease"
	errorSaysNothing   assertion = "invariant 5, an error on a repeat says nothing"
	onlyProofConfirms  assertion = "invariant 6, only proof confirms"
	nothingIsDropped   assertion = "invariant 7, nothing is dropped"
	historyOnlyGrows   assertion = "invariant 8, history only grows"
	secretsStayOut     assertion = "invariant 9, only to its own origin"
	openToCorrection   assertion = "invariant 10, no verdict is beyond correction"
	newerIsNotUndone   assertion = "invariant 11, an older write never undoes a newer one"
	harmsOnlyItself    assertion = "invariant 12, one bad thing harms only itself"

	writesTakeTurns assertion = "writes to one resource wait their turn"
	writesAreSpared assertion = "a destination in trouble is spared new writes"
	noDuplicate     assertion = "no duplicate that nobody accepted"
	trueVerdicts    assertion = "what is said not to have run did not"
	legalSteps      assertion = "states change only as documented"
	onlyWhenWanted  assertion = "sent only while it is wanted"
	carefulRepeats  assertion = "repeats wait, look first and are limited"
	flagsAreRaised  assertion = "flags are raised"
	proofCounts     assertion = "proof confirms, however late"
	comesToRest     assertion = "every intent comes to rest"
	worldWorks      assertion = "the simulation's own files work"
)

type violation struct {
	seed      uint64
	assertion assertion
	detail    string
}

func (v *violation) String() string {
	return fmt.Sprintf("seed %d breaks [%s]: %s", v.seed, v.assertion, v.detail)
}

// fail keeps the first violation, and stops the process so that the run ends.
func (w *world) fail(broken assertion, each *write, format string, args ...any) {
	if w.violation != nil || w.ended {
		return
	}
	w.violation = &violation{seed: w.seed, assertion: broken, detail: fmt.Sprintf(format, args...)}
	if each != nil {
		w.violation.detail = each.String() + ": " + w.violation.detail
	}
	w.log("%s", w.violation)
	w.process.crash()
}

func (w *world) require(holds bool, broken assertion, each *write, format string, args ...any) {
	if !holds {
		w.fail(broken, each, format, args...)
	}
}

func (w *world) must(err error) { w.require(err == nil, worldWorks, nil, "%v", err) }

// write is the oracle's own account of one intent, kept from what callers, operators and publishers really did.
type write struct {
	wish
	id queue.ID
	// sameRow is the write that an earlier import of this row made.
	sameRow *write
	// madeAt is when it was meant, by the wall clock. It was registered in madeIn, with key.scoped_by set or not.
	madeAt time.Time
	madeIn *process
	scoped bool
	// keyShared means that a write to another account has its key, and callerLeft that its caller hung up on it.
	keyShared, callerLeft bool
	// callerUnanswered means that a caller was sent away without a verdict.
	callerUnanswered bool
	// answerOwed means that its last gateway caller was told that a repeat can fetch the answer.
	answerOwed bool
	// wasBelievedRun stays true when a person takes back their word that it ran.
	wasBelievedRun bool
	// hashOnly means that it was imported without its body, so that its meaning was never known.
	hashOnly bool
	// curse is the fault that meets its every attempt.
	curse *fault
	corrections

	// seen is the intent as it was last committed, and turns counts its changes of state or evidence.
	seen    *queue.Intent
	seenAt  time.Duration
	turns   int
	history []queue.Event

	sends []*send
	// effects counts its runs, and risks the sends that a person accepted the risk of.
	effects, risks int
	// excused counts the runs that a publisher denied, or whose key it lost.
	excused int
	lease   lease
	leave   leave
	replays int
	// checked means that a check has ended since the last attempt began.
	checked, replaysEnded bool
	flyingFrom            *process
	// serverFailed and mayStillRun are what the outcomes in the store have said.
	serverFailed, mayStillRun bool
	// acceptedIn is the process that was told that it ran, as the record acceptedAs.
	acceptedIn *process
	acceptedAs string

	order                   *order
	held, adopted, bodiless bool
	askedUntil              time.Time
	askedOf                 *process
	// warnedLate means that it has been flagged since its last time to send passed.
	warnedLate bool

	inBackup, forgotten bool
	restores            int
}

// lease is the most that the rules allow. It began with the write's first send.
type lease struct {
	start  queue.Moment
	length time.Duration
	lost   string
}

// leave is a committed attempt, which is good for one send.
type leave struct {
	number       int
	site         *site
	lease        lease
	used, atRisk bool
	mayUndo      *write
}

type order struct {
	at          queue.Moment
	acceptsRisk bool
	// mayUndo is the newest of the later writes that its person could know of.
	mayUndo *write
}

func (each *write) String() string {
	return fmt.Sprintf("intent %d (%s, %s, key %q)", each.id, each.destination.name, each.origin, each.key)
}

// doubt is the first send that may have run, for all that its sender was told.
func (each *write) doubt() *send {
	for _, sent := range each.sends {
		if !sent.turnedAway {
			return sent
		}
	}
	return nil
}

func (each *write) noteDecision(decision queue.Decision, before *queue.Intent, at queue.Moment) {
	switch decision.Action {
	case queue.OrderRetry:
		each.order = &order{at: at, acceptsRisk: decision.AcceptDuplicateRisk, mayUndo: each.newestRival(believedRun)}
	case queue.Confirm, queue.Abandon, queue.Cancel:
		each.order = nil
	case queue.MarkRejected:
		each.order = nil
		each.family.allowed++
	case queue.Dispute:
		each.disputed, each.replaysEnded, each.acceptedIn = before, true, nil
		each.contested[before.RemoteID] = true
	case queue.Hold:
		each.held = true
	case queue.Release:
		each.held, each.adopted = false, true
		if each.stopped {
			each.stopped = false
			each.family.allowed++
		}
		if !decision.NotAfter.IsZero() {
			each.notAfter, each.warnedLate = decision.NotAfter, each.seen.Has(queue.Overdue)
		}
	case queue.Reopen:
		unsent := !before.Doubted && before.State != queue.Abandoned && before.SettledBy == ""
		each.adopted, each.warnedLate = each.adopted || unsent, each.seen.Has(queue.Overdue)
	default:
	}
}

// noteEdit is for a file that is in force and has been applied. What it takes from a lease is gone for good.
func (w *world) noteEdit(d *destination) {
	for _, each := range d.writes {
		doubt := each.doubt()
		switch {
		case d.file.broken || doubt == nil || !each.seen.Doubted || each.seen.State == queue.Confirmed || each.seen.SettledBy == queue.ByReplay:
		case d.file.site != doubt.site || d.file.carriage != doubt.slot.carriage:
			each.lease.lost = "its destination was edited"
		default:
			each.lease.length = min(each.lease.length, d.leaseLength(d.file))
		}
	}
}

// rewind takes the books back to a restored copy. What happened at the publishers stays.
func (w *world) rewind() {
	for _, d := range w.destinations {
		if d.everPaused {
			// The copy may hold a pause that has ended since, or lack one.
			d.paused = false
			w.after(w.span(time.Second, 20*time.Minute), func() { w.unpause(d) })
		}
	}
	w.must(w.process.store.View(func(tx *storage.Tx) error {
		for _, each := range w.writes {
			if !each.inBackup {
				if !each.forgotten {
					delete(w.byID, each.id)
				}
				each.forgotten = true
				each.family.allowed++
				continue
			}
			intent, err := tx.Intent(each.id)
			if err != nil {
				w.fail(nothingIsDropped, each, "it was in the backup, and is not in the restored store: %v", err)
				return nil
			}
			w.require(intent.State.Settled() || intent.State == queue.Review, trueVerdicts, each, "it is %s after a restore", intent.State)
			each.rewind(intent)
		}
		return nil
	}))
}

func (each *write) rewind(intent *queue.Intent) {
	each.seen, each.history, each.order, each.restores = intent, nil, nil, each.restores+1
	each.callerLeft, each.serverFailed, each.mayStillRun, each.disputed = intent.CallerLeft, intent.ServerFailed, false, nil
	each.held, each.adopted, each.bodiless, each.notAfter = intent.Held, intent.Adopted, intent.Bodiless, intent.NotAfter
	// A caller that sends for itself outlives the restore, and may still hold the leave that the copy records.
	if each.origin != queue.Begun || each.leave.number != intent.Attempts() {
		each.leave = leave{number: intent.Attempts(), used: true}
	}
	each.sends = slices.DeleteFunc(each.sends, func(sent *send) bool { return sent.turnedAway })
	if intent.Doubted {
		each.lease.lost = "the store was restored"
	} else if len(each.sends) == 0 {
		each.replays, each.replaysEnded, each.lease = 0, false, lease{start: each.lease.start, length: each.destination.window}
	}
}

func refusedAs(err error, code queue.Code) bool {
	refused, ok := errors.AsType[*queue.Refusal](err)
	return ok && refused.Code == code
}

func everFlagged(intent *queue.Intent, flag queue.Flag) bool {
	return intent.Has(flag) || slices.Contains(intent.Acknowledged, flag)
}

func saidUnrun(intent *queue.Intent) bool {
	return intent.State == queue.Rejected || intent.State == queue.Cancelled
}

func proven(intent *queue.Intent) bool {
	return intent.State == queue.Confirmed && intent.SettledBy != queue.ByOperator
}
