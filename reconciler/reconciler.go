// Package reconciler is the loop that carries out queue's decisions: it sends, checks and replays,
// each destination at its own pace.
package reconciler

import (
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/internal/budget"
	"github.com/indoubt/indoubt/reconciler/publisher"
	"github.com/indoubt/indoubt/storage"
)

// Options is what a reconciler works with.
type Options struct {
	Store *storage.Store
	Now   func() queue.Moment
	Log   *slog.Logger
	// Refresh, if set, is called before each attempt, and may Configure the destination anew.
	Refresh func(destination string)
	// OnHealth, if set, is called when a destination's Health may have changed. It must not block.
	OnHealth func(destination string)
	// Leading is set for one term of a team's leader, and reports whether that term still lasts.
	Leading func() bool
	// InMemoryMax is how many plans of one destination are kept in memory. Zero is 10,000.
	InMemoryMax int
}

// Destination is one version of a destination's file. The zero value is one that cannot be used.
type Destination struct {
	Terms  queue.Terms
	Remote publisher.Remote
	// KeyUnproven, if set, says whether the publisher has turned out not to be the one that promised the window.
	KeyUnproven func() bool
	// Rate, Burst and Concurrency pace the attempts. Checks get as many places again.
	Rate        rate.Limit
	Burst       int
	Concurrency int
	// Doubts is how many first attempts in a row may end in doubt before new writes wait. Zero never stops them.
	Doubts int
	// Paused stops attempts, and lets checks go on.
	Paused bool
	// Revision differs whenever the files behind Terms.Routes do.
	Revision string
}

// Reconciler follows the store's commits, so it needs no telling when an intent changes.
type Reconciler struct {
	Options
	wake   chan struct{}
	bodies *budget.Budget

	// mutex guards what follows and every lane. It is never held across a commit or a request.
	mutex sync.Mutex
	// lanes is in the order of first use, so that a simulation repeats exactly.
	lanes  []*lane
	byName map[string]*lane
	// open lists each destination's intents that can still change by themselves. It is whole once openKnown is set, and may list too many.
	open      map[string]idSet
	openKnown bool
	lastTick  queue.Moment
	// replanAt is the uptime at which a sweep that failed is made good, and zero if none did.
	replanAt time.Duration
	// outgoingUnloaded means that a start with a backlog has yet to find the writes that the timetable leaves out.
	outgoingUnloaded bool
	readings         map[*reading]struct{}
	unreadable       idSet
}

// New makes a reconciler. Configure the destinations, then call Recover, then Run.
func New(options Options) *Reconciler {
	if options.Refresh == nil {
		options.Refresh = func(string) {}
	}
	if options.OnHealth == nil {
		options.OnHealth = func(string) {}
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	r := &Reconciler{Options: options, bodies: budget.New(bodiesMax), wake: make(chan struct{}, 1), lastTick: options.Now()}
	r.byName, r.open = map[string]*lane{}, map[string]idSet{}
	r.readings, r.unreadable = map[*reading]struct{}{}, idSet{}
	options.Store.Subscribe(r.follow)
	return r
}

func (r *Reconciler) follow(changes []storage.Change) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, change := range changes {
		if change.Before != nil {
			r.leave(change.Before, change.After)
		} else {
			r.lane(change.After.Destination).agenda.arrive(change.After)
		}
		for each := range r.readings {
			each.overtaken.add(change.After.ID)
		}
		r.track(change.After)
	}
	r.nudgeIfPlanned()
}

// leave takes back what was noted of an intent's earlier version. It needs the mutex.
func (r *Reconciler) leave(before, after *queue.Intent) {
	agenda := &r.lane(before.Destination).agenda
	if agenda.entries[before.ID] == nil && storage.InTimetable(before) {
		agenda.parked.remove()
	}
	agenda.dealtWith(before.ID)
	moved := before.Destination != after.Destination
	if moved {
		// With no plan, it drops out of the old lane as soon as no job has it.
		agenda.track(&queue.Intent{ID: before.ID})
	}
	if moved || !isOpen(after) {
		r.open[before.Destination].remove(before.ID)
	}
}

// track needs the mutex.
func (r *Reconciler) track(intent *queue.Intent) {
	r.lane(intent.Destination).agenda.track(intent)
	r.noteOpen(intent)
}

// noteOpen needs the mutex.
func (r *Reconciler) noteOpen(intent *queue.Intent) {
	if !isOpen(intent) {
		return
	}
	if r.open[intent.Destination] == nil {
		r.open[intent.Destination] = idSet{}
	}
	r.open[intent.Destination].add(intent.ID)
}

func (r *Reconciler) nudge() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// nudgeIfPlanned lets the loop sleep on while all the work is in hand, since waking it holds up a caller who waits. It needs the mutex.
func (r *Reconciler) nudgeIfPlanned() {
	if slices.ContainsFunc(r.lanes, (*lane).hasPlans) {
		r.nudge()
	}
}

// lane needs the mutex.
func (r *Reconciler) lane(name string) *lane {
	found := r.byName[name]
	if found == nil {
		found = newLane(name)
		found.agenda.room = r.inMemoryMax
		r.byName[name], r.lanes = found, append(r.lanes, found)
	}
	return found
}

func (r *Reconciler) changeLane(name string, change func(*lane)) {
	r.mutex.Lock()
	lane, now := r.lane(name), r.Now()
	before := lane.health(now)
	change(lane)
	after := lane.health(now)
	r.nudgeIfPlanned()
	r.mutex.Unlock()
	if after.Condition != before.Condition || after.Stopped != before.Stopped {
		r.Log.Info("destination", "name", name, "health", after.Condition, "cause", after.Cause)
		r.OnHealth(name)
	}
}

// Configure puts a destination's file into force. Follow it with Reconsider, which plans its intents anew.
func (r *Reconciler) Configure(name string, destination Destination) {
	r.changeLane(name, func(lane *lane) { lane.configure(destination) })
}

// Resume forgets that a destination was down or had no credentials, so that it is tried at once.
func (r *Reconciler) Resume(name string) { r.changeLane(name, (*lane).resume) }

// Hasten lets a destination that is down be tested early, because there is something new to send.
func (r *Reconciler) Hasten(name string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	lane := r.lane(name)
	soon := lane.failedAt + time.Second
	if soon < lane.retestAt {
		lane.retestAt = soon
		r.nudge()
	}
}

// Health says how a destination is doing.
func (r *Reconciler) Health(name string) Health {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.lane(name).health(r.Now())
}

// Terms gives a destination's terms with the latest reading of its clock.
func (r *Reconciler) Terms(name string) queue.Terms { return r.setting(name).Terms }

// setting is the destination as one job sees it.
type setting struct {
	Destination
	name string
	// generation tells whether the file has changed under the job.
	generation int
}

func (r *Reconciler) setting(name string) setting {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	lane := r.lane(name)
	current := setting{Destination: lane.destination, name: name, generation: lane.generation}
	current.Terms.Clock = lane.clock
	if current.KeyUnproven != nil && current.KeyUnproven() {
		current.Terms.KeyIgnored = true
	}
	return current
}

// Outlook is what is planned.
type Outlook struct {
	// Intents counts those with an attempt, a check or a deadline ahead.
	Intents   int
	NextCheck time.Time
	// NextDue is when the first of them needs attention.
	NextDue time.Time
}

// Outlook reads no store.
func (r *Reconciler) Outlook() Outlook {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var outlook Outlook
	for _, lane := range r.lanes {
		outlook.Intents += len(lane.agenda.entries) + lane.agenda.parked.intents
		outlook.NextCheck = soonest(outlook.NextCheck, lane.agenda.nextCheck(), lane.agenda.parked.due[checkColumn])
		outlook.NextDue = soonest(outlook.NextDue, lane.agenda.nextDue())
	}
	return outlook
}

// errRenamed undoes a change that was made under the terms of the name that the intent had a moment ago.
var errRenamed = errors.New("the intent's destination has been renamed")

// Transact runs a rule of queue in a commit, with the terms and the time as they are at that instant.
func (r *Reconciler) Transact(destination string, rule func(*storage.Tx, queue.Terms, queue.Moment) (*queue.Intent, error)) (*queue.Intent, error) {
	return r.TransactOne(Transaction{Destination: destination, Rule: rule})
}

type transactionRule = func(*storage.Tx, queue.Terms, queue.Moment) (*queue.Intent, error)

// Change commits one change to an intent. Like any function given to the store, change may run more than once.
func (r *Reconciler) Change(destination string, id queue.ID, change func(*queue.Intent, queue.Terms, queue.Moment) error) (*queue.Intent, error) {
	rule := func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (*queue.Intent, error) {
		return queue.Apply(tx, id, terms, now, func(intent *queue.Intent) error { return change(intent, terms, now) })
	}
	return r.TransactOne(Transaction{Destination: destination, Reads: storage.Reads{IDs: []queue.ID{id}}, Rule: rule})
}
