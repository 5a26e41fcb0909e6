package storage

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/indoubt/indoubt/queue"
)

// stir makes one change that is possible, to one of a few requests that are registered again and again.
func stir(tx *Tx, random *rand.Rand) error {
	if tx.lastID() == 0 || random.IntN(4) == 0 {
		_, _, err := registerIn(tx, fmt.Sprint("key-", random.Uint64()), bodyOf(fmt.Sprint(random.IntN(3))))
		return err
	}
	intent, err := tx.Intent(queue.ID(tx.lastID() - random.Uint64N(min(8, tx.lastID()))))
	if err != nil {
		return err
	}
	states := []queue.State{queue.Queued, queue.Sending, queue.Rejected, queue.Cancelled, queue.Confirmed, queue.Unknown}
	intent.State = states[random.IntN(len(states))]
	intent.Doubted = intent.Doubted || intent.State == queue.Unknown
	return tx.Save(intent)
}

func expectFingerprints(tx *Tx) error {
	wanted := map[queue.Fingerprint][]queue.ID{}
	for id := queue.ID(tx.lastID()); id > 0; id-- {
		intent, err := tx.Intent(id)
		if err != nil {
			return err
		}
		ids := wanted[intent.Fingerprint()]
		if !intent.State.Settled() || intent.Doubted {
			ids = append(ids, id)
		}
		wanted[intent.Fingerprint()] = ids
	}
	for fingerprint, want := range wanted {
		var got []queue.ID
		for intent, err := range tx.ByFingerprint(fingerprint) {
			if err != nil {
				return err
			}
			got = append(got, intent.ID)
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("found %v, want %v", got, want)
		}
	}
	return nil
}

func expectNothingStale(tx *Tx) error {
	var stored outgoing
	if err := stored.load(tx); err != nil || reflect.DeepEqual(stored.ids, tx.outgoing.ids) {
		return err
	}
	return fmt.Errorf("memory holds %v, and the file %v", tx.outgoing.ids, stored.ids)
}

func TestFingerprintsAreFoundThroughRollbacksFailedCommitsAndRestarts(t *testing.T) {
	h, random, planned := newHome(t), rand.New(rand.NewPCG(1, 2)), errors.New("planned")
	var fate int
	h.options.AroundCommit = func(commit func() error) error {
		switch fate {
		case 0:
			return planned
		case 1:
			return errors.Join(commit(), planned)
		}
		return commit()
	}
	h.open()
	for range 200 {
		fate = random.IntN(10)
		err := h.Update(func(tx *Tx) error {
			for range 3 {
				if err := stir(tx, random); err != nil {
					return err
				}
			}
			if err := expectFingerprints(tx); err != nil || fate != 2 {
				return err
			}
			return planned
		})
		if !errors.Is(err, planned) {
			h.must(err)
		}
		if fate == 3 {
			h.open()
		}
		h.must(h.View(expectFingerprints))
		h.must(h.View(expectNothingStale))
	}
	h.expectSound()
}
