package intents

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/internal/core"
	"github.com/indoubt/indoubt/reconciler/internal/identity"
	"github.com/indoubt/indoubt/reconciler/internal/model"
	"github.com/indoubt/indoubt/reconciler/internal/registry"
	"github.com/indoubt/indoubt/reconciler/publisher"
	"github.com/indoubt/indoubt/storage"
)

// Submit registers a write, which is durable when it returns, or finds the intent that stands for it.
func (w *Writer) Submit(ctx context.Context, write model.Write) (model.Intent, error) {
	return w.submit(ctx, write, queue.Submitted)
}

func (w *Writer) submit(ctx context.Context, write model.Write, origin queue.Origin) (model.Intent, error) {
	submission, err := w.Prepare(ctx, write, origin)
	known := w.knownDespite(ctx, err, write)
	if known != nil {
		shown := model.Present(known)
		shown.Replay = true
		return shown, nil
	}
	if err != nil {
		return model.Intent{}, err
	}
	intent, replay, err := w.register(submission)
	shown, err := core.Presented(intent, err)
	shown.Replay = replay
	return shown, err
}

// knownDespite finds the intent for a write that is refused now but was taken before, as when its destination's file
// has broken since. Its caller would read the refusal as "it did not run".
func (w *Writer) knownDespite(ctx context.Context, refusal error, write model.Write) (known *queue.Intent) {
	if refusal == nil || write.Key == "" {
		return nil
	}
	found := w.Registry.Get(write.Destination)
	if found != nil && found.Err == nil {
		return nil
	}
	err := w.Store.View(func(tx *storage.Tx) (err error) {
		known, err = holderByHeaders(tx, write)
		return err
	})
	if err != nil || known == nil || !identity.Sees(ctx, known.Sender) || known.GivenSHA256 != queue.HashBody(write.Body) ||
		!strings.HasSuffix("/"+write.Path, known.Path) || write.Method != "" && !strings.EqualFold(write.Method, known.Method) {
		return nil
	}
	if known.FreesKey() {
		// With a sound file this would be a new write, so the old one does not stand for it.
		return nil
	}
	return known
}

// holderByHeaders finds a key's intent where no file says which headers choose an account.
func holderByHeaders(tx *storage.Tx, write model.Write) (*queue.Intent, error) {
	return queue.Holder(tx, queue.Submission{Destination: write.Destination, Key: write.Key, Request: queue.Request{Headers: write.Headers}})
}

// Prepare checks a write and freezes its bytes. It registers nothing.
func (w *Writer) Prepare(ctx context.Context, write model.Write, origin queue.Origin) (queue.Submission, error) {
	found, err := w.Registry.Usable(write.Destination)
	if err != nil {
		return queue.Submission{}, err
	}
	return w.prepareFor(ctx, found, write, origin)
}

func (w *Writer) prepareFor(ctx context.Context, found *registry.Loaded, write model.Write, origin queue.Origin) (queue.Submission, error) {
	submission := queue.Submission{Destination: write.Destination, Origin: origin, Actor: w.Actor(ctx, ""), NotAfter: write.NotAfter.UTC()}
	submission.Sender = identity.NameOr(ctx, "")
	_, submission.Confined = identity.Confined(ctx)
	if err := write.Validate(); err != nil {
		return submission, err
	}
	routed, err := found.Publisher.Route(queue.Request{Method: write.Method, Path: write.Path, Headers: write.Headers, Body: write.Body})
	if err != nil {
		return submission, core.Invalid(err)
	}
	given := routed.Request
	submission.Method = given.Method
	submission.Path = given.Path
	submission.GivenSHA256 = queue.HashBody(given.Body)
	submission.Request.Headers = given.Headers
	submission.Identity = routed.Identify()
	submission.Orphaned = w.Registry.IsOrphaned
	submission.Key, submission.EvidenceSet, err = routed.Key(write.Key)
	if err != nil {
		return submission, core.Invalid(err)
	}
	var frozen publisher.Frozen
	switch {
	case submission.Key == "" && origin == queue.Begun:
		frozen, err = w.generateKey(found, given, &submission)
	case submission.Key == "":
		err = queue.Refuse(queue.Invalid, "a write needs a key, since after a crash that is all you have; "+
			"give one that names the act, such as --key refund-1182")
	case origin == queue.Begun:
		frozen, err = found.Publisher.Adopt(given, submission.Key)
	default:
		frozen, err = routed.Freeze(ctx, submission.Key)
	}
	if _, unsigned := errors.AsType[*publisher.CredentialsError](err); unsigned {
		// A write that was signed earlier is still there to be found.
		known, lookUpErr := w.isKnown(submission)
		if known || lookUpErr != nil {
			return submission, lookUpErr
		}
		// A gateway caller would read a refusal as its own fault.
		if origin != queue.Proxied {
			err = core.Invalid(err)
		}
	}
	frozen.CopyTo(&submission)
	if bytes.Equal(frozen.Request.Body, given.Body) {
		submission.BodySHA256 = submission.GivenSHA256
	}
	return submission, err
}

func (w *Writer) isKnown(submission queue.Submission) (bool, error) {
	var known *queue.Intent
	err := w.Store.View(func(tx *storage.Tx) (err error) {
		known, err = queue.Known(tx, submission)
		return err
	})
	// An evidence set's key could be freed before it is registered, and the write would then have no bytes.
	return err == nil && known != nil && !known.EvidenceSet, err
}

// generateKey makes the key <id>-<random>, using up the id only once the rest of the write is known to be sound.
func (w *Writer) generateKey(found *registry.Loaded, given queue.Request, submission *queue.Submission) (publisher.Frozen, error) {
	random := strings.ToLower(rand.Text())
	if _, err := found.Publisher.Adopt(given, "0-"+random); err != nil {
		return publisher.Frozen{}, err
	}
	err := w.Store.Update(func(tx *storage.Tx) (err error) {
		submission.ID, err = tx.NextID()
		return err
	})
	if err != nil {
		return publisher.Frozen{}, core.Gone(err)
	}
	submission.Key = submission.ID.String() + "-" + random
	return found.Publisher.Adopt(given, submission.Key)
}

// register commits a prepared write, or finds the intent that stands for it.
func (w *Writer) register(submission queue.Submission) (intent *queue.Intent, known bool, err error) {
	alone := newMember(submission)
	intent, err = w.Loop.TransactOne(alone.transaction())
	if err == nil && intent.State == queue.Queued {
		w.Loop.Hasten(intent.Destination)
	}
	return intent, alone.known, core.Gone(err)
}
