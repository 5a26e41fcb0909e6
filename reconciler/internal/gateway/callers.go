package gateway

import (
	"cmp"
	"sync"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/internal/core"
	"github.com/indoubt/indoubt/storage"
)

// writeName is a key at a destination, in the scope of one account.
type writeName struct{ destination, key, scope string }

// attemptName is one attempt of one intent.
type attemptName struct {
	id     queue.ID
	number int
}

// callers knows who is waiting at the gateway. The zero value is ready.
type callers struct {
	subscribe sync.Once
	// since is when the first caller came to this service.
	since time.Time
	// mutex guards every keyWaiters too.
	mutex sync.Mutex
	byKey map[writeName]*keyWaiters
}

// keyWaiters is the callers that wait under one key.
type keyWaiters struct {
	*callers
	name    writeName
	members int
	// asking gives the intent of each member that still wants its write to be sent.
	// After an edit of key.scoped_by, one name can stand for an intent at each of two accounts.
	asking  map[*call]queue.ID
	changed chan struct{}
	// claimed is the latest attempt whose answer a member was given as the original.
	claimed attemptName
}

// join comes before a caller's first commit, so that it misses no change.
func (c *callers) join(env core.Env, name writeName) *keyWaiters {
	c.subscribe.Do(func() {
		c.byKey = map[writeName]*keyWaiters{}
		c.since = env.Now().Wall
		env.Store.Subscribe(c.follow)
	})
	c.mutex.Lock()
	defer c.mutex.Unlock()
	joined := c.byKey[name]
	if joined == nil {
		joined = &keyWaiters{callers: c, name: name, asking: map[*call]queue.ID{}, changed: make(chan struct{})}
		c.byKey[name] = joined
	}
	joined.members++
	return joined
}

func (c *callers) follow(changes []storage.Change) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, change := range changes {
		// Callers wait under the name that the destination had, even if this change renames it.
		known := cmp.Or(change.Before, change.After)
		// Nobody has anything to do while an attempt is in flight.
		waiting := c.byKey[writeName{known.Destination, known.Key, known.Scope}]
		if waiting != nil && change.After.State != queue.Sending {
			close(waiting.changed)
			waiting.changed = make(chan struct{})
		}
	}
}

// next is closed at the first change after this call.
func (w *keyWaiters) next() <-chan struct{} {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.changed
}

// startAsking is called within the commit that asks, so that no later one withdraws what this member asks for.
func (w *keyWaiters) startAsking(member *call, id queue.ID) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.asking[member] = id
}

func (w *keyWaiters) stopAsking(member *call) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	delete(w.asking, member)
}

func (w *keyWaiters) anybodyAsksFor(id queue.ID) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, asked := range w.asking {
		if asked == id {
			return true
		}
	}
	return false
}

// claim succeeds once for each attempt.
func (w *keyWaiters) claim(attempt attemptName) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	first := w.claimed != attempt
	w.claimed = attempt
	return first
}

func (w *keyWaiters) leave() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.members--
	if w.members == 0 {
		delete(w.byKey, w.name)
	}
}
