package scenarios

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/storage"
)

func (w *world) rename(from, to string) (service.Renamed, error) {
	return w.Operations.(service.DestinationNames).RenameDestination(w.ctx, from, to)
}

func (w *world) remove(name string) (service.Removed, error) {
	return w.Operations.(service.DestinationNames).RemoveDestination(w.ctx, name)
}

func (w *world) fileOf(name string) string {
	return filepath.Join(w.home, "destinations", name+".toml")
}

func writeTo(name, key string) service.Write {
	write := writeOf(key)
	write.Destination = name
	return write
}

func (w *world) admits(token string) string {
	grant, _ := w.host.Operations().(*service.Service).Admit(token)
	return grant.Destination
}

func TestARenameTakesEverythingAlong(t *testing.T) {
	w := newWorld(t, remembering, leaseSlow+bearer)
	w.succeed(w.SetSecret(w.ctx, service.Secret{Destination: "d", Value: "a-secret-of-d"}))
	settled, doubtful := w.send(writeOf("settled")).ID, w.lose("doubtful", sandbox.LoseAnswer)
	must(w.PauseDestination(w.ctx, "d", true))
	content := queue.Content{Destinations: []string{"d"}, SendAt: time.Now().Add(48 * time.Hour),
		Request: queue.TypedRequest{Method: "POST", Path: "/records", Body: "{}"}}
	must(w.SaveDraft(w.ctx, queue.Draft{ID: service.NewDraftID(), Content: content}))
	must(w.Post(w.ctx, service.PostOrder{Key: "post", Draft: queue.Draft{ID: service.NewDraftID(), Content: content}}))
	token := must(w.GatewayToken(w.ctx, service.TokenOrder{Destination: "d"})).Token

	must(w.rename("d", "between"))
	renamed := must(w.rename("between", "e"))
	same(t, "what moved", [2]int{renamed.Intents, renamed.Posts}, [2]int{2, 1})
	same(t, "health", renamed.Health, service.Paused)
	same(t, "scheduled, with none left in an old lane", must(w.Status(w.ctx)).Scheduled <= 2, true)
	same(t, "the old name", refusal(w.Submit(w.ctx, writeOf("settled"))), queue.Invalid)
	same(t, "a settled key", must(w.Submit(w.ctx, writeTo("e", "settled"))).ID, settled)
	same(t, "a doubtful key", must(w.Submit(w.ctx, writeTo("e", "doubtful"))).ID, doubtful)
	same(t, "the draft", must(w.Drafts(w.ctx))[0].Destinations[0], "e")
	same(t, "the post", must(w.Posts(w.ctx))[0].Chains[0].Destination, "e")
	same(t, "the token's holder", w.admits(token), "e")
	same(t, "the token", must(w.GatewayToken(w.ctx, service.TokenOrder{Destination: "e"})).Token, token)
	same(t, "keyring entries", len(w.keyring.Values()), 1)
	told := func(id queue.ID) bool {
		return strings.Contains(fmt.Sprint(must(w.Show(w.ctx, id)).History), "between is now e")
	}
	same(t, "who has the event", [2]bool{told(settled), told(doubtful)}, [2]bool{false, true})

	must(w.PauseDestination(w.ctx, "e", false))
	w.later(20 * time.Minute)
	w.reaches(doubtful, queue.Confirmed)
	w.wire(3, 2)
	must(w.GatewayToken(w.ctx, service.TokenOrder{Destination: "e", Rotate: true}))
	same(t, "the holder of a rotated token", w.admits(token), "")
	same(t, "a sound home", must(w.Doctor(w.ctx, service.DoctorOrder{Local: true})).OK, true)
}

func TestNoKeyRunsTwiceAcrossARename(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, "")
	const keys = 60
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			for n := range keys {
				// A refusal is fine here. Whatever was taken must be found afterwards.
				_, _ = w.Submit(w.ctx, writeTo([]string{"d", "e"}[caller%2], fmt.Sprint("k", n)))
			}
		})
	}
	w.awaitRequests(5)
	must(w.rename("d", "e"))
	callers.Wait()
	for n := range keys {
		w.reaches(must(w.Submit(w.ctx, writeTo("e", fmt.Sprint("k", n)))).ID, queue.Confirmed)
	}
	w.wire(keys, keys)
	same(t, "orphans", len(must(w.Status(w.ctx)).Orphans), 0)
}

func TestARenameThatWasCutShortEndsAtTheNextStart(t *testing.T) {
	for _, fileMoved := range []bool{false, true} {
		t.Run(fmt.Sprint("file moved: ", fileMoved), func(t *testing.T) {
			w := newWorld(t, sandbox.Options{}, "")
			first, second := w.send(writeOf("first")).ID, w.send(writeOf("second")).ID
			w.stop()
			store := w.rig.OpenStore()
			w.succeed(store.Update(func(tx *storage.Tx) error {
				err := storage.Shelf[map[string]string]("renamings").Put(tx, "d", map[string]string{"from": "d", "to": "e"})
				if !fileMoved {
					return err
				}
				intent := must(tx.Intent(first))
				intent.Rename("e", "test", queue.Moment{})
				return errors.Join(err, tx.Save(intent))
			}))
			w.succeed(store.Close())
			if fileMoved {
				w.succeed(os.Rename(w.fileOf("d"), w.fileOf("e")))
			}
			w.start()
			same(t, "the key that had not moved", must(w.Submit(w.ctx, writeTo("e", "second"))).ID, second)
			same(t, "the other", must(w.Submit(w.ctx, writeTo("e", "first"))).ID, first)
			w.wire(2, 2)
		})
	}
}

func TestOrphansAreAProblemUntilTheyAreAdopted(t *testing.T) {
	w := newWorld(t, remembering, leaseSlow)
	id := w.lose("k", sandbox.LoseAnswer)
	w.succeed(os.Rename(w.fileOf("d"), w.fileOf("e")))
	status := must(w.Status(w.ctx))
	same(t, "orphans", fmt.Sprint(status.Orphans[0].Destination, status.Orphans[0].IDs), fmt.Sprint("d", []queue.ID{id}))
	problem := service.Observation{Subject: "destination d", Severity: service.SeverityProblem, Message: status.Orphans[0].Message}
	same(t, "the doctor sees them", slices.Contains(must(w.Doctor(w.ctx, service.DoctorOrder{Local: true})).Observations, problem), true)

	w.destination("elsewhere", w.newPublisher(remembering), "")
	same(t, "another URL", refusal(w.rename("d", "elsewhere")), queue.Blocked)
	same(t, "a misspelt name", refusal(w.rename("dd", "e")), queue.Invalid)
	same(t, "a name that is taken", refusal(w.rename("e", "elsewhere")), queue.Invalid)
	same(t, "a name with orphans", refusal(w.rename("elsewhere", "d")), queue.Blocked)
	must(w.rename("d", "e"))
	same(t, "orphans afterwards", len(must(w.Status(w.ctx)).Orphans), 0)
	w.later(20 * time.Minute)
	w.reaches(id, queue.Confirmed)
	w.wire(2, 1)
}

func TestAKeyUnderBothNamesRefusesTheRename(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, "")
	w.send(writeOf("k"))
	w.succeed(os.Rename(w.fileOf("d"), w.fileOf("e")))
	other := writeTo("e", "k")
	other.Body = []byte(`{"text": "something else"}`)
	w.send(other)
	same(t, "the rename", refusal(w.rename("d", "e")), queue.Blocked)
	same(t, "the destination afterwards", w.send(writeTo("e", "next")).State, queue.Confirmed)
}

func TestACancelledCopyMakesWayForTheOrphan(t *testing.T) {
	w := newWorld(t, remembering, leaseSlow)
	orphan := w.lose("k", sandbox.LoseAnswer)
	w.succeed(os.Rename(w.fileOf("d"), w.fileOf("e")))
	twin := w.send(writeTo("e", "k")).ID
	same(t, "with the copy held", refusal(w.rename("d", "e")), queue.Blocked)
	must(w.decide(twin, queue.Cancel))
	for range 2 {
		must(w.rename("d", "e"))
		same(t, "the key's intent", must(w.Submit(w.ctx, writeTo("e", "k"))).ID, orphan)
	}
	w.wire(1, 1)
}

func TestRemoveWaitsForEveryVerdict(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, bearer)
	w.succeed(w.SetSecret(w.ctx, service.Secret{Destination: "d", Value: "a-secret-of-d"}))
	token := must(w.GatewayToken(w.ctx, service.TokenOrder{Destination: "d"})).Token
	must(w.PauseDestination(w.ctx, "d", true))
	id := must(w.Submit(w.ctx, writeOf("k"))).ID
	same(t, "with an intent", refusal(w.remove("d")), queue.Blocked)
	must(w.decide(id, queue.Cancel))
	content := queue.Content{Destinations: []string{"d"}, SendAt: time.Now().Add(time.Hour),
		Request: queue.TypedRequest{Method: "POST", Path: "/records", Body: "{}"}}
	post := must(w.Post(w.ctx, service.PostOrder{Draft: queue.Draft{ID: service.NewDraftID(), Content: content}}))
	same(t, "with a post", refusal(w.remove("d")), queue.Blocked)
	must(w.DecidePost(w.ctx, service.PostDecision{ID: post.ID, Action: service.WithdrawPost}))

	must(w.remove("d"))
	same(t, "destinations", len(must(w.Destinations(w.ctx))), 0)
	same(t, "keyring entries", len(w.keyring.Values()), 0)
	same(t, "the token's holder", w.admits(token), "")
	same(t, "the intent", must(w.Show(w.ctx, id)).State, queue.Cancelled)
	w.destination("d", w.publisher, "")
	same(t, "a new destination of that name", w.health("d").Health, service.Healthy)
}

// Past 20,000 open intents the status asks the search index, and not the loop.
func TestOrphansAreNamedAmongManyOpenIntents(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, "")
	w.destination("busy", w.newPublisher(sandbox.Options{}), "")
	must(w.PauseDestination(w.ctx, "d", true))
	must(w.PauseDestination(w.ctx, "busy", true))
	first := must(w.Submit(w.ctx, writeOf("first"))).ID
	for batch := range 20 {
		writes := make([]service.Write, service.BatchWritesMax)
		for n := range writes {
			writes[n] = writeTo("busy", fmt.Sprint(batch, "-", n))
		}
		must(w.host.Service().SubmitBatch(w.ctx, service.Batch{Writes: writes}))
	}
	last := must(w.Submit(w.ctx, writeOf("last"))).ID
	same(t, "the last id", last, 20_002)

	w.succeed(os.Remove(w.fileOf("d")))
	orphans := must(w.Status(w.ctx)).Orphans
	same(t, "destinations with orphans", len(orphans), 1)
	same(t, "orphans", fmt.Sprint(orphans[0].Destination, orphans[0].IDs), fmt.Sprint("d", []queue.ID{first, last}))
}
