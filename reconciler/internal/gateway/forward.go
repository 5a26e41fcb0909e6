package gateway

import (
	"context"
	"errors"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler"
	"github.com/indoubt/indoubt/reconciler/internal/core"
	"github.com/indoubt/indoubt/reconciler/internal/model"
	"github.com/indoubt/indoubt/storage"
)

const (
	// turnWaitMax is past the patience of most SDKs.
	turnWaitMax = 2 * time.Minute
	// throttleWaitMax covers a caller that heeds Retry-After and comes back a little early.
	throttleWaitMax = 2 * time.Second
	// recordingTime is how long an attempt's outcome may take to be committed.
	recordingTime = 10 * time.Second
)

// call is one request that waits at the gateway.
type call struct {
	core.Env
	Loop    Loop
	waiters *keyWaiters
	// looksNew spares a repeat the connection that only a new write needs. The commit has the last word.
	looksNew bool
	// changed is closed at the first change since intent and answer were read.
	changed <-chan struct{}
	intent  *queue.Intent
	// answer has only the start of a large body, until there is room for all answerSize bytes of it.
	answer     *queue.Answer
	answerSize int
	hasRoom    bool
	// awaited is the attempt whose answer is this caller's, and zero if none is coming.
	awaited int
	// cause means that the awaited attempt is made because this caller asked.
	cause bool
	until time.Time
}

// Hand gives a caller its result, and reports whether all of it has arrived.
type Hand = func(model.Forwarded) bool

// Forward records a write and has it sent, if that is safe, while ctx lasts. A request that only reads is passed on.
// Unless it fails, it calls hand once.
func (g *Gateway) Forward(ctx context.Context, write model.Write, hand Hand) error {
	arrived, err := g.receive(write)
	if err != nil {
		return err
	}
	if arrived.Reads {
		answer, err := fetch(ctx, arrived.found, requestOf(arrived.write))
		if err == nil {
			hand(model.Forwarded{Read: true, Answer: &answer})
		}
		return err
	}
	if err := arrived.takeKey(); err != nil {
		return err
	}
	submission, err := g.prepare(ctx, arrived)
	if err != nil {
		return err
	}
	submission, registered, err := g.meet(ctx, arrived, submission)
	if err != nil {
		return core.Gone(err)
	}
	defer registered()
	// As one of the service's tasks it keeps the store open, so a caller still gets its answer when the service stops.
	ran := g.Tasks.Run(func() { err = g.forward(ctx, submission, registered, hand) })
	if !ran {
		err = core.ErrGone
	}
	return g.refuseIfUnsent(core.Gone(err), submission)
}

// refuseIfUnsent turns a failure into a refusal where the store shows that nothing under the key has run, or is about to.
func (g *Gateway) refuseIfUnsent(failure error, write queue.Submission) error {
	if _, refused := errors.AsType[*queue.Refusal](failure); refused || failure == nil || write.Key == "" {
		return failure
	}
	var intent *queue.Intent
	err := g.Store.View(func(tx *storage.Tx) (err error) {
		intent, err = queue.Holder(tx, write)
		return err
	})
	if err != nil || intent != nil && (intent.State != queue.Queued || g.Now().Wall.Before(intent.AskedUntil)) {
		return failure
	}
	return queue.Refuse(queue.Blocked, "nothing was sent: %v", failure)
}

func (g *Gateway) forward(ctx context.Context, submission queue.Submission, registered func(), hand Hand) error {
	scope, looksNew := g.lookUp(submission)
	name := writeName{submission.Destination, submission.Key, scope}
	waiting := &call{Env: g.Env, Loop: g.Loop, looksNew: looksNew, waiters: g.callers.join(g.Env, name)}
	defer waiting.waiters.leave()
	err := waiting.await(ctx, submission, func(ctx context.Context, submission queue.Submission) error {
		defer registered()
		return waiting.ask(ctx, submission)
	})
	if err == nil && ctx.Err() == nil && waiting.mayRecall() && waiting.open(submission.Destination) {
		err = waiting.await(ctx, submission, waiting.askAnswer)
	}
	if err == nil {
		err = waiting.completeAnswer(ctx)
	}
	if err != nil {
		return err
	}
	// An intent in doubt makes twins anyway, and one that only this caller could have sent stays unsettled.
	intent := waiting.intent
	unheard := ctx.Err() != nil || !intent.State.Settled() && !intent.AwaitsCaller(g.Loop.Terms(intent.Destination))
	if unheard {
		g.Intents.LoseCaller(intent)
	}
	g.handOver(ctx, submission, intent, waiting.result(), hand)
	return nil
}

// await asks for one attempt, and returns when that has ended or will not be made.
func (c *call) await(ctx context.Context, submission queue.Submission, ask func(context.Context, queue.Submission) error) error {
	c.changed = c.waiters.next()
	err := ask(ctx, submission)
	if err == nil {
		err = c.wait(ctx, c.until, c.Tasks.Context().Done())
	}
	c.waiters.stopAsking(c)
	// The request is withdrawn even after a failure.
	withdrawErr := c.withdraw(submission)
	if withdrawErr != nil {
		return withdrawErr
	}
	if err != nil || !c.inFlight() {
		return err
	}
	c.awaited = c.intent.Attempts()
	return c.wait(ctx, c.intent.LastAttempt.SendBy.Add(recordingTime), nil)
}

// lookUp gives the scope under which a write's changes are announced, which is not the submission's if key.scoped_by has
// changed since. It also reports whether no intent stands for the write yet.
func (g *Gateway) lookUp(submission queue.Submission) (scope string, looksNew bool) {
	scope = submission.Scope()
	// The commit that follows reports whatever goes wrong here.
	_ = g.Store.View(func(tx *storage.Tx) error {
		holder, err := queue.Holder(tx, submission)
		if holder != nil {
			scope = holder.Scope
			// The holder may be one that has freed its key.
			holder, err = queue.Known(tx, submission)
		}
		looksNew = holder == nil && err == nil
		return err
	})
	return scope, looksNew
}

// ask registers the write, or asks for the intent that stands for it to be sent, in one commit.
func (c *call) ask(ctx context.Context, submission queue.Submission) (err error) {
	open := c.open(submission.Destination)
	if !open {
		c.Loop.RereadCredentials(submission.Destination)
	}
	var fresh bool
	rule := func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (*queue.Intent, error) {
		c.awaited = 0
		c.cause = false
		c.answer = nil
		c.until = now.Wall.Add(min(terms.Timeout, turnWaitMax))
		if open {
			submission.AskedUntil = c.until
		}
		intent, known, err := queue.Register(tx, submission, terms, now)
		fresh = !known
		if err != nil {
			return nil, err
		}
		c.waiters.startAsking(c, intent.ID)
		switch {
		case !known && !intent.AskedUntil.IsZero():
			c.awaited = 1
			c.cause = true
		case known && intent.State.Settled():
			err = c.readAnswer(tx, intent.ID)
		case known && intent.State == queue.Sending:
			c.awaited = intent.Attempts()
		case known && open:
			return queue.Apply(tx, intent.ID, terms, now, func(intent *queue.Intent) error {
				if intent.Doubted {
					c.until = now.Wall.Add(min(terms.ReplayAfter+terms.Timeout, turnWaitMax))
				}
				first := !now.Wall.Before(intent.AskedUntil)
				asked := intent.Ask(c.until, terms, now)
				if asked {
					c.awaited = intent.Attempts() + 1
					c.cause = first && intent.Origin == queue.Proxied
				}
				return nil
			})
		}
		return intent, err
	}
	reads := storage.Reads{Submissions: []*queue.Submission{&submission}}
	register := reconciler.Transaction{Destination: submission.Destination, Reads: reads, Rule: rule}
	// Dispatch returns only with the outcome, and equal keyless callers wait until this one is registered.
	if !open || submission.Keyless || !c.looksNew {
		c.intent, err = c.Loop.TransactOne(register)
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.Tasks.Context(), cancel)()
	c.intent, err = c.Loop.DispatchTransaction(ctx, register, func() bool { return fresh })
	return err
}

// open reports whether a write could leave soon. A destination that is down is tried afresh for each caller.
func (c *call) open(destination string) bool {
	health := c.Loop.Health(destination)
	mayTryAgain := health.Refused && health.NextTest <= throttleWaitMax
	hasCredentials := health.Condition != reconciler.NeedsCredentials || mayTryAgain
	return c.Tasks.Context().Err() == nil && health.Condition != reconciler.Paused && hasCredentials && health.Wait <= throttleWaitMax
}

// pending reports whether the awaited attempt is in flight or still to come.
func (c *call) pending() bool {
	if c.inFlight() {
		return c.intent.Attempts() == c.awaited
	}
	hasTurn := c.intent.Plan.Attempt != "" || c.intent.WaitsFor != 0
	return c.intent.Attempts() < c.awaited && !c.intent.AskedUntil.IsZero() && hasTurn
}

// wait returns when the awaited attempt has ended or will not be made, or when the caller or the time has gone.
func (c *call) wait(ctx context.Context, until time.Time, stopping <-chan struct{}) error {
	// It goes by the uptime, so that a clock which is set back holds no caller for longer.
	began := c.Now()
	end := began.Uptime + until.Sub(began.Wall)
	waiting := true
	for waiting && c.pending() {
		c.Sleep(end-c.Now().Uptime, core.Signals{Changed: c.changed, Caller: ctx.Done(), Service: stopping})
		waiting = core.Closed(c.changed) && ctx.Err() == nil && !core.Closed(stopping) && c.Now().Uptime < end
		if err := c.look(); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) look() error {
	c.changed = c.waiters.next()
	return c.Store.View(func(tx *storage.Tx) error {
		intent, err := tx.Intent(c.intent.ID)
		if err == nil {
			c.intent = intent
			err = c.readAnswer(tx, intent.ID)
		}
		return err
	})
}

// withdraw makes sure, before the caller is told anything, that nothing more is sent on its account.
func (c *call) withdraw(submission queue.Submission) error {
	if c.intent != nil && c.intent.State.Settled() && !c.lacksAnswer() {
		return nil
	}
	// The last to leave withdraws for all, even one whose own commit failed.
	rule := func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (*queue.Intent, error) {
		intent, err := c.askedFor(tx, submission)
		if err != nil || intent == nil || intent.AskedUntil.IsZero() || c.waiters.anybodyAsksFor(intent.ID) {
			return nil, err
		}
		return queue.Apply(tx, intent.ID, terms, now, func(intent *queue.Intent) error {
			intent.Withdraw()
			return nil
		})
	}
	_, err := c.Loop.Transact(c.waiters.name.destination, rule)
	if c.intent == nil {
		return err
	}
	if err == nil {
		return c.look()
	}
	// The store may come back at any moment, so the request has to lapse instead.
	c.Sleep(c.until.Sub(c.Now().Wall), core.Signals{Service: c.Tasks.Context().Done()})
	return err
}

// askedFor goes by the key only if the caller's commit has failed. After an edit of key.scoped_by it may name another account's intent.
func (c *call) askedFor(tx *storage.Tx, submission queue.Submission) (*queue.Intent, error) {
	if c.intent != nil {
		return tx.Intent(c.intent.ID)
	}
	intent, err := queue.Holder(tx, submission)
	if _, refused := errors.AsType[*queue.Refusal](err); refused {
		return tx.ByKey(submission.Destination, submission.Key)
	}
	return intent, err
}
