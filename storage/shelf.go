package storage

import (
	"bytes"
	"iter"
)

// Shelf is a named set of documents of one type, for what is not an intent: destinations' states, bulk actions, drafts.
type Shelf[T any] string

func (s Shelf[T]) key(name string) []byte { return []byte(string(s) + "\x00" + name) }

// Get returns a document, and whether there is one.
func (s Shelf[T]) Get(tx *Tx, name string) (document T, found bool, err error) {
	key := s.key(name)
	sealed := tx.bolt.Bucket(shelvesBucket).Get(key)
	if sealed == nil {
		return document, false, nil
	}
	document, _, err = unseal[T](shelvesBucket, key, sealed)
	return document, err == nil, err
}

// Put stores a document.
func (s Shelf[T]) Put(tx *Tx, name string, document T) error {
	return putSealed(tx, shelvesBucket, s.key(name), document, nil)
}

// Delete removes a document, if there is one.
func (s Shelf[T]) Delete(tx *Tx, name string) error { return tx.delete(shelvesBucket, s.key(name)) }

// Backward walks the documents from the last name to the first. It is for read transactions.
func (s Shelf[T]) Backward(tx *Tx) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		prefix, bucket := s.key(""), tx.bolt.Bucket(shelvesBucket)
		cursor := bucket.Cursor()
		for key := seekBefore(cursor, []byte(string(s)+"\x01")); bytes.HasPrefix(key, prefix); key, _ = cursor.Prev() {
			document, _, err := unseal[T](shelvesBucket, key, bucket.Get(key))
			if !yield(document, err) {
				return
			}
		}
	}
}
