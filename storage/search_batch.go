package storage

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage/internal/backend"
)

// batch is some intents of one volume: late ones, and those that the index has not come to.
type batch struct {
	// These are the ids that were chosen, each list in order. unread is all of them that have yet to be read.
	late, resting, restless, unread []queue.ID

	volume   queue.ID
	members  []member
	postings []posting
	// reached is the last id that was taken. damaged is those that could not be read, and are not late yet.
	reached queue.ID
	damaged []queue.ID
}

type member struct {
	id queue.ID
	// stamp tells whether a late intent has changed since it was read. It is nil for any other.
	stamp []byte
	when  time.Time
}

// claim chooses the intents, and has any change to them from now on noted. To claim in vain only costs time.
func (b *batch) claim(t *Tx) error {
	b.late = t.lateIDs()
	b.resting, b.restless = t.ripe(IndexBatch - len(b.late))
	b.unread = slices.Concat(b.late, b.resting, b.restless)
	slices.Sort(b.unread)
	b.unread = slices.Compact(b.unread)
	*t.claimed = reach{resting: lastUpTo(b.resting, math.MaxUint64), restless: lastUpTo(b.restless, math.MaxUint64)}
	return nil
}

// lastUpTo gives the last of some sorted ids that is within a bound, or zero.
func lastUpTo(ids []queue.ID, bound queue.ID) queue.ID {
	count := sort.Search(len(ids), func(n int) bool { return ids[n] > bound })
	if count == 0 {
		return 0
	}
	return ids[count-1]
}

// nextFew gives the intents that are read from one snapshot.
func (b *batch) nextFew() []queue.ID { return b.unread[:min(len(b.unread), readsPerSnapshot)] }

// nextKeys gives all that gather will read.
func (b *batch) nextKeys() []backend.Range {
	few := b.nextFew()
	late := slices.DeleteFunc(slices.Clone(few), func(id queue.ID) bool { return !b.isLate(id) })
	return append(recordRanges(few, intentsBucket, requestsBucket), recordRanges(late, lateBucket)...)
}

// gather reads the next few intents.
func (b *batch) gather(t *Tx) error {
	few := b.nextFew()
	b.unread = b.unread[len(few):]
	for _, id := range few {
		if len(b.postings) >= postingsMax || len(b.members) > 0 && id>>volumeBits != b.volume {
			b.unread = nil
			break
		}
		b.take(t, id)
	}
	return nil
}

func (b *batch) isLate(id queue.ID) bool {
	_, late := slices.BinarySearch(b.late, id)
	return late
}

// take leaves a damaged intent late, where a search reports it and it does not hold up the others.
func (b *batch) take(t *Tx, id queue.ID) {
	b.reached = id
	intent, err := t.Peek(id)
	var body []byte
	if err == nil {
		body, err = t.body(id)
	}
	if err != nil {
		if !b.isLate(id) {
			b.damaged = append(b.damaged, id)
		}
		return
	}
	taken := member{id: id, when: whenOf(intent)}
	if b.isLate(id) {
		taken.stamp = bytes.Clone(t.lookUp(lateBucket, idKey(id)))
	}
	b.volume = id >> volumeBits
	b.members = append(b.members, taken)
	b.add(intent, body)
}

func (b *batch) add(intent *queue.Intent, body []byte) {
	terms := labelsOf(intent)
	if bytes.IndexByte(body, 0) >= 0 {
		body = body[:min(len(body), binaryIndexedMax)]
	}
	if len(body) > textIndexedMax {
		body, terms = nil, append(terms, termOf(unreadTerm, nil))
	}
	if cap(b.postings)-len(b.postings) < len(body) {
		// Left to append, a list this long would be copied five times over.
		b.postings = slices.Grow(b.postings, min(len(b.postings), postingsMax/2))
	}
	for _, each := range terms {
		b.postings = append(b.postings, postingOf(each, intent.ID))
	}
	post := func(token []byte) { b.postings = append(b.postings, postingOf(termOf(tokenTerm, token), intent.ID)) }
	for _, text := range [][]byte{namesOf(intent), body} {
		eachReading(text, func(reading []byte) {
			eachToken(reading, func(token []byte) {
				post(token)
				eachPart(token, post)
			})
		})
	}
}

// sortPostings is a radix sort by term, which keeps the order of places. It is several times as fast as slices.Sort.
func sortPostings(postings []posting) []posting {
	const digitBits, digits = 11, 1 << 11
	sorted := make([]posting, len(postings))
	for shift := volumeBits; shift < volumeBits+32; shift += digitBits {
		var starts [digits + 1]int
		for _, each := range postings {
			starts[each>>shift%digits+1]++
		}
		for digit := range digits {
			starts[digit+1] += starts[digit]
		}
		for _, each := range postings {
			sorted[starts[each>>shift%digits]] = each
			starts[each>>shift%digits]++
		}
		postings, sorted = sorted, postings
	}
	return postings
}

func (t *Tx) addPostings(number queue.ID, postings []posting) error {
	v := volume{tx: t, number: number}
	v.prefetch(postings)
	var merged []byte
	for len(postings) > 0 {
		shard, count := postings[0].term().shard(), leading(postings, func(each posting) uint16 { return each.term().shard() })
		if content, sound := v.read(shard); sound {
			merged = appendWithPostings(merged[:0], content, postings[:count])
			if err := v.write(shard, merged); err != nil {
				return err
			}
		}
		postings = postings[count:]
	}
	return nil
}

// finish makes the index answer for the intents that were taken.
func (b *batch) finish(t *Tx) error {
	var errs []error
	for _, id := range b.damaged {
		errs = append(errs, t.markLate(id))
	}
	return errors.Join(append(errs,
		b.clearLate(t), b.recordTimes(t),
		t.extendReach(searchBucket, lastUpTo(b.resting, b.reached)),
		t.extendReach(openSearchBucket, lastUpTo(b.restless, b.reached)),
	)...)
}

func (t *Tx) extendReach(table backend.Table, to queue.ID) error {
	if to == 0 {
		return nil
	}
	return t.setSequence(table, uint64(to))
}

// clearLate takes the intents off the late list, unless they have changed again.
func (b *batch) clearLate(t *Tx) error {
	t.prefetchRecords(b.late, lateBucket)
	for _, each := range b.members {
		key := idKey(each.id)
		if each.stamp == nil || !bytes.Equal(t.lookUp(lateBucket, key), each.stamp) {
			continue
		}
		if err := t.delete(lateBucket, key); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) recordTimes(t *Tx) error {
	v := volume{tx: t, number: b.volume}
	old, sound := v.read(zonesShard)
	if !sound || len(b.members) == 0 {
		return nil
	}
	table := make([]byte, zones*zoneBytes)
	copy(table, old)
	for _, each := range b.members {
		widenZone(table, each.id, each.when)
	}
	return v.write(zonesShard, table)
}
