// Package core is what the parts of a service share: its store, its tasks, its clock and the loop.
package core

import (
	"context"
	"log/slog"
	"strings"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler"
	"github.com/indoubt/indoubt/reconciler/internal/disk"
	"github.com/indoubt/indoubt/storage"
)

// Env is what every part of a service works with.
type Env struct {
	Store Store
	Tasks Tasks
	Now   func() queue.Moment
	Log   *slog.Logger
	// Sleeper is nil except in the simulation.
	Sleeper Sleeper
	// Home is the folder of the store, the settings and the destinations.
	Home string
	// Files changes the destinations, settings and gateway tokens in Home.
	Files disk.Files
	// User is the local user: the default actor and owner.
	User string
}

// Tasks runs work that the service waits for before it closes the store. A *tasks.Group is one.
type Tasks interface {
	// Go reports whether the task was started.
	Go(task func(context.Context)) bool
	// Run is Go for a caller who waits for the task.
	Run(task func()) bool
	// Context ends when the service is asked to stop.
	Context() context.Context
}

// Rule is a rule of queue, run inside a commit. It may run more than once.
type Rule = func(*storage.Tx, queue.Terms, queue.Moment) (*queue.Intent, error)

// Loop is as much of a *reconciler.Reconciler as most parts need. One that needs more declares its own.
type Loop interface {
	Terms(destination string) queue.Terms
	Health(destination string) reconciler.Health
	Transact(destination string, rule Rule) (*queue.Intent, error)
	Change(destination string, id queue.ID, change func(*queue.Intent, queue.Terms, queue.Moment) error) (*queue.Intent, error)
}

// Store is the service's store.
type Store struct{ *storage.Store }

// View reads from one snapshot, and gives ErrGone once the store is closed.
func (s Store) View(read func(*storage.Tx) error) error { return Gone(s.Store.View(read)) }

// ActorOf records the name that a person gives beside the real user, and never in place of them.
func ActorOf(user, given string) string {
	given = strings.TrimSpace(given)
	if given == "" || given == user {
		return user
	}
	return user + " as " + given
}
