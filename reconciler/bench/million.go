package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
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

// subject is one of the two stores. Each is served by a process of its own, so that they share no cache and a start is real.
type subject struct {
	history
	*service.Service
	turn int
}

// answerOrders prints the time of its start, and then that of each piece of work that it is told to do.
func answerOrders(h history, home string) {
	s := &subject{history: h}
	name := fmt.Sprint("history-", h.total())
	fmt.Println(profiled(name+"-start", func() {
		s.Service = must(service.Open(service.Options{Home: home}))
		expectState(s.Service, queue.Review, s.open)
	}).Seconds())
	profiled(name, func() {
		for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
			if n := slices.IndexFunc(questions, func(each question) bool { return each.name == orders.Text() }); n >= 0 {
				fmt.Println(s.ask(questions[n]).Seconds())
			} else {
				fmt.Println(s.decide().Seconds())
			}
		}
	})
	check(s.Close())
}

// pick gives another old intent at each call.
func (s *subject) pick(open bool) int {
	s.turn++
	return s.next(s.turn*7919%97*(s.total()-newest)/100, open)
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
	large := largeHistory()
	homes := [2]string{large.home(publisher.URL), smallHistory.home(publisher.URL)}
	note("with %d settled and %d open; the store takes %d bytes an intent, of which %d are the body",
		large.settled, large.open, must(os.Stat(storeIn(homes[0]))).Size()/int64(large.total()), bodyBytes)
	var stores [2]*child
	compare := func(name string, turns int, work func(side int) string) {
		figure := func(side int) func() float64 {
			return func() float64 { return must(strconv.ParseFloat(work(side), 64)) }
		}
		times := inTurns(turns, figure(0), figure(1))
		atMost(2).report(name, "with 10000 in all", seconds, times[0], times[1])
	}
	compare("start", *rounds*quickTurns, func(side int) string {
		if stores[side] != nil {
			stores[side].close()
		}
		stores[side] = startChild(self("-serve", []string{"large", "small"}[side], homes[side]))
		return stores[side].answer()
	})
	for _, asked := range questions {
		compare(asked.name, *rounds*quickTurns, func(side int) string { return stores[side].ask(asked.name) })
	}
	compare("a decision", *rounds*quickTurns*quickTurns, func(side int) string { return stores[side].ask("decide") })
	stores[0].close()
	stores[1].close()
	expect("writes that nobody ordered", int(publisher.writes.Load()), 0)
}
