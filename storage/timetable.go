package storage

import (
	"bytes"
	"iter"
	"slices"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage/internal/backend"
)

// timetableBucket lists intents in the order of a time, so that nobody has to walk the open ones to find the next.
// An outgoing intent is left out of the plans' columns: those are few, and the usual write should not pay for an index.
var timetableBucket = backend.Table{Name: "timetable", Cold: true} // column, destination, a zero, time, id

// Column is one order in the timetable. Its value is on disk.
type Column byte

// The columns of plans, which each destination has for itself.
const (
	DeadlineColumn Column = 'd'
	SendColumn     Column = 's'
	RepeatColumn   Column = 'r'
	CheckColumn    Column = 'c'
)

// The columns that all destinations share, under an empty name.
const (
	// AwaitedColumn has the intents for whose attempt a caller or a person waits, in no order of time.
	AwaitedColumn Column = 'a'
	// FirstSentColumn and LeaseEndColumn have the intents that are unknown or in review.
	FirstSentColumn Column = 'f'
	LeaseEndColumn  Column = 'l'
)

const (
	// plannedCountPrefix counts, for each destination, the intents whose plan is in the timetable.
	plannedCountPrefix = "t"
	outgoingCountKey   = "o"
)

// InTimetable reports whether the timetable has the intent's plan, so that it can be found again when it is due.
func InTimetable(intent *queue.Intent) bool {
	return !isOutgoing(intent) && !intent.Plan.Due().IsZero()
}

func (c Column) prefix(destination string) []byte {
	prefix := make([]byte, 0, 2+len(destination)+2*timeBytes)
	return append(append(append(prefix, byte(c)), destination...), 0)
}

// key is nil for no time.
func (c Column) key(destination string, at time.Time, id queue.ID) []byte {
	if at.IsZero() {
		return nil
	}
	return append(appendTime(c.prefix(destination), at), idKey(id)...)
}

// timetableSlots is the most entries that one intent has.
const timetableSlots = 6

func timetableKeys(intent *queue.Intent) (keys [timetableSlots][]byte) {
	plan, id := intent.Plan, intent.ID
	if plan.Urgent || !intent.AskedUntil.IsZero() {
		keys[0] = AwaitedColumn.key("", time.UnixMicro(1), id)
	}
	if isOutgoing(intent) {
		return keys
	}
	attempts := SendColumn
	if plan.Attempt == queue.RepeatWork {
		attempts = RepeatColumn
	}
	if !plan.Urgent {
		keys[1] = attempts.key(intent.Destination, plan.AttemptAt, id)
	}
	keys[2] = DeadlineColumn.key(intent.Destination, plan.Deadline, id)
	keys[3] = CheckColumn.key(intent.Destination, plan.CheckAt, id)
	if intent.State.Decidable() {
		keys[4] = FirstSentColumn.key("", intent.FirstSentAt, id)
		keys[5] = LeaseEndColumn.key("", intent.Lease.EndsAt(), id)
	}
	return keys
}

// planCountKey is empty for an intent that is neither outgoing nor in the timetable.
func planCountKey(intent *queue.Intent) string {
	switch {
	case isOutgoing(intent):
		return outgoingCountKey
	case InTimetable(intent):
		return plannedCountPrefix + intent.Destination
	}
	return ""
}

func (t *Tx) countPlan(intent *queue.Intent, delta int64) {
	if t.counts == nil {
		t.counts = map[string]int64{}
	}
	if key := planCountKey(intent); key != "" {
		t.counts[key] += delta
	}
}

// planCounts gives those that are not zero.
func (t *Tx) planCounts() map[string]int64 {
	counts := map[string]int64{}
	for _, prefix := range []string{outgoingCountKey, plannedCountPrefix} {
		for key, value := range t.withPrefix(countsBucket, []byte(prefix)) {
			if count := readCount(value); count != 0 {
				counts[string(key)] = count
			}
		}
	}
	return counts
}

// Timetable walks a column from a time on, the soonest first, and loads no intent. The times are cut to microseconds.
func (t *Tx) Timetable(column Column, destination string, from time.Time) iter.Seq2[queue.ID, time.Time] {
	prefix := column.prefix(destination)
	keys := backend.Range{Table: timetableBucket, Prefix: prefix, Start: appendTime(bytes.Clone(prefix), from)}
	return func(yield func(queue.ID, time.Time) bool) {
		for key := range t.scan(keys) {
			if len(key) == len(prefix)+2*timeBytes && !yield(trailingID(key), readTime(key[len(prefix):])) {
				return
			}
		}
	}
}

// Soonest is the first time in a column from a time on, and zero if there is none.
func (t *Tx) Soonest(column Column, destination string, from time.Time) time.Time {
	for _, at := range t.Timetable(column, destination, from) {
		return at
	}
	return time.Time{}
}

// Planned counts, by destination, the intents that are InTimetable.
func (t *Tx) Planned() map[string]int {
	planned := map[string]int{}
	for key, value := range t.withPrefix(countsBucket, []byte(plannedCountPrefix)) {
		if count := readCount(value); count > 0 {
			planned[string(key[len(plannedCountPrefix):])] = int(count)
		}
	}
	return planned
}

// Load walks ids for a caller that will read each intent, so that a remote store reads them in pages.
func (t *Tx) Load(ids []queue.ID) iter.Seq[queue.ID] {
	return t.withRecords(slices.Values(ids), intentsBucket)
}

// Generation changes whenever the store's past does, as by a restore or a repair.
func (t *Tx) Generation() (uint64, error) {
	current, err := t.identity()
	return current.Generation, err
}
