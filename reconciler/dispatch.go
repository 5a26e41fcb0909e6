package reconciler

import (
	"context"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

// Dispatch is Transact for a rule that registers a write whose caller is waiting; fresh says whether the rule just did.
// If the destination is at ease it connects first, commits the first attempt together with the intent, and returns
// once the outcome is recorded: two commits and not three. Either way it returns the intent as the first commit left it.
func (r *Reconciler) Dispatch(ctx context.Context, destination string, rule func(*storage.Tx, queue.Terms, queue.Moment) (*queue.Intent, error), fresh func() bool) (*queue.Intent, error) {
	first, current := &work{Reconciler: r, destination: destination}, r.setting(destination)
	if current.Terms.LeaseLength() > 0 && first.needsAnchor() || current.Remote == nil || !r.reserve(destination) {
		return r.Transact(destination, rule)
	}
	reserved := true
	defer r.changeLane(destination, func(lane *lane) {
		if reserved {
			lane.running[urgentTask]--
		}
	})
	connection, err := current.Remote.Connect(ctx)
	if err != nil {
		// The loop tries again, and records why it failed.
		return r.Transact(destination, rule)
	}
	defer connection.Close()
	r.Refresh(destination)
	account, started := connection.Account(), false
	intent, err := r.Transact(destination, func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (*queue.Intent, error) {
		started = false
		intent, err := rule(tx, terms, now)
		if err != nil || !fresh() || ctx.Err() != nil || !first.mayUse(current) {
			return intent, err
		}
		terms.Account = account
		return queue.Apply(tx, intent.ID, terms, now, func(intent *queue.Intent) error {
			started = intent.StartAttempt(terms, now) == nil
			return nil
		})
	})
	if err != nil || !started {
		return intent, err
	}
	// If another job has had the intent meanwhile, nothing is sent, and the attempt falls into doubt as after a crash.
	send := func(context.Context) {}
	r.changeLane(destination, func(lane *lane) {
		if claimed := lane.agenda.entries[intent.ID]; claimed != nil && !claimed.busy {
			lane.running[urgentTask]--
			reserved, send = false, r.jobOn(lane, claimed, urgentTask, func(ctx context.Context, w *work) error {
				request, err := w.load()
				if err != nil || w.latest.State != queue.Sending || w.latest.Attempts() != intent.Attempts() {
					return err
				}
				return w.send(ctx, current, connection, request)
			})
		}
	})
	send(ctx)
	return intent, nil
}

// reserve takes a place for an attempt, if the destination is healthy and nothing is waiting for one.
func (r *Reconciler) reserve(destination string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	lane, now := r.lane(destination), r.Now()
	if lane.health(now).Condition != Healthy || lane.agenda.hasDueAttempt() || lane.hindrance(urgentTask, now) > 0 {
		return false
	}
	lane.running[urgentTask]++
	return true
}
