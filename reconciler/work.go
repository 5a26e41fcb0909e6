package reconciler

import (
	"context"
	"errors"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/publisher"
	"github.com/indoubt/indoubt/storage"
)

const (
	// anchorLife is how old a reading of the publisher's clock may be and still date the start of a lease.
	anchorLife = 10 * time.Minute
	// scanLife is how old another intent's scan may be and still serve as the check before a repeat.
	scanLife = 2 * time.Second
)

// throttles keeps each destination's Retry-After across a restart.
const throttles storage.Shelf[throttle] = "retry-after"

// throttle keeps the length too, so that a clock set back cannot stretch the wait.
type throttle struct {
	Until  time.Time     `json:"until"`
	Length time.Duration `json:"length"`
}

// work is one job on one intent. No other job runs on it meanwhile, though a person may act.
type work struct {
	*Reconciler
	destination string
	id          queue.ID
	// latest is the intent as this job last saw it.
	latest     *queue.Intent
	unrecorded *delivery
}

// delivery is the reply to a numbered attempt.
type delivery struct {
	attempt int
	reply   publisher.Reply
}

func (w *work) do(ctx context.Context, kind taskKind) error {
	if w.unrecorded != nil {
		return w.recordOutcome()
	}
	if kind == advanceTask {
		return w.advance()
	}
	w.Refresh(w.destination)
	request, err := w.load()
	if err != nil {
		return err
	}
	current := w.setting(w.destination)
	switch {
	case kind == checkTask && !w.latest.Plan.CheckAt.IsZero() && w.latest.CheckObstacle(current.Terms) == "":
		_, err := w.check(ctx, current, request, w.lastNews())
		return err
	case kind == checkTask || !w.latest.AttemptDue(current.Terms, w.Now()):
		return w.advance()
	case w.latest.Doubted:
		return w.repeat(ctx, current, request)
	}
	if current.Terms.LeaseLength() > 0 && w.needsAnchor() {
		w.readClock(ctx, current)
	}
	return w.attempt(ctx, current, request)
}

func (w *work) load() (request queue.Request, err error) {
	err = w.Store.View(func(tx *storage.Tx) (err error) {
		if w.latest, err = tx.Intent(w.id); err == nil {
			request, err = tx.Request(w.id)
		}
		return err
	})
	return request, err
}

func (w *work) commit(rule func(*storage.Tx, queue.Terms, queue.Moment) (*queue.Intent, error)) (err error) {
	w.latest, err = w.Transact(w.destination, rule)
	return err
}

func (w *work) change(change func(*queue.Intent, queue.Terms, queue.Moment)) (err error) {
	w.latest, err = w.Change(w.destination, w.id, func(intent *queue.Intent, terms queue.Terms, now queue.Moment) error {
		change(intent, terms, now)
		return nil
	})
	return err
}

func (w *work) advance() error {
	return w.change(func(intent *queue.Intent, _ queue.Terms, now queue.Moment) {
		// This is the intent's only job, so an attempt that is still open has nobody waiting for its answer.
		if intent.State == queue.Sending {
			intent.Interrupt(now)
		}
	})
}

// lastNews is the time before which a scan has nothing to tell.
func (w *work) lastNews() time.Time {
	news := []time.Time{w.latest.CreatedAt, w.latest.LastEnded.Wall}
	if w.latest.LastCheck != nil {
		news = append(news, w.latest.LastCheck.At)
	}
	return latest(news...)
}

func latest(times ...time.Time) time.Time {
	var last time.Time
	for _, each := range times {
		if each.After(last) {
			last = each
		}
	}
	return last
}

func (w *work) observe(current setting, change func(*lane, queue.Moment)) {
	now := w.Now()
	w.changeLane(current.name, func(lane *lane) {
		if lane.generation == current.generation {
			change(lane, now)
		}
	})
}

func (w *work) needsAnchor() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	heardAt := w.lane(w.destination).heardAt
	return heardAt.Wall.IsZero() || w.Now().Uptime-heardAt.Uptime > anchorLife
}

// readClock leaves it to the connection that follows to find that the publisher is down.
func (w *work) readClock(ctx context.Context, current setting) {
	askedAt := w.Now().Uptime
	signal := current.Remote.ReadClock(ctx)
	w.observe(current, func(lane *lane, now queue.Moment) {
		if signal.Unreachable == "" {
			lane.heardAt = now
		}
		lane.observe(publisher.Signal{Date: signal.Date}, askedAt, now)
	})
}

func (w *work) check(ctx context.Context, current setting, request queue.Request, notBefore time.Time) (publisher.Signal, error) {
	asked, askedAt := w.latest, w.Now().Uptime
	finding, signal := current.Remote.Check(ctx, asked, request, notBefore)
	if ctx.Err() != nil {
		return signal, ctx.Err()
	}
	w.observe(current, func(lane *lane, now queue.Moment) { lane.observe(signal, askedAt, now) })
	return signal, w.commit(func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (*queue.Intent, error) {
		intent, err := tx.Intent(w.id)
		// Finding nothing says nothing about an attempt that ended after the search began.
		if err != nil || len(finding.Records) == 0 && !intent.LastEnded.Wall.Equal(asked.LastEnded.Wall) {
			return intent, err
		}
		return queue.Checked(tx, w.id, finding, terms, now)
	})
}

// repeat looks before it sends, and learns the publisher's time as it does.
func (w *work) repeat(ctx context.Context, current setting, request queue.Request) error {
	var signal publisher.Signal
	if w.latest.CheckObstacle(current.Terms) == "" {
		var err error
		notBefore := latest(w.latest.LastEnded.Wall, w.Now().Wall.Add(-scanLife))
		if signal, err = w.check(ctx, current, request, notBefore); err != nil {
			return err
		}
	}
	if !w.latest.AttemptDue(current.Terms, w.Now()) || signal.Throttled && signal.RetryAfter > 0 {
		return nil
	}
	if signal.Date.IsZero() {
		w.readClock(ctx, current)
	}
	return w.attempt(ctx, current, request)
}

func (w *work) attempt(ctx context.Context, current setting, request queue.Request) error {
	connection, err := current.Remote.Connect(ctx)
	if err != nil {
		return w.unreached(ctx, current, err)
	}
	defer connection.Close()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	account := connection.Account()
	// The attempt is durable BEFORE a byte leaves. A crash in between costs a needless doubt,
	// where the other order would lose track of a write.
	if started, err := w.start(current, account); err != nil || !started {
		return err
	}
	return w.send(ctx, current, connection, request)
}

// send makes the attempt that has just been committed.
func (w *work) send(ctx context.Context, current setting, connection publisher.Connection, request queue.Request) error {
	sending, account := w.latest, connection.Account()
	terms := w.Terms(w.destination)
	terms.Account = account
	reply := publisher.Reply{Outcome: queue.Outcome{Meaning: queue.NotExecuted, Detail: "the lease ended before it could be sent"}}
	if asked := w.Now(); sending.StillSafe(terms, asked) {
		// Hanging up on a write only makes doubt, so stopping the service does not.
		reply = connection.Send(context.WithoutCancel(ctx), sending, request)
		w.observe(current, func(lane *lane, now queue.Moment) {
			lane.observeAttempt(reply, sending.Doubted, account, asked.Uptime, now)
		})
	}
	w.unrecorded = &delivery{attempt: sending.Attempts(), reply: reply}
	return w.recordOutcome()
}

// start tests everything again, now that the connection is open, and commits the attempt if it is still due.
func (w *work) start(current setting, account string) (started bool, err error) {
	w.Refresh(w.destination)
	err = w.change(func(intent *queue.Intent, terms queue.Terms, now queue.Moment) {
		started = false
		if !w.mayUse(current) {
			return
		}
		terms.Account = account
		intent.Advance(terms, now)
		if intent.Doubted {
			intent.RequireVouch(terms, now)
		}
		started = intent.StartAttempt(terms, now) == nil
	})
	return started && err == nil, err
}

// mayUse reports whether a connection still leads where the destination points, and may be written to.
func (w *work) mayUse(current setting) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	lane := w.lane(current.name)
	return lane.generation == current.generation && !lane.destination.Paused &&
		lane.noCredentials == "" && w.Now().Uptime >= lane.throttledUntil
}

func (w *work) unreached(ctx context.Context, current setting, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	w.observe(current, func(lane *lane, now queue.Moment) {
		if _, ok := errors.AsType[*publisher.CredentialsError](cause); ok {
			lane.pauseForCredentials(cause.Error(), "", now)
		} else {
			lane.observe(publisher.Signal{Unreachable: cause.Error()}, now.Uptime, now)
		}
	})
	return w.change(func(intent *queue.Intent, _ queue.Terms, now queue.Moment) { intent.Unreached(cause.Error(), now) })
}

// recordOutcome keeps the reply in memory until the store has taken it.
func (w *work) recordOutcome() error {
	number, reply := w.unrecorded.attempt, w.unrecorded.reply
	err := w.commit(func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (*queue.Intent, error) {
		intent, err := queue.Apply(tx, w.id, terms, now, func(intent *queue.Intent) error {
			// A commit that reported failure may have gone through all the same.
			if intent.Attempts() != number || intent.LastAttempt.EndedAt.IsZero() {
				intent.EndAttempt(number, reply.Outcome, now)
			}
			return nil
		})
		if err == nil && reply.Answer != nil {
			answer := *reply.Answer
			answer.Attempt = number
			err = tx.SaveAnswer(w.id, answer)
		}
		if err == nil && reply.Signal.Throttled && reply.Signal.RetryAfter > 0 {
			length := min(reply.Signal.RetryAfter, retryAfterMax)
			err = throttles.Put(tx, w.destination, throttle{Until: now.Wall.Add(length), Length: length})
		}
		return intent, err
	})
	if err == nil {
		w.unrecorded = nil
		w.Log.Debug("attempt", "intent", w.id, "number", number, "meaning", reply.Outcome.Meaning, "status", reply.Outcome.Status)
	}
	return err
}

// CheckNow reads back at a person's request, whatever is planned.
func (r *Reconciler) CheckNow(ctx context.Context, destination string, id queue.ID) (*queue.Intent, error) {
	r.Refresh(destination)
	asked := &work{Reconciler: r, destination: destination, id: id}
	request, err := asked.load()
	if err != nil {
		return nil, err
	}
	current := r.setting(destination)
	if obstacle := asked.latest.CheckObstacle(current.Terms); obstacle != "" {
		return nil, queue.Refuse(queue.Blocked, "intent %d cannot be checked: %s", id, obstacle)
	}
	_, err = asked.check(ctx, current, request, r.Now().Wall)
	return asked.latest, err
}

// Witness gathers what is needed to judge a lease outside an attempt of ours: it reads the publisher's
// clock, and returns the account, which is empty if the secret cannot be read.
func (r *Reconciler) Witness(ctx context.Context, destination string, repeat bool) string {
	current := r.setting(destination)
	if current.Remote == nil || current.Terms.LeaseLength() == 0 {
		return ""
	}
	if asked := (&work{Reconciler: r, destination: destination}); repeat || asked.needsAnchor() {
		asked.readClock(ctx, current)
	}
	account, _ := current.Remote.Account(ctx)
	return account
}
