// Package backend is the one interface below storage.Store: ordered tables of bytes, with transactions.
// Records, checksums, indexes, counts, history and group commit are written once, above it.
// The package contract holds every backend to what is said here.
package backend

import "bytes"

// KeyBytesMax is the longest key. No key is empty.
const KeyBytesMax = 32768

// Table is an ordered map from keys to values, with one counter, its sequence.
type Table struct {
	Name string
	// Fill is a hint of how tightly to pack the table, from 0 to 1. Zero leaves it to the backend.
	Fill float64
	// Optional means that a Catalogue makes the table at its first write, and that it reads as empty until then.
	Optional bool
	// Cold is a hint that a row is seldom read by its key soon after it is written, and so is not worth keeping in memory.
	Cold bool
}

func (t Table) String() string { return t.Name }

// Backend holds the tables.
type Backend interface {
	// Begin starts a transaction on one snapshot. Any number may read, but the caller starts one writer at a time.
	// After Close it gives ErrClosed.
	Begin(write bool) (Txn, error)
	// Close waits for the readers. No writer may be under way.
	Close() error
}

// Txn is a transaction, for one goroutine. It sees its own writes.
// Neither the slices that it is given nor those that it returns may be altered, and the latter last until it ends.
type Txn interface {
	// Get returns nil if there is no such key. An empty value is not nil. It does not keep key, which may be reused.
	Get(table Table, key []byte) ([]byte, error)
	Scan(keys Range) Cursor
	Put(table Table, key, value []byte) error
	Delete(table Table, key []byte) error
	// Sequence starts at zero, and is rolled back like any other write.
	Sequence(table Table) (uint64, error)
	SetSequence(table Table, to uint64) error
	// Commit returns nil only once the writes are durable. OutcomeOf says what an error means for them.
	Commit() error
	// Rollback does nothing if the transaction has ended.
	Rollback()
}

// Cursor goes through a Range. It sees what its transaction writes ahead of it.
type Cursor interface {
	// Next returns a nil key at the end.
	Next() (key, value []byte, err error)
}

// Range is the keys of a table that start with Prefix, in the order of their bytes.
type Range struct {
	Table  Table
	Prefix []byte
	// Start, if set, leaves out the keys below it. In reverse it leaves out itself and the keys above it.
	Start   []byte
	Reverse bool
	// Expect is a hint of how many keys will be read. It does not end the range.
	Expect int
}

// Key is the range to give to Prefetch before a Get.
func Key(table Table, key []byte) Range { return Range{Table: table, Prefix: key, Expect: 1} }

// Lower is the least key that the range may hold.
func (r Range) Lower() []byte {
	if !r.Reverse && bytes.Compare(r.Start, r.Prefix) > 0 {
		return r.Start
	}
	return r.Prefix
}

// Upper is above every key of the range, and nil if no key is.
func (r Range) Upper() []byte {
	upper := afterPrefix(r.Prefix)
	if r.Reverse && len(r.Start) > 0 && (upper == nil || bytes.Compare(r.Start, upper) < 0) {
		return r.Start
	}
	return upper
}

func afterPrefix(prefix []byte) []byte {
	for n := len(prefix) - 1; n >= 0; n-- {
		if prefix[n] < 0xFF {
			after := bytes.Clone(prefix[:n+1])
			after[n]++
			return after
		}
	}
	return nil
}
