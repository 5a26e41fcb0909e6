package queue

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// Ledger is one transaction on the stored intents. The rules that span several intents run against it.
type Ledger interface {
	// Intent returns a copy of its own, or a Missing refusal.
	Intent(id ID) (*Intent, error)
	// ByKey returns the newest intent with this LookupKey, or nil.
	ByKey(destination, key string) (*Intent, error)
	// ByFingerprint returns the intents with this Fingerprint for which MayMakeTwins holds, newest first.
	ByFingerprint(fingerprint Fingerprint) iter.Seq2[*Intent, error]
	// ByRemoteID returns the intents that were given this remote id. It may stop at a few dozen.
	ByRemoteID(destination, remoteID string) ([]*Intent, error)
	// NextID uses up an id.
	NextID() (ID, error)
	// Insert stores a new intent with its events and its request.
	Insert(intent *Intent, request Request) error
	// Save stores a changed intent with its new events.
	Save(intent *Intent) error
}

// peeker is a Ledger that can show an intent without making a copy.
type peeker interface {
	Peek(id ID) (*Intent, error)
}

// peek returns an intent that may be shared, and must not be altered.
func peek(ledger Ledger, id ID) (*Intent, error) {
	if shared, able := ledger.(peeker); able {
		return shared.Peek(id)
	}
	return ledger.Intent(id)
}

// Apply makes one change to a stored intent, advances it, and saves it if anything differs.
// If the change refuses, nothing is saved.
func Apply(ledger Ledger, id ID, terms Terms, now Moment, change func(*Intent) error) (*Intent, error) {
	before, err := peek(ledger, id)
	if err != nil {
		return nil, err
	}
	intent := before.Clone()
	// The change must see the other writes to its resource as they stand now, and may itself alter whom it waits for.
	if err := takePlace(ledger, intent, now); err != nil {
		return nil, err
	}
	if err := change(intent); err != nil {
		return nil, err
	}
	if intent.RemoteID != "" && intent.RemoteID != before.RemoteID {
		if err := flagSharedRecord(ledger, intent, terms, now); err != nil {
			return nil, err
		}
	}
	if err := takePlace(ledger, intent, now); err != nil {
		return nil, err
	}
	intent.Advance(terms, now)
	if intent.Version == before.Version && reflect.DeepEqual(before, intent) {
		return intent, nil
	}
	if err := ledger.Save(intent); err != nil {
		return intent, err
	}
	if intent.State == Confirmed && before.State != Confirmed {
		if err := stopReissues(ledger, intent, terms, now); err != nil {
			return nil, err
		}
	}
	return intent, tellNeighbours(ledger, before, intent, terms, now)
}

// Decide applies a person's action.
func Decide(ledger Ledger, id ID, decision Decision, terms Terms, now Moment) (*Intent, error) {
	return Apply(ledger, id, terms, now, func(intent *Intent) error {
		if intent.reopenedBy(decision) {
			if err := allowReopen(ledger, intent); err != nil {
				return err
			}
		}
		if err := noteReissue(ledger, intent, now); err != nil {
			return err
		}
		return intent.decide(decision, terms, now)
	})
}

// reopenedBy is true of an approval too, since other intents may have changed while the request waited.
func (i *Intent) reopenedBy(decision Decision) bool {
	if decision.Action == Approve && i.Approval != nil {
		return i.Approval.Action == Reopen
	}
	return decision.Action == Reopen
}

// allowReopen refuses to queue a write again whose place another has taken.
func allowReopen(ledger Ledger, intent *Intent) error {
	if intent.FreesKey() {
		for holder, err := range keyHolders(ledger, intent.Destination, intent.Key, intent.Scope) {
			if err != nil {
				return err
			}
			if holder.ID != intent.ID {
				return Refuse(Blocked, "intent %d cannot be reopened: its key has passed to intent %d", intent.ID, holder.ID)
			}
			break
		}
	}
	if intent.Doubted || intent.State != Rejected && intent.State != Cancelled {
		return nil
	}
	standing, err := standingReissue(ledger, intent)
	if standing != nil {
		return Refuse(Blocked, "intent %d cannot be reopened: intent %d has taken its place, and is %s", intent.ID, standing.ID, standing.State)
	}
	if err != nil {
		return err
	}
	revived, err := revivedOriginal(ledger, intent)
	if revived != nil {
		return Refuse(Blocked, "intent %d cannot be reopened: intent %d, whose place it took, is now %s", intent.ID, revived.ID, revived.State)
	}
	return err
}

// Checked grades a finding and applies it.
func Checked(ledger Ledger, id ID, finding Finding, terms Terms, now Moment) (*Intent, error) {
	return Apply(ledger, id, terms, now, func(intent *Intent) error {
		// A check can be made again. A statement or a delivery comes once, and its proof must not be lost.
		if intent.EarlierTermWait(now) > 0 && !finding.Source.unasked() {
			return nil
		}
		kept, err := unclaimed(ledger, intent, finding, terms)
		if err != nil {
			return err
		}
		graded := intent.heedLag(finding, terms, now)
		graded.Records = kept
		intent.applyFinding(graded, now)
		return nil
	})
}

func othersGiven(ledger Ledger, intent *Intent, remoteID string, terms Terms) ([]*Intent, error) {
	holders, err := ledger.ByRemoteID(intent.Destination, remoteID)
	return slices.DeleteFunc(holders, func(other *Intent) bool {
		// Each account may count its records for itself.
		return other.ID == intent.ID || ScopesDiffer(other.Scope, intent.Scope) ||
			terms.IDsPerPath && withoutQuery(other.Path) != withoutQuery(intent.Path) ||
			terms.IDsPerResource && other.Resource != intent.Resource
	}), err
}

func withoutQuery(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return path
}

func flagSharedRecord(ledger Ledger, intent *Intent, terms Terms, now Moment) error {
	others, err := othersGiven(ledger, intent, intent.RemoteID, terms)
	if err != nil {
		return err
	}
	const grounds = "intent %d was given record %s too"
	for _, other := range others {
		if intent.Ordering == Latest && other.Ordering == Latest && other.Resource == intent.Resource {
			continue // Revisions of one record all name it.
		}
		intent.raise(SharedRecord, fmt.Sprintf(grounds, other.ID, intent.RemoteID), now)
		if !other.everFlagged(SharedRecord) {
			other.raise(SharedRecord, fmt.Sprintf(grounds, intent.ID, intent.RemoteID), now)
			if err := ledger.Save(other); err != nil {
				return err
			}
		}
	}
	return nil
}

// Restore is for every intent of a store that has gone back in time, whether by a restore or by damage.
// What it calls queued may have run since, so an unsettled intent goes to review with no lease and no order.
// It reports whether the intent changed.
func (i *Intent) Restore(cause string, now Moment) bool {
	// What waits may have been approved and sent in the time that was lost.
	voided := i.voidApproval(Restored.Explain(), now)
	return i.distrust(cause, now) || voided
}

func (i *Intent) distrust(cause string, now Moment) bool {
	// It may have been reopened and sent a moment ago, and a retry must not overtake that attempt.
	mayBeRetried := i.State.Settled() && i.Doubted && !i.proven()
	if mayBeRetried {
		i.LastEnded = now
	}
	if i.State == Rejected || i.State == Cancelled {
		// It may have been reopened and sent since the copy was made, so reopening it again gives review.
		marked := i.ReplaysEnded == Restored
		if i.Doubted {
			i.endLease(Restored, now)
		}
		i.ReplaysEnded = Restored
		return !marked || mayBeRetried
	}
	if i.State.Settled() {
		// A verdict can be reopened or disputed, a proved write replayed for its answer,
		// and the lease may have been lost since the copy was made.
		answered := i.proven() && i.LastAttempt != nil && i.LastAttempt.Meaning == Accepted
		// A confirmed write's lease is not judged, so it still looks live long after its end.
		longOver := i.Lease.live() && now.Wall.After(i.Lease.EndsAt().Add(i.Lease.Length))
		live := i.Lease.live() && (!answered || !longOver)
		if live {
			i.endLease(Restored, now)
			i.LastEnded = now
		}
		return live || mayBeRetried
	}
	i.endLease(Restored, now)
	i.Doubted, i.ReplaysEnded, i.LastEnded, i.Checks, i.Obstacle = true, Restored, now, 0, ""
	i.review(Restored, cmp.Or(cause, Restored.Explain()), now)
	i.Blocks, i.WaitsFor = false, 0
	i.Plan = Plan{Deadline: now.Wall}
	return true
}

// Prune notes that retention has removed the body.
func (i *Intent) Prune(now Moment) {
	i.Bodiless = true
	i.record(Event{At: now.Wall, Actor: reconcilerActor, Kind: EventPruned, Grounds: "retention removed the body"})
}
