package storage

import (
	"fmt"
	"slices"

	"github.com/indoubt/indoubt/queue"
)

// batchMax bounds how long the first writer in a batch waits for the last.
const batchMax = 1024

// Change is one committed save. Before is nil for a new intent. Subscribers must not alter either.
type Change struct{ Before, After *queue.Intent }

type write struct {
	change func(*Tx) error
	err    error
	done   chan struct{}
}

// Update runs change in a transaction that it may share with others, and returns nil only once that is durable.
// If change fails, nothing that it wrote is kept. It may be run more than once, so it must have no other effect.
func (s *Store) Update(change func(*Tx) error) error {
	pending := &write{change: change, done: make(chan struct{})}
	select {
	case s.writes <- pending:
		<-pending.done
		return pending.err
	case <-s.closing:
		return ErrClosed
	}
}

// Subscribe has each called after every commit, in order and before its writers return. It must not block or write.
func (s *Store) Subscribe(each func([]Change)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.subscribers = append(slices.Clone(s.subscribers), each)
}

// Trouble is why the latest commit failed, or nil if it did not.
func (s *Store) Trouble() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.trouble
}

// commitLoop is the single writer. It commits whatever is waiting and never waits for more,
// so one caller pays for one sync and many callers share one.
func (s *Store) commitLoop() {
	defer close(s.closed)
	for {
		var batch []*write
		select {
		case first := <-s.writes:
			batch = append(batch, first)
		case <-s.closing:
			return
		}
		for waiting := true; waiting && len(batch) < batchMax; {
			select {
			case next := <-s.writes:
				batch = append(batch, next)
			default:
				waiting = false
			}
		}
		s.commit(batch)
		for _, each := range batch {
			close(each.done)
		}
	}
}

func (s *Store) commit(batch []*write) {
	for len(batch) > 0 {
		spoiler, err := s.tryCommit(batch)
		if err != nil {
			err = fmt.Errorf("the store cannot be written: %w", err)
			s.publish(nil, err)
			for _, each := range batch {
				each.err = err
			}
		}
		if spoiler == nil {
			return
		}
		batch = slices.DeleteFunc(slices.Clone(batch), func(each *write) bool { return each == spoiler })
	}
}

// tryCommit returns the write, if any, that failed halfway and so spoiled the transaction for the others.
func (s *Store) tryCommit(batch []*write) (spoiler *write, err error) {
	bolt, err := s.db.Begin(true)
	if err != nil {
		return nil, err
	}
	defer func() { _ = bolt.Rollback() }()
	tx := &Tx{bolt: bolt}
	for _, each := range batch {
		before := tx.writes
		if each.err = each.change(tx); each.err != nil && tx.writes != before {
			return each, nil
		}
	}
	if tx.writes == 0 {
		// Even an empty commit costs two syncs.
		return nil, nil
	}
	if err := tx.flushCounts(); err != nil {
		return nil, err
	}
	id := bolt.ID()
	if s.options.AroundCommit == nil {
		err = bolt.Commit()
	} else {
		err = s.options.AroundCommit(bolt.Commit)
	}
	_ = bolt.Rollback()
	// A commit that reports failure may have gone through, and subscribers follow what readers see.
	_ = s.View(func(now *Tx) error {
		if now.bolt.ID() == id {
			s.publish(tx.changes, err)
		}
		return nil
	})
	return nil, err
}

func (s *Store) publish(changes []Change, trouble error) {
	s.mutex.Lock()
	s.trouble = trouble
	subscribers := s.subscribers
	s.mutex.Unlock()
	for _, each := range subscribers {
		each(changes)
	}
}
