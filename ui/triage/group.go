package triage

import (
	"slices"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

// Grouping is what intents are grouped by.
type Grouping string

// The groupings.
const (
	ByCause       Grouping = "cause"
	ByDestination Grouping = "destination"
	ByLease       Grouping = "lease"
	ByOwner       Grouping = "owner"
	Ungrouped     Grouping = "none"
)

// Groupings lists them all.
func Groupings() []Grouping { return []Grouping{ByCause, ByDestination, ByLease, ByOwner, Ungrouped} }

func (g Grouping) name(intent service.Intent, now time.Time) string {
	switch g {
	case ByCause:
		return intent.Destination + " · " + intent.Cause
	case ByDestination:
		return intent.Destination
	case ByOwner:
		return intent.Owner
	case ByLease:
		switch left := intent.LeaseEndsAt.Sub(now); {
		case intent.LeaseEndsAt.IsZero():
			return "no lease"
		case left <= 0:
			return "lease ended"
		case left <= time.Hour:
			return "lease ends within the hour"
		}
		return "lease holds"
	default:
		return ""
	}
}

// weight orders groups, so that the few bad writes are not lost among the rest.
type weight int

const (
	alarming weight = iota
	leaseEnding
	leaseHolds
	routine
)

// Alarming reports whether the intent shows that something has gone wrong, and is not merely in doubt.
func Alarming(intent service.Intent) bool {
	return intent.State == queue.Review && intent.Evidence == queue.Conflict ||
		slices.ContainsFunc(intent.Flags, func(flag queue.Flag) bool { return flag != queue.Overdue && flag != queue.Twin })
}

func weigh(intent service.Intent, now time.Time) weight {
	switch left := intent.LeaseEndsAt.Sub(now); {
	case Alarming(intent):
		return alarming
	case intent.State.Settled() || left <= 0:
		return routine
	case left <= time.Hour:
		return leaseEnding
	}
	return leaseHolds
}

// Group is intents in the same plight.
type Group struct {
	Name    string
	Open    bool
	Entries []*Entry
	weight  weight
}

func (g *Group) add(entry *Entry, now time.Time) {
	g.Entries, g.weight = append(g.Entries, entry), min(g.weight, weigh(entry.Intent, now))
}

// Alarming reports whether any of the group's intents is.
func (g *Group) Alarming() bool { return g.weight == alarming }

// Count is the number of Intents.
func (g *Group) Count() (count int) {
	for _, entry := range g.Entries {
		if !entry.Gone {
			count++
		}
	}
	return count
}

// Intents gives those that still belong in the list.
func (g *Group) Intents() []service.Intent {
	intents := make([]service.Intent, 0, len(g.Entries))
	for _, entry := range g.Entries {
		if !entry.Gone {
			intents = append(intents, entry.Intent)
		}
	}
	return intents
}

// Rows is Intents without the copies. What they point to changes with the list.
func (g *Group) Rows() []*service.Intent {
	rows := make([]*service.Intent, 0, len(g.Entries))
	for _, entry := range g.Entries {
		if !entry.Gone {
			rows = append(rows, &entry.Intent)
		}
	}
	return rows
}

// First gives the intent whose lease is the next to end, or where none holds, the first in the group.
func (g *Group) First(now time.Time) (service.Intent, bool) {
	holds := func(entry *Entry) bool { return !entry.State.Settled() && entry.LeaseEndsAt.After(now) }
	var first *Entry
	for _, entry := range g.Entries {
		if !entry.Gone && (first == nil || holds(entry) && (!holds(first) || entry.LeaseEndsAt.Before(first.LeaseEndsAt.Time))) {
			first = entry
		}
	}
	if first == nil {
		return service.Intent{}, false
	}
	return first.Intent, true
}
