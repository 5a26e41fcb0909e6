package storage

import (
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage/internal/backend"
)

// shortFingerprint is as much of a fingerprint as is indexed.
type shortFingerprint [16]byte

func shorten(fingerprint queue.Fingerprint) shortFingerprint { return shortFingerprint(fingerprint[:]) }

// outgoingPiles hold the intents that are isOutgoing, beside some that are in doubt.
var outgoingPiles = Piles(queue.Queued, queue.Sending)

// isOutgoing reports whether an intent is on its way, has never been in doubt, and is no part of a backlog.
func isOutgoing(intent *queue.Intent) bool {
	return isOnItsWay(intent) && !intent.Doubted && !intent.Backlogged
}

func isOnItsWay(intent *queue.Intent) bool {
	return intent != nil && (intent.State == queue.Queued || intent.State == queue.Sending)
}

// outgoingDefault is how many writes may be on their way before further ones are a backlog.
const outgoingDefault = 50_000

// outgoing finds such intents by fingerprint. Fingerprints are in no order, so an index of them in the file would cost
// every write two pages of its own. Each is kept in its pile's entry instead, and read from there at the start.
//
// It may list too much, since a transaction adds to it at once and takes away only once it has ended.
type outgoing struct {
	mutex sync.Mutex
	ids   map[shortFingerprint][]queue.ID
	// onTheirWay counts the intents in outgoingPiles, and limit is where a backlog starts.
	onTheirWay, limit int
}

// load stops where the rest is a backlog. No write is outgoing that came behind one, so they all lie near the piles' starts.
func (o *outgoing) load(tx *Tx) error {
	o.ids, o.onTheirWay = map[shortFingerprint][]queue.ID{}, 0
	for _, count := range tx.Counts() {
		if slices.Contains(outgoingPiles, count.Pile) {
			o.onTheirWay += count.Intents
		}
	}
	left := readCount(tx.lookUp(countsBucket, []byte(outgoingCountKey)))
	tx.prefetchPiles(outgoingPiles, idRange{})
	var cursors []backend.Cursor
	for _, pile := range outgoingPiles {
		cursors = append(cursors, tx.txn.Scan(backend.Range{Table: pilesBucket, Prefix: pile.prefix()}))
	}
	// A twin that is missed is a write made twice, so the count is not trusted to cut the walk short before the limit.
	for walked := 0; len(cursors) > 0 && (left > 0 || walked < o.limit); walked++ {
		cursors = slices.DeleteFunc(cursors, func(cursor backend.Cursor) bool {
			key, value := tx.next(cursor)
			if len(value) == timeBytes+len(shortFingerprint{}) {
				o.add(listing{shortFingerprint(value[timeBytes:]), trailingID(key)})
				left--
			}
			return key == nil
		})
	}
	return tx.err
}

// isBacklog reports whether a new write comes behind too many others, among them so many of its own transaction.
func (o *outgoing) isBacklog(own int) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.onTheirWay+own >= o.limit
}

// OutgoingIDs lists the intents whose plans are not in the timetable, oldest first. It may list some that have moved on.
func (s *Store) OutgoingIDs() []queue.ID {
	s.outgoing.mutex.Lock()
	var all []queue.ID
	for _, ids := range s.outgoing.ids {
		all = append(all, ids...)
	}
	s.outgoing.mutex.Unlock()
	slices.Sort(all)
	return slices.Compact(all)
}

// listing is one intent under its fingerprint.
type listing struct {
	fingerprint shortFingerprint
	id          queue.ID
}

func listingOf(intent *queue.Intent) listing {
	return listing{shorten(intent.Fingerprint()), intent.ID}
}

// add reports whether the listing is new.
func (o *outgoing) add(added listing) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	at, found := slices.BinarySearch(o.ids[added.fingerprint], added.id)
	if !found {
		o.ids[added.fingerprint] = slices.Insert(o.ids[added.fingerprint], at, added.id)
	}
	return !found
}

func (o *outgoing) remove(removed listing) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	ids := o.ids[removed.fingerprint]
	if at, found := slices.BinarySearch(ids, removed.id); found && len(ids) == 1 {
		delete(o.ids, removed.fingerprint)
	} else if found {
		o.ids[removed.fingerprint] = slices.Delete(ids, at, at+1)
	}
}

// keepsListing reports whether an intent is outgoing under one fingerprint before and after a change.
func keepsListing(before, after *queue.Intent) bool {
	if !isOutgoing(before) || !isOutgoing(after) {
		return false
	}
	sameMeaning := before.TwinHash != "" && before.TwinHash == after.TwinHash && before.Scope == after.Scope
	return sameMeaning || before.Fingerprint() == after.Fingerprint()
}

func (t *Tx) noteOutgoing(before, after *queue.Intent) {
	if t.outgoing == nil || !isOutgoing(after) || keepsListing(before, after) {
		return
	}
	if added := listingOf(after); t.outgoing.add(added) {
		t.listings = append(t.listings, added)
	}
}

// follow forgets the intents that a commit has left settled or in doubt.
func (o *outgoing) follow(committed *Tx) {
	arrived := 0
	for _, change := range committed.changes {
		if isOnItsWay(change.After) {
			arrived++
		}
		if isOnItsWay(change.Before) {
			arrived--
		}
		if isOutgoing(change.Before) && !keepsListing(change.Before, committed.loaded[change.After.ID]) {
			o.remove(listingOf(change.Before))
		}
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.onTheirWay += arrived
}

// undo forgets what a transaction added that surely did not take effect.
func (o *outgoing) undo(dropped *Tx) {
	for _, each := range dropped.listings {
		o.remove(each)
	}
}

// before gives the newest id below a bound, and zero if there is none.
func (o *outgoing) before(fingerprint shortFingerprint, bound queue.ID) queue.ID {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if at, _ := slices.BinarySearch(o.ids[fingerprint], bound); at > 0 {
		return o.ids[fingerprint][at-1]
	}
	return 0
}

// ByFingerprint returns the intents with this fingerprint for which MayMakeTwins holds, newest first.
func (t *Tx) ByFingerprint(fingerprint queue.Fingerprint) iter.Seq2[*queue.Intent, error] {
	return func(yield func(*queue.Intent, error) bool) {
		short := shorten(fingerprint)
		cursor := t.txn.Scan(backend.Range{Table: fingerprintsBucket, Prefix: short[:]})
		key, _ := t.next(cursor)
		for last := ^queue.ID(0); ; {
			if t.err != nil {
				yield(nil, t.err)
				return
			}
			var filed queue.ID
			if key != nil {
				filed = ^trailingID(key)
			}
			if last = max(filed, t.outgoing.before(short, last)); last == 0 {
				return
			}
			intent, err := t.Intent(last)
			if last == filed {
				key, _ = t.next(cursor)
			} else if refusal, absent := errors.AsType[*queue.Refusal](err); absent && refusal.Code == queue.Missing ||
				err == nil && (!isOutgoing(intent) || intent.Fingerprint() != fingerprint) {
				continue
			}
			if !yield(intent, err) {
				return
			}
		}
	}
}
