package service

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

const (
	// unindexedMin is too few to be worth a commit: a search reads them in about a millisecond.
	unindexedMin = 128
	// indexPatience is how long a batch is given to fill.
	indexPatience = 5 * time.Second
)

var settlers = []queue.Settler{queue.ByAnswer, queue.ByReplay, queue.ByCheck, queue.ByOperator}

// search is as much of the filter as the store's index can use.
func (f Filter) search() storage.Search {
	search := storage.Search{
		Piles: f.piles(), Words: storage.Words(f.Search),
		Destination: f.Destination, Owner: f.Owner, Evidence: f.Evidence, Since: f.Since, Until: f.Until,
	}
	if possible := f.settlersOfCause(queue.Confirmed); len(possible) == 1 {
		search.SettledBy = possible[0]
	}
	return search
}

// settlersOfCause gives the settlers with which an intent that is settled, and has no flag, has the filter's cause.
func (f Filter) settlersOfCause(state queue.State) []queue.Settler {
	return slices.DeleteFunc(slices.Clone(settlers), func(settler queue.Settler) bool {
		return cause(&queue.Intent{State: state, SettledBy: settler}) != f.Cause
	})
}

// startIndexing keeps the search index close behind the writer. Only commits wake it.
func (s *Service) startIndexing() {
	var rested atomic.Int64
	some, plenty := make(chan struct{}, 1), make(chan struct{}, 1)
	s.store.Subscribe(func(changes []storage.Change) {
		for _, change := range changes {
			// A new intent pushes an older one out of those that are always read.
			if change.Before == nil || change.Rests() {
				signal(some)
			}
			if change.Rests() && rested.Add(1) == storage.IndexBatch {
				signal(plenty)
			}
		}
	})
	signal(some)
	s.background(func(ctx context.Context) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-some:
			}
			select {
			case <-ctx.Done():
			case <-plenty:
			case <-time.After(indexPatience):
			}
			rested.Store(0)
			if err := s.indexBacklog(ctx); err != nil {
				s.options.Log.Error("index for search", "error", err)
			}
		}
	})
}

// indexBacklog takes a first batch even if it is small, and further ones unless they have only just settled.
func (s *Service) indexBacklog(ctx context.Context) error {
	for worthwhile := unindexedMin; ctx.Err() == nil; {
		var backlog int
		err := s.view(func(tx *storage.Tx) error {
			backlog = tx.Unindexed()
			return nil
		})
		if err != nil || backlog < worthwhile {
			return err
		}
		taken, err := s.store.IndexSettled()
		if err != nil || taken == 0 {
			return err
		}
		if worthwhile = unindexedMin; taken == backlog && backlog < storage.IndexBatch {
			worthwhile = storage.IndexBatch
		}
	}
	return nil
}
