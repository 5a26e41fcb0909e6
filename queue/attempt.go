package queue

import (
	"cmp"
	"fmt"
	"time"
)

// Meaning is what an answer, or the lack of one, says about the attempt that got it.
type Meaning string

const (
	// Unclear may have run. Any meaning that is not listed here is read as this one.
	Unclear Meaning = "unknown"
	// Accepted ran.
	Accepted Meaning = "accepted"
	// Refused did not run, and would not if it were repeated.
	Refused Meaning = "rejected"
	// NotExecuted did not run, and may be tried again.
	NotExecuted Meaning = "not-executed"
)

// AttemptKind says on whose authority an attempt was made.
type AttemptKind string

const (
	// Send is an attempt on an intent that has not run.
	Send AttemptKind = "send"
	// Replay is a repeat inside the lease that no person ordered.
	Replay AttemptKind = "replay"
	// Retry is a repeat that a person ordered.
	Retry AttemptKind = "retry"
	// Leave is an attempt that the caller makes itself.
	Leave AttemptKind = "caller"
)

// Attempt is one send on the wire.
type Attempt struct {
	Number    int         `json:"number"`
	Kind      AttemptKind `json:"kind"`
	StartedAt time.Time   `json:"started_at"`
	// SendBy is when the attempt counts as unanswered.
	SendBy time.Time `json:"send_by,omitzero"`
	// AtRisk marks a retry whose duplicate risk a person accepted.
	AtRisk  bool      `json:"at_risk,omitempty"`
	EndedAt time.Time `json:"ended_at,omitzero"`
	Outcome
}

// Outcome is how an attempt ended.
type Outcome struct {
	Meaning  Meaning `json:"meaning,omitempty"`
	Status   int     `json:"status,omitempty"`
	RemoteID string  `json:"remote_id,omitempty"`
	// Link is the record's page at the publisher.
	Link string `json:"link,omitempty"`
	// Recalled is the publisher's own marker that it has seen the key before, and gives the answer that it kept.
	Recalled bool `json:"recalled,omitempty"`
	// Foreign means that the answer shows another write's record standing under the key.
	Foreign bool `json:"foreign,omitempty"`
	// Progress is what an acceptance says of the write's result, and Location where it says that can be polled.
	Progress ResultStatus `json:"progress,omitzero"`
	Location string       `json:"location,omitempty"`
	// Final means that the write may still run, and that no replay is to follow.
	Final bool `json:"final,omitempty"`
	// Detail is one short line for a person. It holds no secret.
	Detail string `json:"detail,omitempty"`
}

// Answer is what the publisher sent back, with any echo of a secret removed.
type Answer struct {
	Attempt int      `json:"attempt"`
	Status  int      `json:"status"`
	Headers []Header `json:"headers,omitempty"`
	Body    []byte   `json:"body"`
	// Cut means that the body ended early or passed the limit.
	Cut bool `json:"cut,omitempty"`
}

// StartAttempt records the attempt that is due. It must be committed before a byte leaves.
// It decides afresh, because the intent may have changed while the connection was being made.
func (i *Intent) StartAttempt(terms Terms, now Moment) error {
	kind, wait := i.nextAttempt(terms, now)
	if kind == "" || wait > 0 {
		return Refuse(Blocked, "intent %d is %s and has no attempt due", i.ID, i.State)
	}
	atRisk := kind == Retry && i.Order.AcceptsRisk
	if i.Doubted && !atRisk {
		if risk := i.RepeatRisk(terms, now); risk != "" {
			return Refuse(DuplicateRisk, "intent %d cannot be repeated safely: %s", i.ID, risk.Explain())
		}
	}
	actor := reconcilerActor
	switch kind {
	case Retry:
		actor = i.Order.Actor
	case Replay:
		i.Replays++
	}
	i.startAttempt(Attempt{Kind: kind, AtRisk: atRisk, SendBy: now.Wall.Add(terms.Timeout)}, actor, terms, now)
	return nil
}

func (i *Intent) startAttempt(attempt Attempt, actor string, terms Terms, now Moment) {
	i.bindLease(terms, now)
	attempt.Number, attempt.StartedAt = i.Attempts()+1, now.Wall
	i.LastAttempt = &attempt
	i.StartedInTerm = now.ifInTerm()
	if i.State == Confirmed {
		// It only fetches the answer. If its end is never recorded, the next must still keep its distance.
		i.LastEnded = now
	} else {
		i.State = Sending
	}
	i.Order, i.AskedUntil, i.Obstacle, i.MeantFor = nil, time.Time{}, "", ""
	i.SentWith = terms.AccountHeaders
	if i.SentTo == "" {
		i.SentTo = terms.URL
	}
	grounds := fmt.Sprintf("attempt %d (%s)", attempt.Number, attempt.Kind)
	i.recordTurn(Event{At: now.Wall, Actor: actor, Kind: EventAttempt, Grounds: grounds, Attempt: clonePointer(&attempt)})
}

// StillSafe is the last test before the bytes leave, since committing the attempt took time.
func (i *Intent) StillSafe(terms Terms, now Moment) bool {
	return !i.Doubted || i.LastAttempt.AtRisk || i.RepeatRisk(terms, now) == ""
}

// Unreached notes that nothing could be put on the wire. It is no attempt, and starts no lease.
func (i *Intent) Unreached(cause string, now Moment) {
	i.AskedUntil = time.Time{}
	// One event for the whole outage: causes differ in trivia such as port numbers.
	if i.Obstacle == "" && !i.State.Settled() {
		i.Obstacle = cause
		i.record(Event{At: now.Wall, Actor: reconcilerActor, Kind: EventUnreached, Grounds: cause})
	}
}

// EndAttempt applies an attempt's outcome, however late it comes.
func (i *Intent) EndAttempt(number int, outcome Outcome, now Moment) {
	i.endAttempt(number, outcome, reconcilerActor, now)
}

// Interrupt ends an attempt whose outcome will never be known, because the service stopped in the middle.
// A begun intent's attempt goes on in its caller, and is left to its own deadline. So is one that an earlier leader may still send.
func (i *Intent) Interrupt(now Moment) {
	if !i.AskedUntil.IsZero() {
		i.LoseCaller()
	}
	i.AskedUntil = time.Time{}
	if i.State == Sending && i.Origin != Begun && i.EarlierTermWait(now) == 0 {
		i.EndAttempt(i.Attempts(), Outcome{Meaning: Unclear, Detail: "the service stopped before an answer was recorded"}, now)
	}
}

func (i *Intent) endAttempt(number int, outcome Outcome, actor string, now Moment) {
	attempt := Attempt{Number: number, Kind: i.LastAttempt.Kind}
	if number == i.Attempts() {
		attempt = *i.LastAttempt
	}
	attempt.Outcome, attempt.EndedAt = outcome, now.Wall
	inFlight := i.State == Sending && number == i.Attempts()
	if inFlight {
		i.LastAttempt, i.LastEnded, i.Checks = clonePointer(&attempt), now, 0
	} else if number == i.Attempts() && i.LastAttempt.EndedAt.IsZero() && i.Origin != Begun {
		// Proof overtook it. Should that be disputed, a repeat must still not follow too closely.
		i.LastEnded = now
		i.LastAttempt = clonePointer(&attempt)
		i.countRepeat(attempt)
	}
	event := Event{At: now.Wall, Actor: actor, Kind: EventOutcome, Attempt: &attempt}
	event.Grounds = fmt.Sprintf("attempt %d: %s", number, outcome.Meaning)
	if outcome.Detail != "" {
		event.Grounds += ": " + outcome.Detail
	}

	if inFlight {
		i.countRepeat(attempt)
	}
	fault := i.acceptanceFault(attempt)
	if outcome.Meaning == Accepted && fault == "" {
		i.accept(attempt, event, now)
		return
	}
	if outcome.Meaning == Accepted {
		event.Grounds += "; that confirms nothing, because " + fault.Explain()
		i.endReplays(fault)
	}
	recalledRefusal := i.Doubted && i.recallsRefusal(outcome, now)
	// Any other error on a repeat says nothing about the original.
	if outcome.Meaning == Refused && i.Doubted {
		i.endReplays(RepeatRejected)
	}
	if outcome.Final {
		i.endReplays(MayStillRun)
	}
	if outcome.Meaning == Unclear && outcome.Status >= 500 {
		i.ServerFailed = true
	}
	if !inFlight {
		i.record(event)
		return
	}
	switch {
	case recalledRefusal:
		i.rejectByReplay(event, now)
		return
	case !i.Doubted && outcome.Meaning == Refused:
		i.settle(Rejected, now)
	case !i.Doubted && outcome.Meaning == NotExecuted:
		i.State = Queued
	default:
		i.State, i.Doubted = Unknown, true
	}
	i.recordTurn(event)
}

// countRepeat gives back a replay that provably did not run.
func (i *Intent) countRepeat(attempt Attempt) {
	if attempt.Kind != Replay || attempt.Meaning != NotExecuted {
		i.TurnedAway = 0
		return
	}
	i.Replays--
	i.TurnedAway++
}

// endReplays keeps an earlier reason that makes a person's next action a risk.
func (i *Intent) endReplays(reason Reason) {
	unrunButRestored := i.ReplaysEnded == Restored && (i.State == Rejected || i.State == Cancelled)
	if i.ReplaysEnded != MayStillRun && !unrunButRestored {
		i.ReplaysEnded = reason
	}
}

func (i *Intent) rejectByReplay(event Event, now Moment) {
	i.settle(Rejected, now)
	i.SettledBy = ByReplay
	event.Grounds += "; the publisher marks this as the original's own answer"
	i.recordTurn(event)
	if lookAlikes := i.lookAlikes(); len(lookAlikes) > 0 {
		i.flagDisputed(Check{Grade: Likeness, Records: lookAlikes}, now)
	}
}

func (i *Intent) accept(attempt Attempt, event Event, now Moment) {
	by := ByAnswer
	if attempt.Kind == Replay {
		by = ByReplay
	}
	someoneElses := attempt.Foreign || attempt.Recalled && !i.Doubted
	earlierID := i.otherRecord(Record{ID: attempt.RemoteID})
	wasProven := i.proven()
	i.prove(by, attempt.RemoteID, event, now)
	i.AskedUntil = time.Time{}
	i.Location = cmp.Or(i.Location, attempt.Location)
	i.learnProgress(attempt.Progress, "the answer", now)
	if !wasProven {
		i.flagIfMaybeDuplicated(i.lookAlikes(), attempt.RemoteID, now)
		i.heedEarlyConflict(now)
	}
	if someoneElses {
		i.raise(Preexisting, "the publisher already had a record under this key", now)
	}
	if earlierID != "" {
		i.raise(Duplicated, fmt.Sprintf("the publisher holds both %s and %s", earlierID, attempt.RemoteID), now)
	}
}

func (i *Intent) proven() bool { return i.State == Confirmed && i.SettledBy != ByOperator }

// prove confirms the intent from any state, and lets proof take the place of a person's word.
func (i *Intent) prove(by Settler, remoteID string, event Event, now Moment) {
	before := i.State
	if before == Sending {
		// The attempt's own end may never be recorded.
		i.LastEnded = now
	}
	if !i.proven() {
		i.settle(Confirmed, now)
		i.SettledBy = by
		// That flag questioned the verdict which has just given way.
		i.Flags, i.Acknowledged = without(i.Flags, Disputed), without(i.Acknowledged, Disputed)
		if remoteID != "" {
			i.RemoteID = remoteID
		}
	}
	// The first proof may have come without an id, and a poll needs one.
	i.RemoteID = cmp.Or(i.RemoteID, remoteID)
	i.recordTurn(event)
	if before.Settled() && before != Confirmed {
		i.Acknowledged = without(i.Acknowledged, Contradicted)
		i.raise(Contradicted, fmt.Sprintf("it was %s, and then proved to have run", before), now)
	}
}

func (i *Intent) settle(state State, now Moment) {
	i.State, i.SettledAt, i.Held = state, now.Wall, i.Held && state != Confirmed
	i.Reason, i.Order, i.AskedUntil, i.Obstacle = "", nil, time.Time{}, ""
}
