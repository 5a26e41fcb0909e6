package storage

import (
	"bytes"
	"iter"
)

// Blobs is a Shelf whose documents each come with raw bytes, which are read only when they are asked for.
type Blobs[T any] string

// Put stores a document with its bytes.
func (b Blobs[T]) Put(tx *Tx, name string, document T, raw []byte) error {
	return putSealed(tx, shelvesBucket, Shelf[T](b).key(name), document, raw)
}

// Get returns a document with its bytes, and whether there is one.
func (b Blobs[T]) Get(tx *Tx, name string) (document T, raw []byte, found bool, err error) {
	key := Shelf[T](b).key(name)
	sealed := tx.bolt.Bucket(shelvesBucket).Get(key)
	if sealed == nil {
		return document, nil, false, nil
	}
	document, raw, err = unseal[T](shelvesBucket, key, sealed)
	return document, raw, err == nil, err
}

// Has reports whether there is a document, and reads none of it.
func (b Blobs[T]) Has(tx *Tx, name string) bool {
	return tx.bolt.Bucket(shelvesBucket).Get(Shelf[T](b).key(name)) != nil
}

// Delete removes a document and its bytes, if there is one.
func (b Blobs[T]) Delete(tx *Tx, name string) error { return Shelf[T](b).Delete(tx, name) }

// Names walks the documents' names in order.
func (b Blobs[T]) Names(tx *Tx) iter.Seq[string] {
	return func(yield func(string) bool) {
		prefix, cursor := Shelf[T](b).key(""), tx.bolt.Bucket(shelvesBucket).Cursor()
		for key, _ := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, _ = cursor.Next() {
			if !yield(string(key[len(prefix):])) {
				return
			}
		}
	}
}
