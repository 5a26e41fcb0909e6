package reconciler

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

func TestParkedIntentsAreCountedAndFlaggedOverdue(t *testing.T) {
	store, err := storage.OpenWith(filepath.Join(t.TempDir(), "indoubt.db"), storage.Options{NoSync: true})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	now := queue.Moment{Wall: time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC), Boot: "boot"}
	pass := func(span time.Duration) { now.Wall, now.Uptime = now.Wall.Add(span), now.Uptime+span }
	r := New(Options{Store: store, Now: func() queue.Moment { return now }})
	r.Configure("shop", Destination{Terms: queue.Terms{URL: "https://shop.example"}})
	// Entries with no task fill the agenda, so that the test needs few intents.
	for n := range parkAfter {
		r.lane("shop").agenda.entries[queue.ID(1000+n)] = &entry{}
	}
	for n := range 3 {
		_, err := r.Transact("shop", func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (*queue.Intent, error) {
			row := queue.Submission{Destination: "shop", Origin: queue.Imported, Key: strconv.Itoa(n), Import: &queue.Import{SentAt: now.Wall}}
			intent, _, err := queue.Register(tx, row, terms, now)
			return intent, err
		})
		if err != nil {
			t.Fatal(err)
		}
		pass(time.Hour)
	}
	if entries := len(r.lane("shop").agenda.entries); entries != parkAfter {
		t.Fatalf("%d entries", entries)
	}
	for left := 3; left >= 0; left-- {
		wait, more := r.RunDue(t.Context())
		if planned := r.Outlook().Intents - parkAfter; planned != left || more != (left > 0) || more && wait != time.Hour {
			t.Fatalf("%d intents have a plan, not %d; the next is due in %s", planned, left, wait)
		}
		pass(time.Hour)
	}
	_ = store.View(func(tx *storage.Tx) error {
		if counts := tx.Counts(); len(counts) != 1 || !counts[0].Flagged || counts[0].Intents != 3 {
			t.Errorf("the store holds %+v", counts)
		}
		return nil
	})
}
