package reconciler

import (
	"context"
	"testing"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/publisher"
	"github.com/indoubt/indoubt/storage"
)

// slowRemote lets something happen while it connects, and counts what is sent.
type slowRemote struct {
	publisher.Remote
	meanwhile func()
	sent      int
}

func (r *slowRemote) Connect(context.Context) (publisher.Connection, error) {
	r.meanwhile()
	return slowConnection{r}, nil
}

type slowConnection struct{ remote *slowRemote }

func (slowConnection) Account() string { return "none" }

func (slowConnection) Close() {}

func (c slowConnection) Send(context.Context, *queue.Intent, queue.Request) publisher.Reply {
	c.remote.sent++
	return publisher.Reply{Outcome: queue.Outcome{Meaning: queue.Accepted}}
}

func TestDispatchDropsAConnectionToAURLThatWasJustEdited(t *testing.T) {
	for edited, want := range map[bool]int{false: 1, true: 0} {
		p, remote := newPlanner(t, pausedShop), &slowRemote{}
		remote.meanwhile = func() {
			if edited {
				p.Configure("till", Destination{Terms: queue.Terms{URL: "https://new.example"}, Remote: &slowRemote{}})
			}
		}
		p.Configure("till", Destination{Terms: queue.Terms{URL: "https://old.example"}, Remote: remote})
		_, err := p.Dispatch(t.Context(), "till", func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (*queue.Intent, error) {
			intent, _, err := queue.Register(tx, queue.Submission{Destination: "till", Origin: queue.Submitted, Key: "k"}, terms, now)
			return intent, err
		}, func() bool { return true })
		if err != nil || remote.sent != want {
			t.Errorf("edited %t: %d sends to the old URL, want %d (%v)", edited, remote.sent, want, err)
		}
	}
}
