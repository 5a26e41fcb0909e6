package storage

import (
	"context"
	"fmt"
	"time"
)

// Verify reads the whole store while it is in use. What it finds becomes the store's Damage.
func (s *Store) Verify(ctx context.Context) (found Survey, err error) {
	err = s.readWhole(ctx, func(ctx context.Context, tx *Tx, head snapshot) error {
		if found.readHead(head); found.Unusable {
			return nil
		}
		if err := found.readPages(ctx, head); err != nil || found.Unusable {
			return err
		}
		return found.readContent(ctx, tx, nil, true)
	})
	if err == nil {
		s.heed(found)
	}
	return found, err
}

// heed stops all writing if the structure is damaged, since the next commit could write over what is left.
func (s *Store) heed(found Survey) {
	s.mutex.Lock()
	s.damage = found.Summary()
	s.mutex.Unlock()
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.isClosing() {
		return
	}
	if found.FaultCount == 0 {
		s.mark.VerifiedAt = s.options.now().Wall.Unix()
	}
	if found.Unusable {
		s.mark.Suspect = true
		s.halted = fmt.Errorf("%s; stop the service and run `indoubt doctor --salvage`", found.firstFault())
		s.publish(nil, unwritable(s.halted))
	}
	_ = s.mark.write()
}

// VerifiedAt is when the store was last found sound. A small one is verified each time that it is opened.
func (s *Store) VerifiedAt() time.Time {
	s.writing.Lock()
	defer s.writing.Unlock()
	return time.Unix(s.mark.VerifiedAt, 0)
}

// readWhole gives one commit both as a transaction, which keeps its pages from being reused, and as a snapshot.
func (s *Store) readWhole(ctx context.Context, read func(context.Context, *Tx, snapshot) error) error {
	s.chore.Lock()
	defer s.chore.Unlock()
	return s.pin(ctx, read)
}

func (s *Store) pin(ctx context.Context, read func(context.Context, *Tx, snapshot) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-s.closing:
			cancel()
		case <-ctx.Done():
		}
	}()
	for pinned := false; !pinned; {
		err := s.View(func(tx *Tx) error {
			head, err := snapshotOf(s.file)
			if err != nil {
				return &structureError{err.Error()}
			}
			if pinned = head.commit == uint64(tx.bolt.ID()); pinned {
				return read(ctx, tx, head)
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}
