package storage

import (
	"errors"
	"slices"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage/internal/backend"
	"github.com/indoubt/indoubt/storage/internal/bolt"
)

// Change is one committed save. Before is nil for a new intent. Subscribers must not alter either.
type Change struct{ Before, After *queue.Intent }

type write struct {
	change func(*Tx) error
	reads  Reads
	err    error
}

// errand is the writes of one caller, who waits for done.
type errand struct {
	writes []*write
	done   chan struct{}
}

// Update is one change among those that UpdateAll is given.
type Update struct {
	Reads  Reads
	Change func(*Tx) error
}

// Update runs change in a transaction that it may share with others, and returns nil only once that is durable.
// If the commit fails, it may have gone through all the same; subscribers are told if it did.
// If the backend cannot tell which, the Store takes no more writes, and has to be opened anew.
// If change fails, nothing that it wrote is kept. It may be run more than once, so it must have no other effect.
func (s *Store) Update(change func(*Tx) error) error { return s.UpdateReading(Reads{}, change) }

// UpdateReading is Update for a change that can name its reads ahead.
// A backend that is a round trip away then reads them at once for all the writes that share the commit.
func (s *Store) UpdateReading(reads Reads, change func(*Tx) error) error {
	pending := &write{change: change, reads: reads}
	s.await([]*write{pending})
	return pending.err
}

// UpdateAll is UpdateReading for each in turn, in one commit. It gives the error of each, and one that fails undoes no other.
func (s *Store) UpdateAll(updates []Update) []error {
	writes := make([]*write, len(updates))
	for n, each := range updates {
		writes[n] = &write{change: each.Change, reads: each.Reads}
	}
	if len(writes) > 0 {
		s.await(writes)
	}
	errs := make([]error, len(writes))
	for n, each := range writes {
		errs[n] = each.err
	}
	return errs
}

// await returns once each write is durable or has its error.
func (s *Store) await(writes []*write) {
	done := make(chan struct{})
	select {
	case s.errands <- errand{writes: writes, done: done}:
		<-done
	case <-s.closing:
		for _, each := range writes {
			each.err = ErrClosed
		}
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

// commitLoop is the single writer. One caller pays for one sync, and many callers share one.
// It waits for more writes only after a commit that was shared, and only while the processors are busy.
func (s *Store) commitLoop() {
	defer close(s.closed)
	crowded := false
	for {
		select {
		case first := <-s.errands:
			shared := &group{lingers: crowded}
			shared.add(first)
			s.commit(shared)
			for _, done := range shared.callers {
				close(done)
			}
			crowded = len(shared.callers) > 1
		case <-s.closing:
			return
		}
	}
}

func (s *Store) commit(shared *group) {
	s.writing.Lock()
	defer s.writing.Unlock()
	for len(shared.writes) > 0 {
		failed, changes, err := s.tryCommit(shared)
		if failed != nil || err != nil {
			s.lostProofs++
		}
		if errors.Is(err, backend.ErrKeyTaken) && !shared.clashed {
			shared.clashed = true
			continue
		}
		if err != nil {
			s.noteDamage(err)
			err = bolt.Unwritable(err)
			s.publish(changes, err)
			for _, each := range shared.writes {
				each.err = err
			}
		}
		if failed == nil {
			return
		}
		shared.writes = slices.DeleteFunc(shared.writes, func(each *write) bool { return each == failed })
		shared.failed++
	}
}

// tryCommit returns the write, if any, that failed halfway, so that the others must start again without it.
// With an error it returns the changes that went through in spite of it.
func (s *Store) tryCommit(shared *group) (failed *write, applied []Change, err error) {
	tx, err := s.beginWrite()
	if err != nil {
		return nil, nil, err
	}
	defer tx.txn.Rollback()
	if !shared.clashed {
		tx.inserter, _ = tx.txn.(backend.Inserter)
	}
	failed, err = s.applyAll(tx, shared)
	if failed != nil || err != nil {
		s.outgoing.undo(tx)
		return failed, nil, err
	}
	if tx.writes == 0 {
		// Even an empty commit costs two syncs.
		return nil, nil, nil
	}
	if err := guard(s.backend, tx.finish); err != nil {
		s.outgoing.undo(tx)
		return nil, nil, err
	}
	if err := tx.txn.Commit(); err != nil {
		return nil, s.followFailedCommit(tx, err), err
	}
	s.outgoing.follow(tx)
	s.publish(tx.changes, nil)
	return nil, nil, nil
}

// applyAll stops at a write that failed halfway. It returns an error if the backend has failed, which is no one write's fault.
func (s *Store) applyAll(tx *Tx, shared *group) (failed *write, err error) {
	prefetched := 0
	for n := 0; n < len(shared.writes) || shared.admit(s.errands); n++ {
		if n == prefetched && tx.isRemote() {
			shared.admitAll(s.errands)
			tx.prefetchFor(shared.writes[n:])
			prefetched = len(shared.writes)
		}
		each := shared.writes[n]
		writesBefore := tx.writes
		each.err = guard(s.backend, func() error { return s.apply(tx, each) })
		s.noteDamage(each.err)
		if backend.IsStructural(each.err) {
			return each, nil
		}
		if tx.err != nil {
			return nil, tx.err
		}
		if each.err != nil && tx.writes != writesBefore {
			return each, nil
		}
	}
	return nil, nil
}

func (s *Store) apply(tx *Tx, pending *write) error {
	changesBefore := len(tx.changes)
	if err := tx.run(pending.change); err != nil {
		return err
	}
	changes := tx.changes[changesBefore:]
	if err := s.admitNew(changes); err != nil {
		return err
	}
	if isUnchecked(s.backend) {
		return tx.proveNew(changes)
	}
	return nil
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
