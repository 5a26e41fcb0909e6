package main

import (
	"iter"

	"github.com/indoubt/indoubt/queue"
)

// bareLedger lets queue's rules run on one intent in memory. It looks nothing up, and stores nothing.
type bareLedger struct{ intent *queue.Intent }

var _ interface {
	queue.Ledger
	Peek(id queue.ID) (*queue.Intent, error)
} = (*bareLedger)(nil)

func (l *bareLedger) Intent(queue.ID) (*queue.Intent, error) { return l.intent.Clone(), nil }

// Peek spares queue.Apply a copy.
func (l *bareLedger) Peek(queue.ID) (*queue.Intent, error) { return l.intent, nil }

func (l *bareLedger) ByKey(string, string) (*queue.Intent, error) { return nil, nil }

func (l *bareLedger) ByFingerprint(queue.Fingerprint) iter.Seq2[*queue.Intent, error] {
	return func(func(*queue.Intent, error) bool) {}
}

func (l *bareLedger) ByRemoteID(string, string) ([]*queue.Intent, error) { return nil, nil }

func (l *bareLedger) NextID() (queue.ID, error) { return 1, nil }

func (l *bareLedger) Insert(intent *queue.Intent, _ queue.Request) error { return l.Save(intent) }

func (l *bareLedger) Save(intent *queue.Intent) error {
	intent.TakeEvents()
	l.intent = intent
	return nil
}
