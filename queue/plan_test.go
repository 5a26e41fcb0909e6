package queue_test

import (
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
)

func TestGapsGrowAndAtMostTriple(t *testing.T) {
	const first, limit = 200 * time.Millisecond, time.Hour
	for seed := range uint64(500) {
		before := queue.Gap(first, limit, 0, seed)
		if before < first {
			t.Fatalf("seed %d: jitter shortened the first gap to %s", seed, before)
		}
		for earlier := 1; earlier < 100; earlier++ {
			gap := queue.Gap(first, limit, earlier, seed)
			if gap < before || gap > 3*before || gap == before && gap < limit {
				t.Fatalf("seed %d: gap %d is %s after %s", seed, earlier, gap, before)
			}
			before = gap
		}
	}
}

func TestAQueuedWriteIsTriedAfterASecondAndThenAtLeastOnceAMinute(t *testing.T) {
	for seed := range uint64(500) {
		if first := queue.ResendGap(0, seed); first < time.Second || first > 1200*time.Millisecond {
			t.Fatalf("seed %d: the first gap is %s", seed, first)
		}
		if last := queue.ResendGap(1_000_000, seed); last > time.Minute {
			t.Fatalf("seed %d: the last gap is %s", seed, last)
		}
	}
}
