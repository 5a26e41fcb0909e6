package reconciler

import (
	"container/heap"
	"math"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

// taskKind is a line in which due work waits its turn.
type taskKind int

const (
	// advanceTask needs no network, so nothing holds it back.
	advanceTask taskKind = iota
	// orderedTask is a repeat that a person or a caller waits for, and urgentTask a first send that a caller waits for.
	orderedTask
	urgentTask
	repeatTask
	sendTask
	checkTask
	taskKinds
)

// attemptKinds are the lines of writes, from the one that goes first.
var attemptKinds = [...]taskKind{orderedTask, urgentTask, repeatTask, sendTask}

// first reports whether the line's writes are not in doubt yet.
func (k taskKind) first() bool { return k == urgentTask || k == sendTask }

// awaited reports whether someone is waiting for the line's writes.
func (k taskKind) awaited() bool { return k == orderedTask || k == urgentTask }

// entry is what the loop keeps in memory of an intent that has something planned.
type entry struct {
	id   queue.ID
	plan queue.Plan
	rank int64
	// tries counts the intent's attempts, and its turns to be repeated that ended before one.
	tries int
	// stamp counts the commits that were seen, so that a job can tell whether it made progress.
	stamp int
	// busy keeps an intent to one job, and so to one attempt, at a time.
	busy bool
	// restUntil holds back an intent whose last job failed or came to nothing.
	restUntil time.Time
	// unrecorded is an outcome that the store could not take yet.
	unrecorded *delivery
	// parkable means that the store's timetable has its plan.
	parkable bool
	// loadedFrom is the count of the column that it was loaded from, until a commit has dealt with it.
	loadedFrom *int
	// tasks are its deadline, its attempt, its check, and its place among the agenda's turns.
	tasks [4]task
}

type task struct {
	entry *entry
	kind  taskKind
	// order is the due time while the task waits, and the entry's rank once it is due.
	order int64
	// id is the entry's. Most ranks are equal, and a long line is slow to fetch each entry for that.
	id    queue.ID
	line  *line
	index int
}

// line is a heap from which a task can be taken out.
type line []*task

func (l *line) Len() int { return len(*l) }

func (l *line) Less(a, b int) bool {
	first, second := (*l)[a], (*l)[b]
	if first.order != second.order {
		return first.order < second.order
	}
	return first.id < second.id
}

func (l *line) Swap(a, b int) {
	(*l)[a], (*l)[b] = (*l)[b], (*l)[a]
	(*l)[a].index, (*l)[b].index = a, b
}

func (l *line) Push(value any) {
	pushed := value.(*task)
	pushed.line, pushed.index = l, len(*l)
	*l = append(*l, pushed)
}

func (l *line) Pop() any {
	last := len(*l) - 1
	popped := (*l)[last]
	(*l)[last], popped.line = nil, nil
	*l = (*l)[:last]
	return popped
}

// agenda is one destination's planned work.
type agenda struct {
	entries map[queue.ID]*entry
	waiting [taskKinds]line
	due     [taskKinds]line
	// turns holds the due repeats again, by how often each has failed.
	turns  line
	parked parking
	// inHand holds the busy entries, which are in no line.
	inHand map[queue.ID]*entry
	// room gives how many entries it holds before it parks.
	room func() int
}

// rank puts first the queued write that has failed least, or the earliest lease end. Slow checks come last.
func rank(intent *queue.Intent) int64 {
	switch {
	case intent.State == queue.Queued:
		return int64(intent.Attempts())
	case intent.State != queue.Unknown:
		return math.MaxInt64
	case intent.Lease == nil || intent.Lease.Ended != "":
		return math.MaxInt64 - 1
	}
	return intent.Lease.EndsAt().UnixMicro()
}

func (a *agenda) track(intent *queue.Intent) {
	tracked := a.entries[intent.ID]
	if tracked == nil {
		if intent.Plan.Due().IsZero() {
			return
		}
		if len(a.entries) >= a.room() && canPark(intent) {
			a.parked.add(intent.Plan)
			return
		}
		tracked = &entry{id: intent.ID}
		a.entries[intent.ID] = tracked
	}
	a.update(tracked, intent)
}

// load gives an entry to an intent that the store was read for, unless it has one. It is counted in from, if that is not nil.
func (a *agenda) load(intent *queue.Intent, from *int) {
	if a.entries[intent.ID] != nil || intent.Plan.Due().IsZero() {
		return
	}
	if storage.InTimetable(intent) {
		a.parked.remove()
	}
	if from != nil {
		*from++
	}
	loaded := &entry{id: intent.ID, loadedFrom: from}
	a.entries[intent.ID] = loaded
	a.update(loaded, intent)
}

func (a *agenda) update(tracked *entry, intent *queue.Intent) {
	tracked.parkable = canPark(intent)
	tracked.plan, tracked.rank, tracked.tries = intent.Plan, rank(intent), max(tracked.tries, intent.Attempts())
	tracked.stamp++
	tracked.restUntil = time.Time{}
	a.schedule(tracked)
}

// schedule puts an entry's tasks where its plan says, or nowhere while it is busy.
func (a *agenda) schedule(each *entry) {
	for n := range each.tasks {
		if placed := &each.tasks[n]; placed.line != nil {
			heap.Remove(placed.line, placed.index)
		}
	}
	delete(a.inHand, each.id)
	switch {
	case each.busy:
		a.inHand[each.id] = each
	case each.unrecorded != nil:
		a.place(each, 0, advanceTask, time.UnixMicro(1))
	case each.plan.Due().IsZero():
		a.dealtWith(each.id)
		delete(a.entries, each.id)
	case a.shouldPark(each):
		delete(a.entries, each.id)
		a.parked.add(each.plan)
	default:
		a.place(each, 0, advanceTask, each.plan.Deadline)
		a.place(each, 1, attemptKind(each.plan), each.plan.AttemptAt)
		a.place(each, 2, checkTask, each.plan.CheckAt)
	}
}

// shouldPark keeps an entry that is resting, since the store knows nothing of that.
func (a *agenda) shouldPark(each *entry) bool {
	return each.parkable && each.loadedFrom == nil && len(a.entries) > a.room() && each.restUntil.Before(each.plan.Due())
}

func attemptKind(plan queue.Plan) taskKind {
	switch {
	case plan.Urgent && plan.Attempt == queue.RepeatWork:
		return orderedTask
	case plan.Urgent:
		return urgentTask
	case plan.Attempt == queue.RepeatWork:
		return repeatTask
	}
	return sendTask
}

func (a *agenda) place(each *entry, slot int, kind taskKind, at time.Time) {
	if at.IsZero() {
		return
	}
	if at.Before(each.restUntil) {
		at = each.restUntil
	}
	// Rounding up keeps a task from running an instant before its time.
	each.tasks[slot] = task{entry: each, id: each.id, kind: kind, order: at.Add(time.Microsecond - 1).UnixMicro()}
	heap.Push(&a.waiting[kind], &each.tasks[slot])
}

// ripen moves the tasks whose time has come into their lines, and returns the wait for the next.
func (a *agenda) ripen(now time.Time) time.Duration {
	wait := forever
	for kind := range taskKinds {
		waiting := &a.waiting[kind]
		for waiting.Len() > 0 && (*waiting)[0].order <= now.UnixMicro() {
			ripe := heap.Pop(waiting).(*task)
			ripe.order = ripe.entry.rank
			heap.Push(&a.due[kind], ripe)
			if kind == repeatTask {
				a.giveTurn(ripe.entry)
			}
		}
		if waiting.Len() > 0 {
			wait = min(wait, time.UnixMicro((*waiting)[0].order).Sub(now))
		}
	}
	return wait
}

func (a *agenda) hasDueAttempt() bool {
	return a.due[orderedTask].Len()+a.due[urgentTask].Len()+a.due[repeatTask].Len()+a.due[sendTask].Len() > 0
}

// giveTurn spreads the cost of testing a failing destination, so that no one intent's replays are spent on it.
func (a *agenda) giveTurn(each *entry) {
	each.tasks[3] = task{entry: each, id: each.id, kind: repeatTask, order: int64(each.tries)}
	heap.Push(&a.turns, &each.tasks[3])
}

func (a *agenda) nextCheck() time.Time {
	for _, checks := range []line{a.due[checkTask], a.waiting[checkTask]} {
		if len(checks) > 0 {
			return checks[0].entry.plan.CheckAt
		}
	}
	return time.Time{}
}

func (a *agenda) nextDue() time.Time {
	next := soonest(a.parked.due[:]...)
	for _, each := range a.inHand {
		next = soonest(next, each.plan.Due())
	}
	for kind := range taskKinds {
		for _, tasks := range []line{a.due[kind], a.waiting[kind]} {
			if len(tasks) > 0 {
				next = soonest(next, tasks[0].entry.plan.Due())
			}
		}
	}
	return next
}
