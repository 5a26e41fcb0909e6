// Package storage keeps intents, their bytes and their history in a backend, which by default is one bbolt file.
package storage

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage/internal/backend"
)

var (
	// ErrLocked means that another process has the store open.
	ErrLocked = backend.ErrLocked
	// ErrClosed means that the store has been closed.
	ErrClosed = backend.ErrClosed
)

const (
	// appendFill packs the pages of buckets that take new keys only at their end.
	appendFill = 1
	// historyFill leaves some room in those that are added to near their end.
	historyFill = 0.95
)

var (
	metaBucket     = backend.Table{Name: "meta"}
	intentsBucket  = backend.Table{Name: "intents", Fill: appendFill}              // id: the record that changes
	requestsBucket = backend.Table{Name: "requests", Fill: appendFill}             // id: the bytes that never do
	answersBucket  = backend.Table{Name: "answers", Fill: appendFill, Cold: true}  // id: the latest answer
	historyBucket  = backend.Table{Name: "history", Fill: historyFill, Cold: true} // id, version: an event
	shelvesBucket  = backend.Table{Name: "shelves"}                                // shelf, name: a document

	// recordBuckets hold what nothing else can give back. Each of their values has a checksum.
	recordBuckets = []backend.Table{intentsBucket, requestsBucket, answersBucket, historyBucket, shelvesBucket}
)

// Options is for tests and simulations, apart from Now and Admit. NoSync, SkipVerify, MaxSize and AroundCommit apply to a file.
type Options struct {
	// Now dates what the store records by itself. It defaults to the wall clock.
	Now func() queue.Moment
	// Admit, if set, is asked inside the commit whether a destination may have a new intent. Its error undoes the write.
	Admit func(destination string) error
	// NoSync gives up durability against a power cut.
	NoSync bool
	// SkipVerify opens a small store without reading all of it first.
	SkipVerify bool
	// MaxSize makes a commit fail that would grow the file past so many bytes.
	MaxSize int
	// OutgoingMax is how many writes may be on their way before further ones are kept as a backlog. Zero is 50,000.
	OutgoingMax int
	// AroundCommit stands between the writer and each commit. It may fail before it calls commit, or after.
	AroundCommit func(commit func() error) error
}

func (o Options) now() queue.Moment {
	if o.Now == nil {
		return queue.Moment{Wall: time.Now().Round(0)}
	}
	return o.Now()
}

// Store is the open store. It is safe for concurrent use.
type Store struct {
	backend  backend.Backend
	options  Options
	salt     []byte
	outgoing outgoing

	// writing makes its holder the backend's one writer, and guards what follows.
	writing sync.Mutex
	halted  error
	// verifiedAt is for a backend that does not keep it.
	verifiedAt time.Time
	// lostProofs counts the changes, and the commits undone, that may have taken a record from the intent that it proved.
	lostProofs uint64
	// claimed is how far the search index is about to reach. A change to an intent within it makes that intent late.
	claimed reach

	// indexing lets one batch be indexed at a time.
	indexing sync.Mutex
	// filling keeps two readers from filling in the event log at once.
	filling sync.Mutex

	errands chan errand
	closing chan struct{}
	closed  chan struct{}
	once    sync.Once

	mutex       sync.Mutex
	subscribers []func([]Change)
	trouble     error
	damage      string
}

func newStore(over backend.Backend, options Options) *Store {
	return &Store{
		backend: over, options: options, verifiedAt: time.Unix(0, 0),
		outgoing: outgoing{limit: cmp.Or(options.OutgoingMax, outgoingDefault)},
		errands:  make(chan errand), closing: make(chan struct{}), closed: make(chan struct{}),
	}
}

// Salt is random, and fixed for the life of the store.
func (s *Store) Salt() []byte { return s.salt }

// View reads from one snapshot. It must not be held across a wait, since it keeps pages from being reused.
// If the backend fails a read, View returns that error, whatever read made of it.
func (s *Store) View(read func(*Tx) error) error {
	err := view(s.backend, func(tx *Tx) error {
		tx.outgoing = &s.outgoing
		defer func() { s.noteDamage(tx.damage) }()
		return read(tx)
	})
	return s.explainRead(err)
}

// explainRead notes damage, and says why a backend is closed that the Store has not closed.
func (s *Store) explainRead(err error) error {
	s.noteDamage(err)
	if !errors.Is(err, ErrClosed) || s.isClosing() {
		return err
	}
	return cmp.Or(s.Trouble(), err)
}

// view reads from a backend, whether or not a Store has it open.
func view(from backend.Backend, read func(*Tx) error) error {
	txn, err := from.Begin(false)
	if err != nil {
		return err
	}
	defer txn.Rollback()
	tx := newTx(txn, false)
	return guard(from, func() error { return tx.run(read) })
}

// update commits to a backend that no writer's loop is running for.
func update(to backend.Backend, change func(*Tx) error) error {
	txn, err := to.Begin(true)
	if err != nil {
		return err
	}
	defer txn.Rollback()
	tx := newTx(txn, true)
	return guard(to, func() error {
		if err := tx.run(change); err != nil {
			return err
		}
		if err := tx.finish(); err != nil {
			return err
		}
		return txn.Commit()
	})
}

func (s *Store) isClosing() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}

// untilClosed ends a long job when the store is closed.
func (s *Store) untilClosed(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-s.closing:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// Close waits for the commit that is under way.
func (s *Store) Close() (err error) {
	s.once.Do(func() {
		close(s.closing)
		<-s.closed
		s.writing.Lock()
		defer s.writing.Unlock()
		err = s.backend.Close()
	})
	return err
}
