package storage

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage/internal/backend"
	"github.com/indoubt/indoubt/storage/internal/bolt"
)

// Every index follows from the intents alone, and can be built again from them.
// An entry in a pile also has its fingerprint while outgoing, or its first send and lease end while in doubt.
var (
	keysBucket         = backend.Table{Name: "keys", Cold: true}         // destination, key, inverted id: its scope, or else a keyCheck
	fingerprintsBucket = backend.Table{Name: "fingerprints", Cold: true} // fingerprint, inverted id, once it has been in doubt
	remoteIDsBucket    = backend.Table{Name: "remote-ids", Cold: true}   // destination, remote id, inverted id

	pilesBucket     = backend.Table{Name: "piles", Fill: historyFill, Cold: true} // pile, id: when it is due, and more
	countsBucket    = backend.Table{Name: "counts"}
	resourcesBucket = backend.Table{Name: "resources"} // destination, scope and resource, list, position in that list

	indexBuckets = []backend.Table{keysBucket, fingerprintsBucket, remoteIDsBucket, pilesBucket, countsBucket, resourcesBucket, watchedBucket,
		aliasesBucket, timetableBucket}
)

const (
	// holdersMax bounds the work for a remote id that a wrong selector gives to every intent.
	holdersMax = 32
	// plainNameMax is the longest name that is indexed as it is. Plain names arrive nearly in order, which is faster.
	plainNameMax = 200
	timeBytes    = 8
)

type entry struct {
	bucket     backend.Table
	key, value []byte
}

// namePrefix leaves room for the id that follows it in an entry.
func namePrefix(destination, name string) []byte {
	length := len(name)
	if length > plainNameMax {
		sum := sha256.Sum256([]byte(name))
		name, length = string(sum[:]), plainNameMax+1
	}
	prefix := make([]byte, 0, len(destination)+2+len(name)+8)
	prefix = append(prefix, destination...)
	prefix = append(prefix, 0, byte(length))
	return append(prefix, name...)
}

func appendTime(key []byte, when time.Time) []byte {
	if when.IsZero() {
		return binary.BigEndian.AppendUint64(key, 0)
	}
	return binary.BigEndian.AppendUint64(key, uint64(max(1, when.UnixMicro())))
}

func readTime(key []byte) time.Time {
	if micros := binary.BigEndian.Uint64(key); micros != 0 {
		return time.UnixMicro(int64(micros))
	}
	return time.Time{}
}

// entries gives an intent's entry in each index, always in the same order, with a nil key where it has none.
func entries(intent *queue.Intent) [10 + timetableSlots]entry {
	all := [10 + timetableSlots]entry{
		{bucket: keysBucket}, {bucket: fingerprintsBucket}, {bucket: remoteIDsBucket}, {bucket: pilesBucket},
		{bucket: resourcesBucket}, {bucket: resourcesBucket}, {bucket: resourcesBucket}, {bucket: watchedBucket},
		{bucket: aliasesBucket}, {bucket: aliasesBucket},
	}
	for n := range timetableSlots {
		all[10+n].bucket = timetableBucket
	}
	if intent == nil {
		return all
	}
	for n, key := range timetableKeys(intent) {
		all[10+n].key = key
	}
	id, newestFirst := idKey(intent.ID), idKey(^intent.ID)
	all[0].key = keyEntry(intent.Destination, intent.LookupKey(), intent.ID)
	all[0].value = keyCheck(all[0].key)
	if intent.Scope != "" {
		all[0].value = join(all[0].key, []byte(intent.Scope), nil)
	}
	all[4].key = resourceKey(intent, queue.OpenList)
	all[5].key = resourceKey(intent, queue.BlockingList)
	all[6].key = resourceKey(intent, queue.RunList)
	if intent.Origin == queue.Imported {
		all[6].key = resourceKey(intent, queue.ImportedList)
	}
	all[7].key, all[7].value = watchedEntry(intent)
	all[8].key, all[9].key = aliasEntries(intent)
	var fingerprint shortFingerprint
	if intent.MayMakeTwins() {
		if fingerprint = shorten(intent.Fingerprint()); !isOutgoing(intent) {
			all[1].key = slices.Concat(fingerprint[:], newestFirst)
		}
	}
	if intent.RemoteID != "" {
		all[2].key = keyEntry(intent.Destination, intent.RemoteID, intent.ID)
	}
	all[3].key = slices.Concat([]byte{pileOf(intent).code()}, id)
	if due := intent.Plan.Due(); intent.State.Decidable() || isOutgoing(intent) || !due.IsZero() {
		all[3].value = appendTime(make([]byte, 0, 24), due)
	}
	if isOutgoing(intent) {
		all[3].value = append(all[3].value, fingerprint[:]...)
	} else if intent.State.Decidable() {
		all[3].value = appendTime(appendTime(all[3].value, intent.FirstSentAt), intent.Lease.EndsAt())
	}
	return all
}

func (t *Tx) index(before, after *queue.Intent) error {
	var err error
	old := entries(before)
	for n, fresh := range entries(after) {
		sameKey := bytes.Equal(old[n].key, fresh.key)
		if old[n].key != nil && !sameKey {
			err = errors.Join(err, t.delete(fresh.bucket, old[n].key))
		}
		if fresh.key != nil && !sameKey {
			err = errors.Join(err, t.putNew(fresh.bucket, fresh.key, fresh.value))
		} else if fresh.key != nil && !bytes.Equal(old[n].value, fresh.value) {
			err = errors.Join(err, t.put(fresh.bucket, fresh.key, fresh.value))
		}
	}
	t.count(before, -1)
	t.count(after, 1)
	t.countDoubt(before, after)
	return err
}

// rebuildChunk keeps a rebuild's transactions small: bbolt is slow to put many scattered keys in one.
const rebuildChunk = 5000

// rebuildIndexes makes every index anew from the intents, but for the search index, which is left to IndexSettled.
// It takes many commits, so it is for a copy that is put to use only afterwards.
func rebuildIndexes(file bolt.File) error {
	if err := file.DropTables(slices.Concat(indexBuckets, searchBuckets)...); err != nil {
		return err
	}
	err := update(file, func(tx *Tx) error { return tx.createTables(indexBuckets...) })
	for next := idKey(0); next != nil && err == nil; {
		err = update(file, func(tx *Tx) (err error) {
			next, err = tx.indexChunk(next)
			return err
		})
	}
	return err
}

// indexChunk returns the key at which the next chunk starts, and nil after the last.
func (t *Tx) indexChunk(start []byte) ([]byte, error) {
	done := 0
	for key, stored := range t.scan(backend.Range{Table: intentsBucket, Start: start}) {
		if done == rebuildChunk {
			return bytes.Clone(key), nil
		}
		intent, _, err := unseal[*queue.Intent](intentsBucket, key, stored)
		if err != nil {
			return nil, err
		}
		if err := t.index(nil, intent); err != nil {
			return nil, err
		}
		done++
	}
	return nil, t.err
}

// listedIDs gives the ids that an index lists under a prefix, newest first.
func (t *Tx) listedIDs(bucket backend.Table, prefix []byte) iter.Seq[queue.ID] {
	return func(yield func(queue.ID) bool) {
		for key := range t.withPrefix(bucket, prefix) {
			if !yield(^trailingID(key)) {
				return
			}
		}
	}
}

// ByKey returns the newest intent with this key, or nil.
func (t *Tx) ByKey(destination, key string) (*queue.Intent, error) {
	for id := range t.listedIDs(keysBucket, namePrefix(destination, key)) {
		intent, err := t.Intent(id)
		if err == nil && (intent.Destination != destination || intent.LookupKey() != key) {
			return nil, &DamagedError{Bucket: keysBucket.Name, Key: namePrefix(destination, key)}
		}
		return intent, err
	}
	return nil, t.err
}

// ByRemoteID returns the newest intents that were given this remote id.
func (t *Tx) ByRemoteID(destination, remoteID string) ([]*queue.Intent, error) {
	var holders []*queue.Intent
	ids := t.listedIDs(remoteIDsBucket, namePrefix(destination, remoteID))
	for id := range t.withRecords(ids, intentsBucket) {
		intent, err := t.Intent(id)
		if err != nil || len(holders) == holdersMax {
			return holders, err
		}
		holders = append(holders, intent)
	}
	return holders, t.err
}
