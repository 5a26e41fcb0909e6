package bolt

import (
	"bytes"
	"encoding/binary"

	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/indoubt/indoubt/storage/internal/backend"
)

var _ backend.Journalled = (*Txn)(nil)

// draft is what a writer on a DB has for its commit, beside its fork of the overlay.
type draft struct {
	entry entryBuilder
	// folds means that the commit goes to the buckets, so the entry is no longer kept up.
	folds bool
}

// Fold implements backend.Journalled.
func (t *Txn) Fold() {
	if t.draft != nil {
		t.draft.folds = true
	}
}

// FoldedNeighbours implements backend.Journalled. It is for a writer on a DB, whose buckets do not change under it.
func (t *Txn) FoldedNeighbours(table backend.Table, key []byte) (before, after backend.Entry, err error) {
	index, err := t.open(table)
	if err != nil || t.tables[index].bucket == nil {
		return before, after, err
	}
	opened := &t.tables[index]
	cursor := &opened.lookup
	after.Key, after.Value = cursor.Seek(key)
	if after.Key == nil {
		before.Key, before.Value = cursor.Last()
	} else {
		before.Key, before.Value = cursor.Prev()
	}
	for t.isDeleted(opened, before.Key) {
		before.Key, before.Value = cursor.Prev()
	}
	if t.isDeleted(opened, after.Key) {
		cursor.Seek(key)
	}
	for t.isDeleted(opened, after.Key) {
		after.Key, after.Value = cursor.Next()
	}
	return before, after, nil
}

// isDeleted reports whether the overlay has deleted a key.
func (t *Txn) isDeleted(opened *openTable, key []byte) bool {
	if key == nil {
		return false
	}
	t.probe.key = key
	changed := opened.pending.get(&t.probe)
	return changed != nil && changed.value == nil
}

// edit returns a table's changes, which are then this transaction's own.
func (t *Txn) edit(opened *openTable, table backend.Table) *overlayTable {
	if opened.edits == 0 {
		opened.pending = t.overlay.edit(table)
	}
	opened.edits++
	return opened.pending
}

// record returns a key and a value that last as long as the overlay is used.
func (t *Txn) record(kind writeKind, table string, key, value []byte) (keptKey, keptValue []byte) {
	size := t.draft.entry.size + len(value)
	if len(value) > journalledValueMax || size > entryBytesMax || t.overlay.bytes+size > journalBytesMax {
		t.draft.folds = true
	}
	if !t.draft.folds {
		return t.draft.entry.add(kind, table, key, value)
	}
	// This overlay ends with the transaction, for which the caller leaves its value alone.
	if value == nil {
		value = []byte{}
	}
	return bytes.Clone(key), value
}

// putPending refuses now what bbolt would refuse at the fold, when it would be too late.
func (t *Txn) putPending(opened *openTable, table backend.Table, key, value []byte) error {
	if len(key) == 0 {
		return bolterrors.ErrKeyRequired
	}
	if len(key) > backend.KeyBytesMax {
		return bolterrors.ErrKeyTooLarge
	}
	key, value = t.record(putWrite, table.Name, key, value)
	t.edit(opened, table).changes.SetHint(&change{key: key, value: value}, &opened.near)
	return nil
}

func (t *Txn) deletePending(opened *openTable, table backend.Table, key []byte) {
	if len(key) == 0 || len(key) > backend.KeyBytesMax {
		return
	}
	key, _ = t.record(deleteWrite, table.Name, key, nil)
	changes := t.edit(opened, table).changes
	t.probe.key = key
	// Most entries of an index come and go between two folds, and then leave nothing for scans to step over.
	// Any other key is nearly always in the bucket, so that is not searched for it.
	if _, pending := changes.Delete(&t.probe); !pending || opened.get(key) != nil {
		changes.Set(&change{key: key})
	}
}

func (t *Txn) setPendingSequence(opened *openTable, table backend.Table, to uint64) {
	var value [8]byte
	binary.BigEndian.PutUint64(value[:], to)
	t.record(sequenceWrite, table.Name, nil, value[:])
	t.edit(opened, table).sequence = &to
}

// writeOut hands the draft to bbolt, and returns the overlay that goes with the commit.
func (t *Txn) writeOut() (*overlay, error) {
	if t.draft.folds {
		return &overlay{commit: t.overlay.commit}, t.overlay.foldInto(t.tx)
	}
	// bbolt would keep a smaller entry inside its parent's page, where one fault could cost many.
	t.draft.entry.padTo(t.db.pageSize / 4)
	// bbolt copies the entry as it commits, so one buffer serves them all.
	t.db.entry = t.draft.entry.appendTo(t.db.entry[:0], t.overlay.commit)
	t.db.spareChunk = t.draft.entry.spare()
	t.overlay.entries++
	t.overlay.bytes += len(t.db.entry)
	return t.overlay, appendEntry(t.tx, t.db.entry, t.overlay.entries == 1)
}
