package reconciler

import (
	"context"
	"slices"
	"time"

	"github.com/indoubt/indoubt/queue"
)

const (
	// advancesMax is enough to fill a commit when many deadlines fall together.
	advancesMax = 256
	// napMax bounds a sleep, because Go's timers stand still in suspend and know nothing of a clock that is set.
	napMax = 5 * time.Second
	// A job that failed, or came to nothing, is not run again at once.
	restAfterFailure = time.Second
	restAfterNothing = 50 * time.Millisecond
	restWhenCrowded  = 250 * time.Millisecond
	// bodiesMax is for the large bodies that jobs have loaded. Callers have a budget of their own, since they wait for jobs.
	bodiesMax = 96 << 20
)

// Run works until ctx ends, and then until the attempts in flight have their outcomes.
// With nothing planned it sleeps, and touches neither the store nor a timer.
func (r *Reconciler) Run(ctx context.Context) {
	workers := crew{idle: make(chan job)}
	defer workers.dismiss()
	alarm := time.NewTimer(napMax)
	defer alarm.Stop()
	for ctx.Err() == nil {
		jobs, wait := r.take()
		for _, each := range jobs {
			workers.give(ctx, each)
		}
		if alarm.Stop(); wait != forever {
			alarm.Reset(min(wait, napMax))
		}
		select {
		case <-ctx.Done():
		case <-r.wake:
		case <-alarm.C:
		}
	}
}

// RunDue is Run for a virtual clock: it does what is due, one job after another, on the caller's goroutine.
// It returns the wait until more is due, and false if nothing ever will be.
func (r *Reconciler) RunDue(ctx context.Context) (time.Duration, bool) {
	for {
		jobs, wait := r.take()
		if len(jobs) == 0 || ctx.Err() != nil {
			return wait, wait != forever
		}
		for _, each := range jobs {
			each(ctx)
		}
	}
}

// take claims the work that may start now, and gives the wait until more may.
func (r *Reconciler) take() ([]job, time.Duration) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now := r.Now()
	var jobs []job
	if r.outgoingUnloaded && r.replanAt <= now.Uptime {
		r.outgoingUnloaded = false
		jobs = append(jobs, r.loadOutgoing)
	}
	if now.Jumped(r.lastTick) {
		jobs = append(jobs, r.afterClockJump)
	}
	r.lastTick = now
	wait := forever
	if r.replanAt > now.Uptime {
		wait = r.replanAt - now.Uptime
	} else if r.replanAt != 0 {
		r.replanAt, jobs = 0, append(jobs, r.replan)
	}
	for _, lane := range r.lanes {
		load, loadWait := r.takeParked(lane, now.Wall)
		if load != nil {
			jobs = append(jobs, load)
		}
		wait = min(wait, loadWait, lane.agenda.ripen(now.Wall))
		for _, kind := range lane.lines() {
			taken, hindrance := r.takeLine(lane, kind, now)
			jobs, wait = append(jobs, taken...), min(wait, hindrance)
		}
		if lane.noCredentials == "" || lane.rereading || !lane.rereadWanted && !lane.agenda.hasDueAttempt() {
			continue
		}
		if now.Uptime < lane.rereadAt {
			wait = min(wait, lane.rereadAt-now.Uptime)
			continue
		}
		lane.rereading, lane.rereadWanted = true, false
		jobs = append(jobs, func(ctx context.Context) { r.rereadCredentials(ctx, lane.name) })
	}
	return jobs, wait
}

// lines gives the order in which a lane's lines are served. While attempts go one at a time their lines take turns,
// so that a repeat which always fails starves no new write, nor a backlog a repeat.
func (l *lane) lines() [taskKinds]taskKind {
	start := 0
	if l.takesTurns() {
		start = l.turn
	}
	lines := [taskKinds]taskKind{0: advanceTask, taskKinds - 1: checkTask}
	for n := range attemptKinds {
		lines[1+n] = attemptKinds[(start+n)%len(attemptKinds)]
	}
	return lines
}

// takeLine claims what may start from one line, and gives the wait for the rest.
func (r *Reconciler) takeLine(lane *lane, kind taskKind, now queue.Moment) ([]job, time.Duration) {
	var jobs []job
	for lane.agenda.due[kind].Len() > 0 {
		hindrance := lane.hindrance(kind, now)
		switch {
		case hindrance == 0:
			jobs = append(jobs, r.claim(lane, kind))
		case lane.turnsAway(kind, hindrance):
			turnAway := func(_ context.Context, work *work) error { return work.turnAway() }
			jobs = append(jobs, r.jobOn(lane, lane.agenda.due[kind][0].entry, advanceTask, turnAway))
		default:
			return jobs, hindrance
		}
	}
	return jobs, forever
}

func (r *Reconciler) claim(lane *lane, kind taskKind) job {
	claimed := lane.agenda.due[kind][0].entry
	if kind == repeatTask {
		if lane.suspect() || lane.takesTurns() {
			claimed = lane.agenda.turns[0].entry
		}
		claimed.tries++
	}
	place := slices.Index(attemptKinds[:], kind)
	if place >= 0 && lane.takesTurns() {
		lane.turn = place + 1
	}
	return r.jobOn(lane, claimed, kind, func(ctx context.Context, work *work) error { return work.do(ctx, kind) })
}

// jobOn keeps an entry busy until the job that it returns has run. It needs the mutex.
func (r *Reconciler) jobOn(lane *lane, claimed *entry, kind taskKind, do func(context.Context, *work) error) job {
	claimed.busy = true
	lane.agenda.schedule(claimed)
	lane.running[kind]++
	stamp, work := claimed.stamp, &work{Reconciler: r, destination: lane.name, id: claimed.id, unrecorded: claimed.unrecorded}
	// A job that is done with the network counts as one that needs none, so the next need not wait for its commit.
	work.leaveWire = func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if lane.running[advanceTask] < advancesMax {
			lane.running[kind]--
			kind = advanceTask
			lane.running[kind]++
			r.nudgeIfPlanned()
		}
	}
	return func(ctx context.Context) {
		err := do(ctx, work)
		if err != nil && ctx.Err() == nil {
			r.Log.Error("reconcile", "intent", claimed.id, "error", err)
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if claimed.stamp == stamp {
			// A commit that reported failure may have gone through, so the store's word replaces ours.
			if work.latest != nil {
				lane.agenda.track(work.latest)
			}
			claimed.restUntil = r.Now().Wall.Add(restAfterNothing)
		}
		if work.crowdedOut {
			claimed.restUntil = r.Now().Wall.Add(restWhenCrowded)
		}
		if err != nil {
			claimed.restUntil = r.Now().Wall.Add(restAfterFailure)
		}
		claimed.busy, claimed.unrecorded = false, work.unrecorded
		lane.running[kind]--
		lane.agenda.schedule(claimed)
		r.nudgeIfPlanned()
	}
}

// rereadCredentials ends a pause once the secret can be read and is not the one that was refused.
func (r *Reconciler) rereadCredentials(ctx context.Context, name string) {
	var account string
	if current := r.setting(name); current.Remote != nil {
		account, _ = current.Remote.Account(ctx)
	}
	r.changeLane(name, func(lane *lane) {
		lane.rereading, lane.rereadAt = false, r.Now().Uptime+credentialsGap
		if account != "" && account != lane.refusedAccount {
			lane.resume()
		}
	})
}

// afterClockJump plans everything anew, because plans are kept by the wall clock.
func (r *Reconciler) afterClockJump(ctx context.Context) {
	r.Log.Warn("the wall clock was set")
	r.mutex.Lock()
	for _, lane := range r.lanes {
		for _, each := range lane.agenda.entries {
			if !each.restUntil.IsZero() {
				each.restUntil = time.Time{}
				lane.agenda.schedule(each)
			}
		}
	}
	r.mutex.Unlock()
	r.replan(ctx)
}

func (r *Reconciler) replan(ctx context.Context) {
	err := r.sweep(ctx, func(*queue.Intent) bool { return true })
	if err != nil && ctx.Err() == nil {
		r.Log.Error("plan anew", "error", err)
	}
}
