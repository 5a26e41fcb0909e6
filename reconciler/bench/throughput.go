package main

import (
	"context"
	"slices"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

const callers = 64

func submitAll(to *service.Service, writes []service.Write) {
	share(callers, len(writes), func(n int) { must(to.Submit(context.Background(), writes[n])) })
}

func expectState(in *service.Service, state queue.State, count int) {
	expect("intents that are "+string(state), must(in.Status(context.Background())).States[state], count)
}

// awaitRest returns once nothing is planned.
func awaitRest(in *service.Service) {
	for in.Busy() {
		time.Sleep(time.Millisecond)
	}
}

func registerRows() {
	named, random := orders(scaled(30_000), orderKey), orders(scaled(30_000), randomKey)
	rates := inTurns(*rounds,
		func() float64 { return registers("register", named) },
		func() float64 { return registers("register-random", random) },
		// River hashes a key, so its form makes no difference. It is given fewer, which can only favour it.
		func() float64 { return riverInserts(named[:scaled(5000)]) },
		func() float64 { return bareGroupCommit(named) })
	atLeast(10).report("register, 64 callers", "River, unique insert", perSecond, rates[0], rates[2])
	atLeast(10).report("register, 64 callers, random keys", "River, unique insert", perSecond, rates[1], rates[2])
	note("a bare group commit of the bodies, with no record, history or index, makes %s, or %.1f times River", perSecond(rates[3]), rates[3]/rates[2])
}

func registers(name string, writes []service.Write) float64 {
	publisher := newShop()
	defer publisher.Close()
	opened, end := freshService(publisher.URL, leased)
	defer end()
	must(opened.PauseDestination(context.Background(), "shop", true))
	took := profiled(name, func() { submitAll(opened, writes) })
	expectState(opened, queue.Queued, len(writes))
	return float64(len(writes)) / took.Seconds()
}

func settleRow() {
	writes := orders(scaled(20_000), orderKey)
	sides := []func() float64{func() float64 { return settles(writes) }}
	// River gets the best of several waits between its fetches.
	for _, cooldown := range []time.Duration{time.Millisecond, 20 * time.Millisecond} {
		sides = append(sides, func() float64 { return riverSettles(writes[:scaled(4000)], cooldown) })
	}
	rates := inTurns(*rounds, sides...)
	atLeast(5).report("register, send, settle, 64 callers", "River, HTTP worker", perSecond, rates[0], slices.Max(rates[1:]))
}

func settles(writes []service.Write) float64 {
	publisher := newShop()
	defer publisher.Close()
	opened, end := freshService(publisher.URL, leased)
	defer end()
	took := profiled("settle", func() {
		submitAll(opened, writes)
		awaitRest(opened)
	})
	expectState(opened, queue.Confirmed, len(writes))
	expect("writes at the publisher", int(publisher.writes.Load()), len(writes))
	return float64(len(writes)) / took.Seconds()
}
