// Package tasks runs the background work that a service waits for before it closes its store.
package tasks

import (
	"context"
	"sync"
	"time"
)

// Group is the tasks of one service.
type Group struct {
	ctx  context.Context
	stop context.CancelFunc
	// mutex keeps a task from being added while the last are being waited for.
	mutex   sync.Mutex
	closed  bool
	running sync.WaitGroup
}

// New makes a group that takes tasks until it is stopped.
func New() *Group {
	ctx, stop := context.WithCancel(context.Background())
	return &Group{ctx: ctx, stop: stop}
}

// Go runs a task that Wait waits for, and reports whether it was started.
func (g *Group) Go(task func(context.Context)) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.closed {
		return false
	}
	g.running.Go(func() { task(g.ctx) })
	return true
}

// Context ends when the group is asked to stop.
func (g *Group) Context() context.Context { return g.ctx }

// Stop asks every task to end.
func (g *Group) Stop() { g.stop() }

// Wait returns when the group has been stopped and its tasks have ended.
func (g *Group) Wait() {
	<-g.ctx.Done()
	g.mutex.Lock()
	g.closed = true
	g.mutex.Unlock()
	g.running.Wait()
}

// Wake never blocks. The channel has room for one, so that a task which is busy looks again when it is done.
func Wake(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// Sleep reports whether the whole time passed before ctx ended.
func Sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
