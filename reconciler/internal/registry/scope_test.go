package registry

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler"
	"github.com/indoubt/indoubt/reconciler/internal/core"
	"github.com/indoubt/indoubt/storage"
)

// racingLoop has a write registered just before it takes a destination's terms, and another just after.
type racingLoop struct {
	Loop
	register func(terms queue.Terms)
}

func (l racingLoop) Configure(_ string, configured reconciler.Destination) {
	before := configured.Terms
	before.ScopedBy = &[]queue.Header{}
	l.register(before)
	l.register(configured.Terms)
}

func TestWritesOnTheirWayDuringAnEditOfScopedByAreFiledByIt(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home := t.TempDir()
	store, err := storage.Open(filepath.Join(home, "indoubt.db"))
	must(err)
	defer func() { must(store.Close()) }()
	must(os.MkdirAll(filepath.Dir(File(home, "d")), 0o700))
	must(os.WriteFile(File(home, "d"), []byte("url = 'https://shop.example'\n[key]\nscoped_by = ['Seller']\n"), 0o600))

	// It was prepared while the file listed no header.
	write := queue.Submission{
		Destination: "d", Origin: queue.Submitted, Actor: "test", Method: "PUT", Path: "/plan", GivenSHA256: queue.HashBody(nil),
		Identity: queue.Identity{Resource: "/plan", Ordering: queue.Latest, TwinHash: "the plan"},
		Request:  queue.Request{Method: "PUT", Path: "/plan", Headers: []queue.Header{{Name: "Seller", Value: "a"}}},
	}
	loop := racingLoop{register: func(terms queue.Terms) {
		write.Key += "k"
		must(store.Update(func(tx *storage.Tx) error {
			_, _, err := queue.Register(tx, write, terms, queue.Moment{Wall: time.Now()})
			return err
		}))
	}}
	env := core.Env{Store: core.Store{Store: store}, Home: home, Log: slog.New(slog.DiscardHandler)}
	found, _ := New(Needs{Env: env, Table: &Table{}, Loop: loop}).configure("d", false)
	must(found.Err)
	// By now the file is in force, and nothing files intents anew.
	loop.register(queue.Terms{URL: "https://shop.example", ScopedBy: &found.Destination.ScopedBy})

	write.Identity.ScopedBy = found.Destination.ScopedBy
	must(store.View(func(tx *storage.Tx) error {
		for _, id := range []queue.ID{1, 2, 3} {
			intent, err := tx.Intent(id)
			if err != nil {
				return err
			}
			if intent.Scope != write.Scope() || intent.Has(queue.Twin) != (id > 1) {
				t.Errorf("intent %d has the scope %q and the flags %v", id, intent.Scope, intent.Flags)
			}
		}
		return nil
	}))
}
