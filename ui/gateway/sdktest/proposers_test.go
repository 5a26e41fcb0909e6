package sdktest

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/indoubt/indoubt/reconciler/sandbox"
)

const (
	proposers = 64
	relay     = plainShop + "[key]\nfrom = { scope = \"$.channel\", set = \"$.sources[*]\" }\n"
)

// proposal is one evidence set in an order, case and repetition of its own, with other words around it.
func proposal(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	sources := []string{"aa", "bb", "cc"}
	for range random.IntN(3) {
		sources = append(sources, sources[random.IntN(3)])
	}
	for n := range sources {
		if random.IntN(2) == 0 {
			sources[n] = strings.ToUpper(sources[n])
		}
	}
	random.Shuffle(len(sources), func(a, b int) { sources[a], sources[b] = sources[b], sources[a] })
	body, _ := json.Marshal(struct {
		Channel string   `json:"channel"`
		Sources []string `json:"sources"`
		Author  uint64   `json:"author"`
	}{"c1", sources, seed})
	return string(body)
}

// outcomes counts what proposers were told.
type outcomes struct {
	mutex                      sync.Mutex
	originals, replays, doubts int
}

// propose starts the proposers. Each calls done when it has an answer or has been cut off.
func (w *world) propose(round uint64, seen *outcomes, done func()) *sync.WaitGroup {
	var running sync.WaitGroup
	base, token := w.url(), w.token()
	for n := range uint64(proposers) {
		running.Go(func() {
			defer done()
			request, _ := http.NewRequestWithContext(w.Context(), http.MethodPost, base+"/records", strings.NewReader(proposal(round*proposers+n)))
			request.Header.Set("Authorization", "token "+token)
			request.Header.Set("Content-Type", "application/json")
			answer, err := http.DefaultClient.Do(request)
			if err != nil {
				return
			}
			defer answer.Body.Close()
			body, err := io.ReadAll(answer.Body)
			seen.mutex.Lock()
			defer seen.mutex.Unlock()
			switch {
			case err != nil:
			case answer.StatusCode == http.StatusGatewayTimeout:
				seen.doubts++
			case answer.StatusCode != http.StatusCreated || !strings.Contains(string(body), `"r1"`):
				w.Errorf("a proposer got %s: %s", answer.Status, body)
			case answer.Header.Get("Idempotent-Replayed") == "true":
				seen.replays++
			default:
				seen.originals++
			}
		})
	}
	return &running
}

func TestProposersOfOneEvidenceSetWriteOnceAcrossAKill(t *testing.T) {
	t.Parallel()
	t.Run("after the answers", func(t *testing.T) {
		w, seen := newWorld(t, relay), &outcomes{}
		w.serve()
		w.propose(0, seen, func() {}).Wait()
		w.kill()
		w.serve()
		w.propose(1, seen, func() {}).Wait()
		w.expect("originals", seen.originals, 1)
		w.expect("replays", seen.replays, 2*proposers-1)
		w.expectEffects(1)
	})
	t.Run("amid the answers", func(t *testing.T) {
		w, seen := newWorld(t, relay), &outcomes{}
		w.serve()
		answered := make(chan struct{}, proposers)
		running := w.propose(0, seen, func() { answered <- struct{}{} })
		<-answered
		w.kill()
		running.Wait()
		before := seen.replays
		w.serve()
		w.propose(1, seen, func() {}).Wait()
		// The one answer that is not marked may have died with the service.
		w.expect("originals beyond the first", max(0, seen.originals-1), 0)
		w.expect("replays after the kill", seen.replays-before, proposers)
		w.expectEffects(1)
	})
	t.Run("in flight", func(t *testing.T) {
		w, seen := newWorld(t, relay), &outcomes{}
		w.publisher.Fail(sandbox.Hang)
		w.serve()
		running := w.propose(0, seen, func() {})
		must(t, w.publisher.Await(t.Context(), func() bool { return w.publisher.Tally().Records == 1 }))
		w.kill()
		running.Wait()
		before := seen.doubts
		w.serve()
		w.propose(1, seen, func() {}).Wait()
		w.expect("invented answers", seen.originals+seen.replays, 0)
		w.expect("told of the doubt", seen.doubts-before, proposers)
		w.expect("writes on the wire", len(w.publisher.Requests()), 1)
		w.expectEffects(1)
	})
}
