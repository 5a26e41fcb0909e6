package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

const (
	// backlogMax is how many changed intents a slow watcher is owed before it is told to start over.
	backlogMax = 20_000
	// watchGap lets a burst of commits become one change.
	watchGap = 50 * time.Millisecond
)

// feed passes changes on to watchers and waiters without ever blocking the store's writer.
type feed struct {
	mutex    sync.Mutex
	watchers map[*watcher]struct{}
	waiters  map[queue.ID][]*waiter
}

type watcher struct {
	wake    chan struct{}
	reset   bool
	intents map[queue.ID]*queue.Intent
	bulks   map[uint64]Bulk
	alerts  []Alert
}

type waiter struct {
	wake   chan struct{}
	latest *queue.Intent
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (f *feed) tell(change func(*watcher)) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for each := range f.watchers {
		change(each)
		signal(each.wake)
	}
}

func (f *feed) intentsChanged(changes []storage.Change) {
	if len(changes) == 0 {
		f.statusChanged()
		return
	}
	f.tell(func(each *watcher) {
		for _, change := range changes {
			if !each.reset {
				each.intents[change.After.ID] = change.After
			}
		}
		if len(each.intents) > backlogMax {
			each.reset, each.intents = true, map[queue.ID]*queue.Intent{}
		}
	})
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, change := range changes {
		for _, each := range f.waiters[change.After.ID] {
			each.latest = change.After
			signal(each.wake)
		}
	}
}

// statusChanged wakes everyone, for a change that is no intent's own.
func (f *feed) statusChanged() {
	f.tell(func(*watcher) {})
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, waiters := range f.waiters {
		for _, each := range waiters {
			signal(each.wake)
		}
	}
}

// Watch calls each with changes, coalesced, until ctx ends or the service goes away.
func (s *Service) Watch(ctx context.Context, each func(Change)) error {
	self := &watcher{wake: make(chan struct{}, 1), reset: true, intents: map[queue.ID]*queue.Intent{}, bulks: map[uint64]Bulk{}}
	s.feed.mutex.Lock()
	if s.feed.watchers == nil {
		s.feed.watchers = map[*watcher]struct{}{}
	}
	s.feed.watchers[self] = struct{}{}
	s.feed.mutex.Unlock()
	defer func() {
		s.feed.mutex.Lock()
		defer s.feed.mutex.Unlock()
		delete(s.feed.watchers, self)
	}()
	signal(self.wake)
	for {
		if err := s.await(ctx, self.wake); err != nil {
			return err
		}
		each(s.feed.collect(self))
		select {
		case <-ctx.Done():
		case <-time.After(watchGap):
		}
	}
}

func (s *Service) await(ctx context.Context, wake <-chan struct{}) error {
	select {
	case <-wake:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.done:
	}
	// The last outcomes are committed just before the end, and are still owed.
	select {
	case <-wake:
		return nil
	default:
		return ErrGone
	}
}

func (f *feed) collect(from *watcher) Change {
	f.mutex.Lock()
	owed := *from
	from.reset, from.intents, from.bulks, from.alerts = false, map[queue.ID]*queue.Intent{}, map[uint64]Bulk{}, nil
	f.mutex.Unlock()
	change := Change{Reset: owed.reset, Alerts: owed.alerts}
	for _, id := range slices.Sorted(maps.Keys(owed.intents)) {
		change.Intents = append(change.Intents, present(owed.intents[id]))
	}
	change.Bulks = slices.SortedFunc(maps.Values(owed.bulks), func(a, b Bulk) int { return cmp.Compare(a.ID, b.ID) })
	return change
}
