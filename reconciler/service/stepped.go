package service

import (
	"context"
	"log/slog"

	"github.com/indoubt/indoubt/reconciler/internal/core"
	"github.com/indoubt/indoubt/reconciler/internal/registry"
	"github.com/indoubt/indoubt/reconciler/internal/stepped"
	"github.com/indoubt/indoubt/reconciler/internal/upkeep"
)

func init() { stepped.Open = openStepped }

// openStepped is Open without the background work, on a machine that the simulation plays.
func openStepped(machine stepped.Machine) (stepped.Parts, error) {
	options := Options{Home: machine.Home, Now: machine.Store.Now, Keyring: machine.Keyring, Log: slog.New(slog.DiscardHandler)}
	s := newService(options)
	s.user = "user"
	table := new(registry.Table)
	machine.Store.Admit = table.Admit
	store, err := upkeep.OpenStoreWith(machine.Home, machine.Store)
	if err != nil {
		return stepped.Parts{}, err
	}
	s.wire(store, table)

	loop := machine.Watch(s.reconciler)
	s.registry.Loop, s.registry.Sleeper = loop, machine.Sleeper
	s.intents.Loop, s.intents.Sleeper = loop, machine.Sleeper
	s.gateway.Loop, s.gateway.Sleeper = loop, machine.Sleeper
	s.registry.Tasks = droppedTasks{s.tasks}
	s.gateway.Tasks = inlineTasks{s.tasks}
	return stepped.Parts{
		Service: s, Store: store, Webhooks: s.webhooks, Recover: s.recover,
		Refresh: func(name string) { s.registry.Refresh(name) },
		Close: func() error {
			s.registry.Close()
			return store.Close()
		},
	}, nil
}

// droppedTasks starts none.
type droppedTasks struct{ core.Tasks }

func (droppedTasks) Go(func(context.Context)) bool { return false }

// inlineTasks leaves a task's panic to whoever drives the service, and is not waited for.
type inlineTasks struct{ core.Tasks }

func (inlineTasks) Run(task func()) bool {
	task()
	return true
}
