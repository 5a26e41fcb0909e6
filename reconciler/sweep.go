package reconciler

import (
	"context"
	"slices"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

// sweepChunk keeps one commit from holding up the writes that wait behind it.
const sweepChunk = 500

// Recover takes over from the last service: an attempt that it left open is now in doubt,
// the gateway's callers are gone, and everything is planned for the terms and the clocks as they are now.
func (r *Reconciler) Recover() error {
	var interrupted []*queue.Intent
	err := r.sweep(func(intent *queue.Intent) bool {
		if intent.State == queue.Sending || !intent.AskedUntil.IsZero() {
			interrupted = append(interrupted, intent.Clone())
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.lane(intent.Destination).agenda.track(intent)
		return true
	}, nil)
	if err != nil {
		return err
	}
	if err := r.changeAll(interrupted, nil, (*queue.Intent).Interrupt); err != nil {
		return err
	}
	return r.Store.View(r.restoreThrottles)
}

func (r *Reconciler) restoreThrottles(tx *storage.Tx) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now := r.Now()
	for _, lane := range r.lanes {
		kept, found, err := throttles.Get(tx, lane.name)
		if err != nil && !storage.IsUnreadable(err) {
			return err
		}
		if wait := min(kept.Until.Sub(now.Wall), kept.Length); found && wait > time.Duration(0) {
			lane.throttle(wait, now)
		}
	}
	return nil
}

// Reconsider applies a destination's changed file to its open intents.
func (r *Reconciler) Reconsider(name string) error {
	return r.sweep(func(intent *queue.Intent) bool { return intent.Destination == name }, nil)
}

// ReconsiderAccount ends the leases that were taken with another account's secret.
func (r *Reconciler) ReconsiderAccount(ctx context.Context, name string) error {
	current := r.setting(name)
	if current.Remote == nil {
		return nil
	}
	// A secret that cannot be read says nothing about the account, and is read again before any attempt.
	account, _ := current.Remote.Account(ctx)
	if account == "" {
		return nil
	}
	return r.sweep(func(intent *queue.Intent) bool { return intent.Destination == name }, map[string]string{name: account})
}

// sweep advances every chosen intent that can still change by itself, and writes only those that do.
func (r *Reconciler) sweep(chosen func(*queue.Intent) bool, accounts map[string]string) error {
	piles := storage.Piles(queue.Queued, queue.Sending, queue.Unknown, queue.Review, queue.Abandoned)
	for after, more := queue.ID(0), true; more; {
		var changing []*queue.Intent
		more = false
		err := r.Store.View(func(tx *storage.Tx) error {
			seen := 0
			for id := range tx.IDs(piles, after, false) {
				if seen++; seen > sweepChunk {
					more = true
					break
				}
				after = id
				intent, err := tx.Intent(id)
				if storage.IsUnreadable(err) {
					continue
				} else if err != nil {
					return err
				}
				if chosen(intent) && r.wouldChange(intent, accounts) {
					changing = append(changing, intent)
				}
			}
			return nil
		})
		if err == nil {
			err = r.changeAll(changing, accounts, func(*queue.Intent, queue.Moment) {})
		}
		if err != nil {
			r.replanSoon()
			return err
		}
	}
	return nil
}

// replanSoon keeps a failed sweep from leaving plans that were made for other terms or another clock.
func (r *Reconciler) replanSoon() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.replanAt = r.Now().Uptime + restAfterFailure
	r.nudge()
}

func (r *Reconciler) wouldChange(intent *queue.Intent, accounts map[string]string) bool {
	terms := r.Terms(intent.Destination)
	terms.Account = accounts[intent.Destination]
	version, plan := intent.Version, intent.Plan
	intent.Advance(terms, r.Now())
	return intent.Version != version || !intent.Plan.Equal(plan)
}

func (r *Reconciler) changeAll(intents []*queue.Intent, accounts map[string]string, change func(*queue.Intent, queue.Moment)) error {
	for chunk := range slices.Chunk(intents, sweepChunk) {
		err := r.Store.Update(func(tx *storage.Tx) error {
			for _, each := range chunk {
				terms, now := r.Terms(each.Destination), r.Now()
				terms.Account = accounts[each.Destination]
				_, err := queue.Apply(tx, each.ID, terms, now, func(intent *queue.Intent) error {
					change(intent, now)
					return nil
				})
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
