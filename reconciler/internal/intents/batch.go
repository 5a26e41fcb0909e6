package intents

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler"
	"github.com/indoubt/indoubt/reconciler/internal/core"
	"github.com/indoubt/indoubt/reconciler/internal/model"
	"github.com/indoubt/indoubt/reconciler/internal/registry"
	"github.com/indoubt/indoubt/storage"
)

// member is one write on its way, in a batch or alone. It has ended once it has an intent or an error.
type member struct {
	submission queue.Submission
	body       storage.Body
	intent     *queue.Intent
	known      bool
	err        error
}

// newMember does as much as can be done before the commit, for which every writer waits.
func newMember(submission queue.Submission) member {
	return member{submission: submission, body: storage.NewBody(submission.Request.Body)}
}

// SubmitBatch is Submit for each write in turn. They share a commit, and one that is refused holds up no other.
func (w *Writer) SubmitBatch(ctx context.Context, batch model.Batch) (model.BatchResult, error) {
	if err := batch.Validate(); err != nil {
		return model.BatchResult{}, err
	}
	members := w.prepareAll(ctx, batch.Writes)
	w.registerAll(members)
	results := make([]model.WriteResult, len(members))
	for n, each := range members {
		if each.err == nil {
			results[n].Intent = each.registered()
			continue
		}
		refusal, refused := errors.AsType[*queue.Refusal](each.err)
		if !refused {
			// Unlike a refusal, this does not say that nothing has changed.
			return model.BatchResult{}, core.Gone(each.err)
		}
		results[n].Error = refusal
	}
	return model.BatchResult{Results: results}, nil
}

// prepareAll shares the writes among the processors, since parsing and hashing their bodies takes as long as the commit.
func (w *Writer) prepareAll(ctx context.Context, writes []model.Write) []member {
	members := make([]member, len(writes))
	shares := min(runtime.GOMAXPROCS(0), len(writes))
	destinations := w.destinationsOf(writes)
	var preparing sync.WaitGroup
	for share := range shares {
		preparing.Go(func() {
			for n := share; n < len(writes); n += shares {
				members[n] = w.prepareMember(ctx, destinations[writes[n].Destination], writes[n])
			}
		})
	}
	preparing.Wait()
	return members
}

// lookedUp is a destination, or why it cannot be used.
type lookedUp struct {
	found *registry.Loaded
	err   error
}

// destinationsOf tests each destination's files once for the whole batch.
func (w *Writer) destinationsOf(writes []model.Write) map[string]lookedUp {
	destinations := map[string]lookedUp{}
	for _, write := range writes {
		if _, seen := destinations[write.Destination]; !seen {
			found, err := w.Registry.Usable(write.Destination)
			destinations[write.Destination] = lookedUp{found, err}
		}
	}
	return destinations
}

func (w *Writer) prepareMember(ctx context.Context, destination lookedUp, write model.Write) member {
	var submission queue.Submission
	err := destination.err
	if err == nil {
		submission, err = w.prepareFor(ctx, destination.found, write, queue.Submitted)
	}
	known := w.knownDespite(ctx, err, write)
	if known != nil {
		return member{intent: known, known: true}
	}
	if err != nil {
		return member{err: err}
	}
	return newMember(submission)
}

func (w *Writer) registerAll(members []member) {
	var waiting []*member
	var transactions []reconciler.Transaction
	for n := range members {
		each := &members[n]
		if each.intent == nil && each.err == nil {
			waiting = append(waiting, each)
			transactions = append(transactions, each.transaction())
		}
	}
	queued := map[string]bool{}
	for n, result := range w.Loop.TransactAll(transactions) {
		waiting[n].intent = result.Intent
		waiting[n].err = result.Err
		if result.Err == nil && result.Intent.State == queue.Queued {
			queued[result.Intent.Destination] = true
		}
	}
	for destination := range queued {
		w.Loop.Hasten(destination)
	}
}

func (m *member) registered() *model.Registered {
	intent := m.intent
	return &model.Registered{
		ID: intent.ID, Version: intent.Version, Key: model.Text(intent.Key), State: intent.State, Held: intent.Held, Replay: m.known,
	}
}

func (m *member) transaction() reconciler.Transaction {
	return reconciler.Transaction{
		Destination: m.submission.Destination,
		Reads:       storage.Reads{Submissions: []*queue.Submission{&m.submission}},
		Rule: func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (intent *queue.Intent, err error) {
			tx.Expect(m.body)
			intent, m.known, err = queue.Register(tx, m.submission, terms, now)
			return intent, err
		},
	}
}
