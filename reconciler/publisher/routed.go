package publisher

import (
	"context"

	"github.com/indoubt/indoubt/queue"
)

// Routed is a normalised request with its route, which is found once, as its body is parsed once.
// Its methods are the publisher's of the same names. It is for one goroutine, and Freeze comes last.
type Routed struct {
	Request   queue.Request
	publisher *Publisher
	write     write
}

// routed is for a request that is normalised already.
func (p *Publisher) routed(given queue.Request) Routed {
	return Routed{Request: given, publisher: p, write: p.writeOf(given)}
}

// Identify says when another request is the same write, and which writes it must follow.
func (r Routed) Identify() queue.Identity {
	identity := r.write.identity(r.Request)
	identity.ScopedBy = r.publisher.destination.ScopedBy
	identity.OnceScopedBy = r.publisher.destination.OnceScopedBy
	return identity
}

// Key gives the caller's key, else the one derived from the request, else nothing.
func (r Routed) Key(callersKey string) (key string, evidenceSet bool, err error) {
	return r.write.key(callersKey)
}

// Freeze makes the bytes final.
func (r Routed) Freeze(ctx context.Context, key string) (Frozen, error) {
	carriage := r.write.route.Key
	if err := checkKey(key, carriage); err != nil {
		return Frozen{}, err
	}
	return r.freezeAs(ctx, key, wireForm(key, carriage))
}

// CopyTo gives a submission all that freezing has settled.
func (f Frozen) CopyTo(submission *queue.Submission) {
	submission.Request = f.Request
	submission.WireKey = f.WireKey
	submission.Reference = f.Reference
	submission.Summary = f.Summary
	submission.Unleased = f.Unleased
	submission.Harmless = f.Harmless
	submission.Revision = f.Revision
}
