package main

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/api"
	"github.com/indoubt/indoubt/reconciler/clock"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/internal/model"
	"github.com/indoubt/indoubt/reconciler/publisher"
	"github.com/indoubt/indoubt/reconciler/service"
)

// floor is indoubt's rules and its dealings with a caller and a publisher, over a bare store. It looks up no twin,
// and keeps no record, history or search index. So it shows the most that a better store or loop could gain.
type floor struct {
	// Operations is nil. Only Submit is called.
	service.Operations
	publisher *publisher.Publisher
	terms     queue.Terms
	store     *bareStore
}

// storeOpener is openBareStore, or its like.
type storeOpener func() (store *bareStore, end func())

func openFloor(url, settings string, open storeOpener) (least *floor, end func()) {
	parsed := must(destination.Parse("shop", "shop.toml", destinationFile(url, settings)))
	store, closeStore := open()
	least = &floor{publisher: publisher.New(parsed, publisher.Options{}), terms: parsed.Terms, store: store}
	return least, func() {
		least.publisher.Close()
		closeStore()
	}
}

// floorWrite is a write that the rules have registered, which only its own goroutine has.
type floorWrite struct {
	bareLedger
	request queue.Request
}

// register checks a write, gives it the hashes and the summary that every intent has, and makes its intent.
func (f *floor) register(write service.Write) *floorWrite {
	routed := must(f.publisher.Route(queue.Request{Path: write.Path, Body: write.Body}))
	hash := queue.HashBody(write.Body)
	submission := queue.Submission{
		Destination: write.Destination, Origin: queue.Submitted, Key: write.Key, Identity: routed.Identify(),
		Method: routed.Request.Method, Path: routed.Request.Path, GivenSHA256: hash, BodySHA256: hash,
	}
	must(routed.Freeze(context.Background(), write.Key)).CopyTo(&submission)
	registered := &floorWrite{request: submission.Request}
	_, _, err := queue.Register(registered, submission, f.terms, clock.Now())
	check(err)
	return registered
}

func (f *floor) Submit(_ context.Context, write service.Write) (service.Intent, error) {
	registered := f.register(write)
	f.store.commit(write.Key, registered.request.Body)
	return model.Present(registered.intent), nil
}

func (f *floor) startAttempt(write *floorWrite) {
	now := clock.Now()
	must(queue.Apply(write, write.intent.ID, f.terms, now, func(intent *queue.Intent) error { return intent.StartAttempt(f.terms, now) }))
}

func (f *floor) endAttempt(write *floorWrite, outcome queue.Outcome) {
	now := clock.Now()
	must(queue.Apply(write, write.intent.ID, f.terms, now, func(intent *queue.Intent) error {
		intent.EndAttempt(intent.Attempts(), outcome, now)
		return nil
	}))
}

// start registers a write and starts its attempt in one commit, as if every write could go at once.
func (f *floor) start(write service.Write) *floorWrite {
	started := f.register(write)
	f.startAttempt(started)
	f.store.commit(write.Key, started.request.Body)
	return started
}

// send returns the body of the answer.
func (f *floor) send(write *floorWrite) []byte {
	connection := must(f.publisher.Connect(context.Background()))
	defer connection.Close()
	reply := connection.Send(context.Background(), write.intent, write.request)
	f.endAttempt(write, reply.Outcome)
	write.expectConfirmed()
	return reply.Answer.Body
}

func (w *floorWrite) expectConfirmed() {
	if w.intent.State != queue.Confirmed {
		panic("a write of the floor is " + string(w.intent.State))
	}
}

// forward makes the two commits that no write can do without: one before it is sent, and one for its answer.
func (f *floor) forward(write service.Write) {
	f.store.commit("", f.send(f.start(write)))
}

// settleAll makes the same two. As in the service, callers do not wait for a send, nor senders for a commit.
func (f *floor) settleAll(writes []service.Write) {
	started := make(chan *floorWrite, len(writes))
	var sending sync.WaitGroup
	sending.Go(func() {
		share(callers, len(writes), func(int) { f.store.submit("", f.send(<-started)) })
	})
	share(callers, len(writes), func(n int) { started <- f.start(writes[n]) })
	sending.Wait()
	f.store.commit("", nil)
}

func floorRegisters(name string, writes []service.Write, throughSocket bool) float64 {
	shop := newShop()
	defer shop.Close()
	least, end := openFloor(shop.URL, leased, openBareStore)
	defer end()
	var operations service.Operations = least
	if throughSocket {
		home, remove := scratchFolder()
		defer remove()
		listener := must(api.Listen(home))
		server := &http.Server{Handler: api.Handler(least), ReadHeaderTimeout: time.Minute}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		operations = api.NewClient(home)
	}
	return rateOf(writes, profiled(name, func() { submitAll(operations, writes) }))
}

func floorSettles(writes []service.Write, open storeOpener) float64 {
	shop := newShop()
	defer shop.Close()
	least, end := openFloor(shop.URL, leased, open)
	defer end()
	return rateOf(writes, profiled("settle-floor", func() { least.settleAll(writes) }))
}

// floorChecks is given the intents and their bodies in memory.
func floorChecks(url, settings string, writes []service.Write) time.Duration {
	least, end := openFloor(url, settings, openBareStore)
	defer end()
	inDoubt := make([]*floorWrite, len(writes))
	for n, write := range writes {
		inDoubt[n] = least.register(write)
		least.startAttempt(inDoubt[n])
		least.endAttempt(inDoubt[n], queue.Outcome{Meaning: queue.Unclear})
	}
	due := time.Now()
	return profiled("check-floor", func() {
		share(callers, len(writes), func(n int) {
			write := inDoubt[n]
			finding, _ := least.publisher.Check(context.Background(), write.intent, write.request, due)
			must(queue.Checked(write, write.intent.ID, finding, least.terms, clock.Now()))
			write.expectConfirmed()
			least.store.submit("", []byte(write.intent.RemoteID))
		})
		least.store.commit("", nil)
	})
}

func noteFloor(figure string, ratio float64) { note("floor: %s, ratio %.2f", figure, ratio) }
