package gateway

import (
	"context"
	"sync"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/internal/model"
	"github.com/indoubt/indoubt/storage"
)

// turnstiles lets equal requests take turns, in the order in which they came. The zero value is ready.
//
// One holds the turn while it finds or registers its write, and while its verdict is handed over and that is recorded.
// So equal callers meet in one write, and one that has had its answer and asks again at once makes a new one.
type turnstiles struct {
	mutex  sync.Mutex
	byHash map[string]*turnstile
}

type turnstile struct {
	taken   chan struct{}
	members int
}

// enter waits for the turn. Calling leave more than once does no harm.
func (t *turnstiles) enter(ctx context.Context, submission queue.Submission) (leave func(), err error) {
	name := submission.Destination + "\x00" + submission.Identity.TwinHash
	line := t.join(name)
	select {
	case line.taken <- struct{}{}:
	case <-ctx.Done():
		t.quit(name)
		return nil, ctx.Err()
	}
	return sync.OnceFunc(func() {
		<-line.taken
		t.quit(name)
	}), nil
}

func (t *turnstiles) join(name string) *turnstile {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.byHash == nil {
		t.byHash = map[string]*turnstile{}
	}
	if t.byHash[name] == nil {
		t.byHash[name] = &turnstile{taken: make(chan struct{}, 1)}
	}
	t.byHash[name].members++
	return t.byHash[name]
}

func (t *turnstiles) quit(name string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.byHash[name].members--
	if t.byHash[name].members == 0 {
		delete(t.byHash, name)
	}
}

// meet gives a keyless submission the key of the write that it repeats. A new write keeps the turn until it calls registered.
func (g *Gateway) meet(
	ctx context.Context, arrived *arrival, submission queue.Submission,
) (_ queue.Submission, registered func(), _ error) {
	if !arrived.found.Destination.Keyless {
		return submission, func() {}, nil
	}
	// One with a key waits too, or it could be held as a twin of a write whose verdict is just being handed over.
	leave, err := g.turnstiles.enter(ctx, submission)
	if err != nil {
		return submission, nil, err
	}
	if !submission.Keyless {
		leave()
		return submission, leave, nil
	}
	var repeated *queue.Intent
	err = g.Store.View(func(tx *storage.Tx) (err error) {
		repeated, err = queue.Awaiting(tx, submission, g.Now())
		return err
	})
	if err == nil && repeated == nil {
		return submission, leave, nil
	}
	leave()
	if err != nil {
		return submission, nil, err
	}
	arrived.write.Key = repeated.Key
	submission, err = g.prepare(ctx, arrived)
	return submission, leave, err
}

// handOver gives a caller its result. For a keyless write it then records that the verdict has arrived.
// The other order would let a crash in between make a new write of the caller's repeat.
func (g *Gateway) handOver(ctx context.Context, submission queue.Submission, intent *queue.Intent, result model.Forwarded, hand Hand) {
	if !intent.Keyless || intent.Delivered || !intent.State.Settled() || result.RepeatCanHelp {
		hand(result)
		return
	}
	leave, err := g.turnstiles.enter(ctx, submission)
	if err != nil {
		hand(result)
		return
	}
	defer leave()
	result.Receipt = true
	if !hand(result) {
		return
	}
	// Some publishers say with an error that a write has run, and an SDK may retry that.
	plain := result.Answer != nil && (intent.State != queue.Confirmed || result.Answer.Status < errorStatusMin)
	_, err = g.Loop.Change(intent.Destination, intent.ID, func(intent *queue.Intent, _ queue.Terms, now queue.Moment) error {
		if plain {
			intent.Deliver()
		} else {
			intent.Tell(now)
		}
		return nil
	})
	if err != nil {
		g.Log.Error("note that a caller has its verdict", "intent", intent.ID, "error", err)
	}
}

const errorStatusMin = 400
