package reconciler

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

// With more open intents than the loop keeps in memory, a start reads only those that the last service left in flight.
// The stored plans serve until they have been made anew in the background. That is safe, since no plan is trusted:
// each attempt is judged inside its own commit, by the terms and the clocks as they are then.

// handover is what a service with a backlog leaves for the next: what its plans were made for.
type handover struct {
	At         queue.Moment `json:"at"`
	Generation uint64       `json:"generation"`
	Terms      string       `json:"terms"`
}

const (
	handovers    = storage.Shelf[handover]("handover")
	handoverName = "plans"
)

func (r *Reconciler) hasBacklog(tx *storage.Tx) bool {
	open := 0
	for _, count := range tx.Counts() {
		if slices.Contains(openStates, count.State) {
			open += count.Intents
		}
	}
	// Confirmed writes whose outcome is pending have plans too.
	planned := 0
	for _, count := range tx.Planned() {
		planned += count
	}
	return max(open, planned) > r.inMemoryMax()
}

// recoverBacklog is Recover without a walk over the open intents. current says that their plans need not be made anew.
func (r *Reconciler) recoverBacklog(current bool) error {
	var inFlight []queue.ID
	err := r.Store.View(func(tx *storage.Tx) error {
		r.parkAll(tx)
		inFlight = slices.Collect(tx.IDs(storage.Piles(queue.Sending), 0, false))
		for id := range tx.Timetable(storage.AwaitedColumn, "", time.Time{}) {
			inFlight = append(inFlight, id)
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(inFlight)
	interrupted, err := r.loadNow(slices.Compact(inFlight))
	if err != nil {
		return err
	}
	if err := r.changeAll(interrupted, nil, (*queue.Intent).Interrupt); err != nil {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.outgoingUnloaded = true
	if !current {
		r.replanAt = max(1, r.Now().Uptime)
		return nil
	}
	for _, lane := range r.lanes {
		lane.plannedFor = lane.generation
	}
	return nil
}

// parkAll takes every plan in the timetable for parked.
func (r *Reconciler) parkAll(tx *storage.Tx) {
	planned := tx.Planned()
	for _, name := range slices.Sorted(maps.Keys(planned)) {
		var due [len(columns)]time.Time
		for n, column := range columns {
			due[n] = tx.Soonest(column, name, time.Time{})
		}
		r.mutex.Lock()
		parked := &r.lane(name).agenda.parked
		parked.intents = planned[name]
		for n, at := range due {
			parked.wakeBy(n, at)
		}
		r.mutex.Unlock()
	}
}

// loadNow gives some intents entries, whenever they are due, and returns them.
func (r *Reconciler) loadNow(ids []queue.ID) ([]*queue.Intent, error) {
	r.mutex.Lock()
	reading := r.startReading()
	r.mutex.Unlock()
	var read []*queue.Intent
	err := r.Store.View(func(tx *storage.Tx) error {
		for id := range tx.Load(ids) {
			intent, err := tx.Peek(id)
			// An id may be of a write whose commit is still to come, so it must not be remembered as unreadable.
			if storage.IsUnreadable(err) {
				continue
			} else if err != nil {
				return err
			}
			read = append(read, intent)
		}
		return nil
	})
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, intent := range r.endReading(reading, read) {
		r.lane(intent.Destination).agenda.load(intent, nil)
	}
	return read, err
}

// loadOutgoing finds the writes that the timetable leaves out. The store keeps them few.
func (r *Reconciler) loadOutgoing(ctx context.Context) {
	for ids := range slices.Chunk(r.Store.OutgoingIDs(), sweepChunk) {
		if ctx.Err() != nil {
			return
		}
		_, err := r.loadNow(ids)
		r.nudge()
		if err != nil {
			r.Log.Error("load the waiting writes", "error", err)
			r.mutex.Lock()
			r.outgoingUnloaded = true
			r.mutex.Unlock()
			r.replanSoon()
			return
		}
	}
}

// takeHandover reports whether the stored plans are those that a sweep would make now.
// It removes the last service's word for that, which would not be true of this one after a crash.
func (r *Reconciler) takeHandover() (current bool) {
	terms, _ := r.describeTerms()
	err := r.Store.Update(func(tx *storage.Tx) error {
		left, found, err := handovers.Get(tx, handoverName)
		if !found && !storage.IsUnreadable(err) {
			return err
		}
		generation, err := tx.Generation()
		now := r.Now()
		sameClocks := now.Boot != "" && now.Boot == left.At.Boot && !now.Jumped(left.At)
		current = found && sameClocks && left.Generation == generation && left.Terms == terms
		return errors.Join(err, handovers.Delete(tx, handoverName))
	})
	// A store that cannot be written must still start. Its plans are then made anew, once it can.
	return current && err == nil
}

// leaveHandover spares the next start a sweep. Without it, that start only has more to do.
func (r *Reconciler) leaveHandover() {
	terms, planned := r.describeTerms()
	var backlog bool
	err := r.Store.View(func(tx *storage.Tx) error {
		backlog = r.hasBacklog(tx)
		return nil
	})
	if err != nil || !backlog || !planned {
		return
	}
	r.mutex.Lock()
	// The loop has planned for every jump of the clock up to its last tick, and the next start notices any since.
	at := r.lastTick
	r.mutex.Unlock()
	_ = r.Store.Update(func(tx *storage.Tx) error {
		generation, err := tx.Generation()
		return errors.Join(err, handovers.Put(tx, handoverName, handover{At: at, Generation: generation, Terms: terms}))
	})
}

// describeTerms gives a hash of the terms of every usable destination, and whether all plans were made for them.
func (r *Reconciler) describeTerms() (hash string, planned bool) {
	r.mutex.Lock()
	planned = r.replanAt == 0
	names := slices.Sorted(maps.Keys(r.byName))
	for _, lane := range r.lanes {
		planned = planned && lane.plannedFor == lane.generation
	}
	r.mutex.Unlock()
	sum := sha256.New()
	for _, name := range names {
		current := r.setting(name)
		terms := current.Terms
		planned = planned && (terms.Routes == nil || current.Revision != "")
		terms.Clock, terms.Routes = queue.Reading{}, nil
		// It would be printed as its address.
		terms.ScopedBy = nil
		if terms.Usable() {
			_, _ = fmt.Fprintf(sum, "%q %q %+v\n", name, current.Revision, terms)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), planned
}
