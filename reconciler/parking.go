package reconciler

import (
	"context"
	"time"

	"github.com/indoubt/indoubt/queue"
)

const (
	// parkAfter is how many entries an agenda holds before it leaves some intents in the store.
	parkAfter = 10_000
	// parkedGap is the least time between two sweeps for them, and so how late one can be flagged overdue.
	parkedGap = time.Minute
)

// parking stands for the intents in review that have nothing ahead but a deadline, and no entry.
// It keeps a large import from filling the memory.
type parking struct {
	intents int
	// due is no later than their first deadline, and zero if there is none.
	due, sweptAt time.Time
	sweeping     bool
}

func (a *agenda) canPark(intent *queue.Intent) bool {
	plan := intent.Plan
	return a.entries[intent.ID] == nil && intent.State == queue.Review && plan.Attempt == "" && plan.CheckAt.IsZero() && !plan.Deadline.IsZero()
}

func (p *parking) wakeBy(when time.Time) {
	if p.due.IsZero() || when.Before(p.due) {
		p.due = when
	}
}

// takeParked gives the job that advances a lane's parked intents, or the wait until there is one. It needs the mutex.
func (r *Reconciler) takeParked(lane *lane, now time.Time) (job, time.Duration) {
	parked := &lane.agenda.parked
	if parked.due.IsZero() || parked.sweeping {
		return nil, forever
	}
	if wait := max(parked.due.Sub(now), parked.sweptAt.Add(parkedGap).Sub(now)); wait > 0 && !now.Before(parked.sweptAt) {
		return nil, wait
	}
	parked.due, parked.sweeping = time.Time{}, true
	return func(context.Context) {
		err := r.sweep(func(intent *queue.Intent) bool {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			mine := intent.Destination == lane.name && lane.agenda.canPark(intent)
			if mine && intent.Plan.Deadline.After(now) {
				parked.wakeBy(intent.Plan.Deadline)
			}
			return mine
		}, nil)
		if err != nil {
			r.Log.Error("advance the parked intents", "destination", lane.name, "error", err)
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if parked.sweptAt, parked.sweeping = r.Now().Wall, false; err != nil {
			parked.wakeBy(now)
		}
		r.nudge()
	}, forever
}
