package reconciler

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

// planner has one paused destination, so that its intents are planned and never sent.
type planner struct {
	*Reconciler
	t       *testing.T
	now     queue.Moment
	failing bool
}

var pausedShop = Destination{Terms: queue.Terms{URL: "https://shop.example"}, Paused: true}

func newPlanner(t *testing.T, first Destination) *planner {
	p := &planner{t: t, now: queue.Moment{Wall: time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC), Boot: "boot", Uptime: time.Hour}}
	store, err := storage.OpenWith(filepath.Join(t.TempDir(), "indoubt.db"), storage.Options{NoSync: true, AroundCommit: func(commit func() error) error {
		if p.failing {
			return errors.New("no space left")
		}
		return commit()
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	p.Reconciler = New(Options{Store: store, Now: func() queue.Moment { return p.now }})
	p.Configure("shop", first)
	if _, err := p.Transact("shop", func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (*queue.Intent, error) {
		intent, _, err := queue.Register(tx, queue.Submission{Destination: "shop", Origin: queue.Submitted, Key: "k"}, terms, now)
		return intent, err
	}); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *planner) wantSendDue() {
	p.t.Helper()
	p.RunDue(p.t.Context())
	err := p.Store.View(func(tx *storage.Tx) error {
		intent, err := tx.Intent(1)
		if err == nil && (intent.Plan.Attempt != queue.SendWork || intent.Plan.AttemptAt.After(p.now.Wall)) {
			p.t.Errorf("at %s the plan is %+v", p.now.Wall, intent.Plan)
		}
		return err
	})
	if err != nil {
		p.t.Fatal(err)
	}
}

func TestAClockThatIsSetBackDoesNotPostponeWork(t *testing.T) {
	p := newPlanner(t, pausedShop)
	p.now.Wall = p.now.Wall.AddDate(-1, 0, 0)
	p.wantSendDue()
}

func TestAMendedDestinationIsPlannedOnceTheStoreCanBeWritten(t *testing.T) {
	p := newPlanner(t, Destination{})
	p.failing = true
	p.Configure("shop", pausedShop)
	if p.Reconsider("shop") == nil {
		t.Fatal("the commit did not fail")
	}
	p.failing = false
	p.now.Wall, p.now.Uptime = p.now.Wall.Add(time.Minute), p.now.Uptime+time.Minute
	p.wantSendDue()
}
