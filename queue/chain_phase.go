package queue

import "slices"

// Phase is how a chain stands.
type Phase string

const (
	// PhaseScheduled waits for its time.
	PhaseScheduled Phase = "scheduled"
	// PhaseWaiting goes as soon as it can.
	PhaseWaiting Phase = "waiting"
	// PhaseSending has an attempt in flight.
	PhaseSending Phase = "sending"
	// PhaseChecking has a step that may have run, and the reconciler is finding out.
	PhaseChecking Phase = "checking"
	// PhaseInDoubt has a step that may have run, and a person must decide.
	PhaseInDoubt Phase = "in-doubt"
	// PhaseUnlinked has a step that is confirmed without the remote id that the next one must reply to.
	PhaseUnlinked Phase = "unlinked"
	// PhaseAsking has waited too long, or been overtaken by events, to go without the writer's word.
	PhaseAsking Phase = "asking"
	// PhaseTwin repeats another post, and is held.
	PhaseTwin Phase = "twin"
	// PhaseHeld was put on hold by a person.
	PhaseHeld Phase = "held"
	// PhaseAbandoned has a step that a person gave up. It may exist.
	PhaseAbandoned Phase = "abandoned"
	// PhasePublished has every step confirmed.
	PhasePublished Phase = "published"
	// PhaseRejected ended because the publisher refused a step.
	PhaseRejected Phase = "rejected"
	// PhaseWithdrawn ended because a person stopped it.
	PhaseWithdrawn Phase = "withdrawn"
)

// NeedsPerson reports whether the chain goes no further by itself.
func (p Phase) NeedsPerson() bool {
	return slices.Contains([]Phase{PhaseInDoubt, PhaseUnlinked, PhaseAsking, PhaseTwin, PhaseHeld, PhaseAbandoned}, p)
}

// Over reports whether nothing more will be sent.
func (p Phase) Over() bool { return p == PhasePublished || p == PhaseRejected || p == PhaseWithdrawn }

// Move is what the service does next about a chain.
type Move string

const (
	// MakeStep turns the step into an intent, in place of any that it has.
	MakeStep Move = "make"
	// ParkStep holds back a step whose date has grown old.
	ParkStep Move = "park"
	// RedateStep is MakeStep, once the destination can be reached.
	RedateStep Move = "redate"
	// EndChain gives the text that is left back as a draft.
	EndChain Move = "end"
)
