package queue_test

import (
	"iter"
	"slices"

	"github.com/indoubt/indoubt/queue"
)

// memoryLedger keeps intents by id, and the events that no transcript has printed yet.
type memoryLedger struct {
	intents []*queue.Intent
	unread  map[queue.ID][]queue.Event
}

func (m *memoryLedger) Intent(id queue.ID) (*queue.Intent, error) {
	if id < 1 || int(id) > len(m.intents) {
		return nil, queue.Refuse(queue.Missing, "no intent %d", id)
	}
	return m.intents[id-1].Clone(), nil
}

func (m *memoryLedger) newest(wanted func(*queue.Intent) bool) []*queue.Intent {
	var found []*queue.Intent
	for _, intent := range slices.Backward(m.intents) {
		if wanted(intent) {
			found = append(found, intent.Clone())
		}
	}
	return found
}

func (m *memoryLedger) ByKey(destination, key string) (*queue.Intent, error) {
	for _, intent := range m.newest(func(each *queue.Intent) bool { return each.Destination == destination && each.LookupKey() == key }) {
		return intent, nil
	}
	return nil, nil
}

func (m *memoryLedger) ByFingerprint(fingerprint queue.Fingerprint) iter.Seq2[*queue.Intent, error] {
	return func(yield func(*queue.Intent, error) bool) {
		for _, intent := range m.newest(func(each *queue.Intent) bool { return each.Fingerprint() == fingerprint }) {
			if (!intent.State.Settled() || intent.Doubted) && !yield(intent, nil) {
				return
			}
		}
	}
}

func (m *memoryLedger) ByRemoteID(destination, remoteID string) ([]*queue.Intent, error) {
	return m.newest(func(each *queue.Intent) bool { return each.Destination == destination && each.RemoteID == remoteID }), nil
}

func (m *memoryLedger) NextID() (queue.ID, error) { return queue.ID(len(m.intents) + 1), nil }

func (m *memoryLedger) Insert(intent *queue.Intent, _ queue.Request) error {
	m.intents = append(m.intents, nil)
	return m.Save(intent)
}

func (m *memoryLedger) Save(intent *queue.Intent) error {
	if events := intent.TakeEvents(); len(events) > 0 {
		m.unread[intent.ID] = append(m.unread[intent.ID], events...)
	}
	m.intents[intent.ID-1] = intent.Clone()
	return nil
}
