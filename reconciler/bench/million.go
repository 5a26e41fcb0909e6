package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

const (
	// pageRows is what the window asks for first.
	pageRows = 300
	// quickTurns is how many more rounds are given to what takes only milliseconds.
	quickTurns = 5
)

// question is a list that is asked of both stores, and has as many rows in each.
type question struct {
	name string
	rows int
	// filter is given an old settled intent, which differs from one round to the next.
	filter func(n int) service.Filter
}

func always(filter service.Filter) func(int) service.Filter {
	return func(int) service.Filter { return filter }
}

func searchFor(words func(n int) string) func(int) service.Filter {
	return func(n int) service.Filter { return service.Filter{Search: words(n)} }
}

var questions = []question{
	{"first page, needs you", pageRows, always(service.Filter{View: service.NeedsYou})},
	{"first page, settled", pageRows, always(service.Filter{View: service.Settled})},
	{"filter by destination", rareOnes, always(service.Filter{Destination: "rare"})},
	{"filter by owner", rareOnes, always(service.Filter{Owner: "audit"})},
	{"filter by time", 30, func(n int) service.Filter { return service.Filter{Since: sentAt(n), Until: sentAt(n + 30)} }},
	{"filter by state", pageRows, always(service.Filter{States: []queue.State{queue.Confirmed}})},
	{"search by key", 1, searchFor(orderKey)},
	{"search by hash", 1, searchFor(func(n int) string { return queue.HashBody(orderBody(n))[:12] })},
	{"search by remote id", 1, searchFor(remoteID)},
	{"search by order number", 1, searchFor(orderNumber)},
	{"search by key, settled only", 1, func(n int) service.Filter { return service.Filter{View: service.Settled, Search: orderKey(n)} }},
}

// subject is one of the two stores.
type subject struct {
	history
	*service.Service
	path string
	turn int
}

// pick gives another old intent at each call.
func (s *subject) pick(open bool) int {
	s.turn++
	return s.next(s.turn*7919%97*(s.total()-newest)/100, open)
}

func (s *subject) start() time.Duration {
	if s.Service != nil {
		check(s.Close())
	}
	return profiled("start", func() {
		s.Service = must(service.Open(service.Options{Home: s.path}))
		expectState(s.Service, queue.Review, s.open)
	})
}

func (s *subject) ask(asked question) time.Duration {
	query := service.Query{Filter: asked.filter(s.pick(false)), NewestFirst: true, Limit: pageRows}
	return timed(func() { expect(asked.name, len(must(s.List(context.Background(), query)).Intents), asked.rows) })
}

// decide confirms an intent, and reopens it off the clock to leave the store fit for the next run.
func (s *subject) decide() time.Duration {
	id := queue.ID(s.pick(true) + 1)
	took := timed(func() {
		must(s.Decide(context.Background(), id, queue.Decision{Action: queue.Confirm, Note: "seen at the shop"}))
	})
	must(s.Decide(context.Background(), id, queue.Decision{Action: queue.Reopen, Note: "to be decided again"}))
	return took
}

func millionRows() {
	publisher := newShop()
	defer publisher.Close()
	large, small := &subject{history: largeHistory()}, &subject{history: smallHistory}
	for _, each := range []*subject{large, small} {
		each.path = each.home(publisher.URL)
		each.start()
		defer func() { check(each.Close()) }()
	}
	compare := func(name string, turns int, work func(*subject) time.Duration) {
		times := inTurns(turns, func() float64 { return work(large).Seconds() }, func() float64 { return work(small).Seconds() })
		atMost(2).report(name, "with 10000 in all", seconds, times[0], times[1])
	}
	note("with %d settled and %d open; the store takes %d bytes an intent, of which %d are the body",
		large.settled, large.open, must(os.Stat(storeIn(large.path))).Size()/int64(large.total()), bodyBytes)
	compare("start", *rounds*quickTurns, (*subject).start)
	profiled("million", func() {
		for _, asked := range questions {
			compare(asked.name, *rounds*quickTurns, func(s *subject) time.Duration { return s.ask(asked) })
		}
		compare("a decision", *rounds*quickTurns*quickTurns, (*subject).decide)
	})
	if sent := publisher.writes.Load(); sent != 0 {
		panic(fmt.Sprintf("%d writes were sent that nobody ordered", sent))
	}
}
