// Package tasks runs the background work that a service waits for before it closes its store.
package tasks

import (
	"context"
	"fmt"
	"runtime/debug"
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

// Run is Go for a caller who waits for the task. It uses the caller's goroutine, since a new one would have to grow its stack.
func (g *Group) Run(task func()) bool {
	if !g.enter() {
		return false
	}
	defer g.running.Done()
	defer endProgramOnPanic()
	task()
	return true
}

func (g *Group) enter() bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !g.closed {
		g.running.Add(1)
	}
	return !g.closed
}

// endProgramOnPanic keeps an HTTP server from recovering, and going on with whatever the task has left half done.
func endProgramOnPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	report := fmt.Sprintf("%v\n\n%s", cause, debug.Stack())
	go panic(report)
	select {}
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
