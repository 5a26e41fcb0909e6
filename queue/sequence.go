package queue

import "fmt"

// Ordering says how the writes to one resource follow each other.
type Ordering string

const (
	// Independent writes neither wait for each other nor undo each other.
	Independent Ordering = "none"
	// Latest writes wait while an earlier one is queued or sending.
	Latest Ordering = "latest"
	// Strict writes wait until every earlier one is settled or in review.
	Strict Ordering = "strict"
)

// List is a part of the writes to one resource. A store keeps each in its own order, so that no rule walks them all.
type List byte

const (
	// OpenList holds those that a later write can still stop, oldest first.
	OpenList List = iota
	// BlockingList holds those that later writes wait for, newest first.
	BlockingList
	// RunList holds our own that are in flight or may have run, newest first.
	RunList
	// ImportedList holds those that another program sent, by their time of sending, newest first.
	ImportedList
)

// In reports whether the intent belongs in one of its resource's lists.
func (i *Intent) In(list List) bool {
	if i.Ordering == "" {
		return false
	}
	switch list {
	case OpenList:
		return !i.State.Settled() && (i.SupersededBy == 0 || i.Order != nil)
	case BlockingList:
		return i.Blocks
	case RunList:
		return i.Origin != Imported && (i.State == Sending || i.mayHaveRun())
	case ImportedList:
		return i.Origin == Imported
	}
	return false
}

func (i *Intent) mayHaveRun() bool { return i.Doubted || i.State == Confirmed }

// follows compares ids, which no clock can upset, unless one of the two was made before it came to us.
func (i *Intent) follows(other *Intent) bool {
	if i.Origin != Imported && other.Origin != Imported {
		return i.ID > other.ID
	}
	return earliest(i.CreatedAt, i.FirstSentAt).After(earliest(other.CreatedAt, other.FirstSentAt))
}

// blocksLater reports whether later writes must wait. One that itself waits for a person or a caller blocks nothing.
func (i *Intent) blocksLater(terms Terms, now Moment) bool {
	switch {
	case i.Ordering == "":
		return false
	case i.State == Sending:
		return true
	case i.State != Queued && (i.State != Unknown || i.Ordering != Strict):
		return false
	case i.Held || i.Origin == Begun || i.Origin == Imported:
		return false
	case i.Order != nil:
		return true
	}
	// A file that cannot be read does not say whether the write needs its caller.
	return i.SupersededBy == 0 && !i.pastNotAfter(now) && (i.wanted(terms, now) || !terms.Usable())
}

// newerWrites finds the newest write that follows an intent and may have run, and a later one that is making its first try.
func newerWrites(relations Relations, intent *Intent) (run, inFlight ID, err error) {
	for _, list := range []List{RunList, ImportedList} {
		newest, err := relations.Neighbour(intent, list, 0)
		for err == nil && newest != nil && newest.follows(intent) {
			if newest.mayHaveRun() {
				return newest.ID, inFlight, nil
			}
			// It may yet be turned away.
			inFlight = newest.ID
			newest, err = relations.Neighbour(intent, list, newest.ID)
		}
		if err != nil {
			return 0, 0, err
		}
	}
	return 0, inFlight, nil
}

// takePlace works out whether an intent has been superseded, and which write it must wait for.
func takePlace(ledger Ledger, intent *Intent, now Moment) error {
	relations, related := ledger.(Relations)
	intent.WaitsFor = 0
	if related && intent.Ordering != "" && intent.recalling() {
		return yieldRecall(relations, intent)
	}
	if !related || intent.Ordering == "" || intent.State.Settled() {
		return nil
	}
	run, inFlight, err := newerWrites(relations, intent)
	if err != nil {
		return err
	}
	if run != 0 {
		intent.supersede(run, now)
	}
	if intent.State != Queued && intent.State != Unknown || !intent.In(OpenList) {
		return nil
	}
	intent.WaitsFor = inFlight
	blocker, err := relations.Neighbour(intent, BlockingList, intent.ID)
	if blocker != nil {
		intent.WaitsFor = blocker.ID
	}
	return err
}

func (i *Intent) supersede(by ID, now Moment) {
	// Whoever ordered a retry accepted to undo the writes that they knew of, and no other.
	news := i.SupersededBy == 0 || i.SupersededBy != by && i.mayBeRetried()
	i.SupersededBy = by
	if news {
		i.learnOfLater(by, now)
	}
}

func (i *Intent) mayBeRetried() bool { return i.Order != nil || i.Approval != nil }

func (i *Intent) learnOfLater(by ID, now Moment) {
	grounds := fmt.Sprintf("intent %d, a later write to %s, may have run", by, i.Resource)
	i.recordTurn(Event{At: now.Wall, Actor: reconcilerActor, Kind: EventSuperseded, Grounds: grounds})
	i.VoidOrder(Superseded.Explain(), now)
	if i.State == Review && i.Reason != KeyConflict && i.Reason != WasDisputed {
		i.Reason = Superseded
	}
}

// tellNeighbours advances the other writes to a resource that a saved change has stopped or set free.
func tellNeighbours(ledger Ledger, before, after *Intent, terms Terms, now Moment) error {
	relations, related := ledger.(Relations)
	if !related || after.Ordering == "" {
		return nil
	}
	knownToHaveRun := before.Ordering != "" && before.mayHaveRun()
	// A write that is itself superseded may still be newer than one that is not, since imports go by their times.
	ran := after.mayHaveRun() && !knownToHaveRun
	landed := before.State == Sending && after.State != Sending
	if ran && after.Origin != Imported || landed {
		isLater := func(other *Intent) bool { return other.ID >= after.ID }
		tell := func(older *Intent) error {
			// A still newer write hides this one from takePlace, and whoever accepted to undo that did not know of this.
			if ran && after.follows(older) && older.SupersededBy != after.ID && older.mayBeRetried() {
				older.learnOfLater(after.ID, now)
			}
			return nil
		}
		if err := advanceOpen(ledger, relations, after, 0, isLater, tell, terms, now); err != nil {
			return err
		}
	}
	if ran {
		if err := advanceImports(ledger, relations, after, terms, now); err != nil {
			return err
		}
	}
	if !before.Blocks || after.Blocks {
		return nil
	}
	// The writes behind the next one that blocks are waiting for that one.
	blocks := func(other *Intent) bool { return other.Blocks }
	return advanceOpen(ledger, relations, after, after.ID, blocks, func(*Intent) error { return nil }, terms, now)
}

// advanceImports is for a resource with imported writes, where the ids do not say which came before one that has run.
func advanceImports(ledger Ledger, relations Relations, run *Intent, terms Terms, now Moment) error {
	imported, err := relations.Neighbour(run, ImportedList, 0)
	if imported == nil || err != nil {
		return err
	}
	after := run.ID
	if run.Origin == Imported {
		after = 0
	}
	for {
		next, err := relations.Neighbour(run, OpenList, after)
		if next == nil || err != nil {
			return err
		}
		after = next.ID
		if !run.follows(next) {
			continue
		}
		_, err = Apply(ledger, next.ID, terms, now, func(older *Intent) error {
			// Whoever ordered a retry did not know of this write, even if a still newer one had superseded theirs.
			older.VoidOrder(Superseded.Explain(), now)
			return nil
		})
		if err != nil {
			return err
		}
	}
}

// advanceOpen applies a change to the open writes to a resource that come after an id, up to and with the one that isLast.
func advanceOpen(
	ledger Ledger, relations Relations, of *Intent, after ID, isLast func(*Intent) bool, change func(*Intent) error, terms Terms, now Moment,
) error {
	for {
		next, err := relations.Neighbour(of, OpenList, after)
		if next == nil || err != nil || next.ID == of.ID {
			return err
		}
		_, err = Apply(ledger, next.ID, terms, now, change)
		if err != nil || isLast(next) {
			return err
		}
		after = next.ID
	}
}
