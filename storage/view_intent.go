package storage

import (
	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage/internal/backend"
)

// ViewIntent is View for a reader of one intent and its request, and of nothing else that may change.
// If the intent was written lately, it costs a store in a database no round trip.
func (s *Store) ViewIntent(id queue.ID, read func(*Tx) error) error {
	return s.viewReading(func() []backend.Range { return recordRanges([]queue.ID{id}, intentsBucket, requestsBucket) }, read)
}

// viewReading is View for a reader of some keys, and of nothing else that may change. Only a remote backend asks for them.
func (s *Store) viewReading(keys func() []backend.Range, read func(*Tx) error) error {
	recaller, able := s.backend.(backend.Recaller)
	if !able {
		return s.View(read)
	}
	txn, err := recaller.BeginReading(keys())
	if err != nil {
		return s.explainRead(err)
	}
	defer txn.Rollback()
	tx := newTx(txn, false)
	err = tx.run(read)
	s.noteDamage(tx.damage)
	return s.explainRead(err)
}
