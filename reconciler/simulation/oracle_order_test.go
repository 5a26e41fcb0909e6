package simulation

import "github.com/indoubt/indoubt/queue"

// sharesResource reports whether two writes overwrite each other.
func (each *write) sharesResource(other *write) bool {
	same := each.resource != "" && each.resource == other.resource && each.tenant == other.tenant
	// The limits of doc.go.
	unnamed := each.hashOnly || other.hashOnly
	acrossEdit := each.tenant != "" && each.scoped != other.scoped
	undated := (each.origin == queue.Imported || other.origin == queue.Imported) && each.madeIn.w.clockWentBack
	return same && other != each && !other.forgotten && !unnamed && !acrossEdit && !undated
}

// newerThan goes by the order of registration, unless one of the two was made before it was imported.
func (each *write) newerThan(other *write) bool {
	if each.origin == queue.Imported || other.origin == queue.Imported {
		return each.madeAt.After(other.madeAt)
	}
	return each.id > other.id
}

// believedRun is what a person can see, and mayHaveRun is what happened on the wire.
func believedRun(each *write) bool { return each.seen.Doubted || each.seen.State == queue.Confirmed }

func mayHaveRun(each *write) bool { return each.doubt() != nil }

// newestRival is the newest of the later writes to a write's resource that pass a test, or nil.
func (each *write) newestRival(counts func(*write) bool) (newest *write) {
	for _, other := range each.destination.writes {
		if each.sharesResource(other) && other.newerThan(each) && counts(other) && (newest == nil || other.newerThan(newest)) {
			newest = other
		}
	}
	return newest
}

// covers reports whether accepting to undo one write, which may be nil, covers another.
func covers(accepted, undone *write) bool { return accepted != nil && !undone.newerThan(accepted) }

// superseded takes the store's word where it names a write to the same path that may have run, or was once said to.
func (each *write) superseded() bool {
	by := each.madeIn.w.byID[each.seen.SupersededBy]
	return by != nil && by.resource == each.resource && by.wasBelievedRun || each.newestRival(believedRun) != nil
}

// holdsUp reports whether later writes to its resource must wait, whatever the clocks say.
func (each *write) holdsUp() bool {
	switch each.seen.State {
	case queue.Sending:
		return true
	case queue.Queued, queue.Unknown:
		open := each.seen.State == queue.Queued || each.destination.ordering == queue.Strict
		return open && !each.waits() && each.origin != queue.Imported && each.notAfter.IsZero() && !each.superseded()
	default:
		return false
	}
}

// judgeTurn sees each attempt as it is committed.
func (w *world) judgeTurn(each *write) {
	for _, other := range each.destination.writes {
		if each.sharesResource(other) && other.id < each.id && other.restores == 0 {
			w.require(!other.holdsUp(), writesTakeTurns, each, "it is sent while %s is %s", other, other.seen.State)
		}
	}
	// A restored copy does not know what was sent after it was made.
	newer := each.newestRival(func(other *write) bool { return mayHaveRun(other) && (other.restores == 0 || believedRun(other)) })
	if newer != nil {
		w.reached("older write sent on a person's acceptance")
		w.require(covers(each.leave.mayUndo, newer), newerIsNotUndone, each, "it is sent after %s, and nobody accepted that", newer)
	}
}

// judgeOverwrite sees each run at a resource, with the send whose content it replaces.
func (w *world) judgeOverwrite(undone, sent *send) {
	if undone == nil || sent.imported || undone.imported {
		return
	}
	w.reached("resource overwritten")
	each, newer := sent.write, undone.write
	switch {
	case !each.sharesResource(newer) || !newer.newerThan(each) || each.forgotten || covers(sent.mayUndo, newer):
	case undone.denied, newer.restores > 0:
		// The store was told that the newer write did not run, or has forgotten that it did.
	case sent.leftAt <= undone.leftAt && !sent.awaited():
		w.reached("newer write undone by a request that was given up on its way")
	default:
		w.fail(newerIsNotUndone, each, "it overwrites %s", newer)
	}
}
