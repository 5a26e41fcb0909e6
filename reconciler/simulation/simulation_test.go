package simulation

import (
	"bytes"
	"cmp"
	"flag"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"testing"
	"time"
)

var (
	oneSeed   = flag.Uint64("seed", 0, "run only this seed, and print its trace")
	firstSeed = flag.Uint64("from", 1, "the first seed")
	intents   = flag.Int("intents", 0, "run seeds until there have been this many intents")
	failures  = flag.Int("failures", 1, "stop after this many seeds have failed")
)

const (
	fixedIntents = 6_000
	shortIntents = 1_000
)

// run keeps a world's store in memory where the system offers that.
func run(t *testing.T, seed uint64, trace io.Writer) (tally, *violation) {
	folder, err := os.MkdirTemp("/dev/shm", "indoubt-simulation-")
	if err != nil {
		folder, err = os.MkdirTemp("", "indoubt-simulation-")
	}
	if err != nil {
		return newTally(), &violation{seed: seed, assertion: worldWorks, detail: err.Error()}
	}
	finished := false
	defer func() {
		if err := os.RemoveAll(folder); err != nil || !finished {
			t.Errorf("seed %d panicked or left its folder behind: %v", seed, err)
		}
	}()
	counted, broken := simulate(seed, folder, trace)
	finished = true
	return counted, broken
}

// runSeeds works through the seeds in order, on every core. An interrupt ends it early, with its figures.
func runSeeds(t *testing.T, intents int) tally {
	// The live heap is tiny, so the default would collect many times for each world.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	var mutex sync.Mutex
	var workers sync.WaitGroup
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	total, next, failed := newTally(), *firstSeed, 0
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			mutex.Lock()
			for !total.enough(intents) && failed < *failures && ctx.Err() == nil {
				seed := next
				next++
				mutex.Unlock()
				counted, broken := run(t, seed, nil)
				mutex.Lock()
				if total.add(counted); broken != nil {
					failed++
					t.Errorf("%s\nreplay it with: go test ./reconciler/simulation -run Seeds -seed %d", broken, broken.seed)
				}
				if total.seeds%1000 == 0 {
					t.Logf("%d intents so far", total.intents)
				}
			}
			mutex.Unlock()
		})
	}
	workers.Wait()
	return total
}

// enough lets a full run go on for a rare branch, since any change to the code deals the seeds anew.
func (t *tally) enough(intents int) bool {
	return t.intents >= intents && (intents < fixedIntents || t.intents >= 8*fixedIntents || len(t.missed()) == 0)
}

func TestSeedsKeepEveryInvariantAndComeToRest(t *testing.T) {
	if *oneSeed != 0 {
		if _, broken := run(t, *oneSeed, os.Stdout); broken != nil {
			t.Fatal(broken)
		}
		return
	}
	wanted, began := cmp.Or(*intents, fixedIntents), time.Now()
	if testing.Short() {
		wanted = cmp.Or(*intents, shortIntents)
	}
	total := runSeeds(t, wanted)
	t.Logf("from seed %d, in %s:\n%s", *firstSeed, time.Since(began).Round(time.Second), &total)
	if total.intents < wanted {
		t.Fatalf("it stopped after %d of %d intents", total.intents, wanted)
	}
	if missed := total.missed(); len(missed) > 0 && wanted >= fixedIntents {
		t.Errorf("no seed reached %q, so nothing was shown about it", missed)
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	var previous []byte
	for seed := range uint64(2) {
		var first, second bytes.Buffer
		run(t, seed+1, &first)
		run(t, seed+1, &second)
		if !bytes.Equal(first.Bytes(), second.Bytes()) {
			t.Errorf("seed %d gave two different traces", seed+1)
		}
		if bytes.Count(first.Bytes(), []byte("\n")) < 100 || bytes.Equal(first.Bytes(), previous) {
			t.Errorf("the trace of seed %d is too short to show anything, or is that of the seed before", seed+1)
		}
		previous = first.Bytes()
	}
}
