package interop

import (
	"bytes"
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox/faultproxy"
)

// holdToContract runs a profile through every way of losing a write. Whatever the profile can prove,
// the server must never run a write twice, and no verdict may be false.
func holdToContract(t *testing.T, binary string, of subject) {
	shortLease := settings{}
	if of.leased {
		shortLease = settings{"key.window": "32s", "key.margin": "30s", "replay.max": "1000"}
	}
	for _, story := range []struct {
		name     string
		settings settings
		run      func(b *bench, word string)
	}{
		{"no fault", nil, contractNoFault},
		{"lost answer", nil, contractLostAnswer},
		{"lost request", nil, contractLostRequest},
		{"kill mid-send", nil, contractKill},
		{"ended lease", shortLease, contractEndedLease},
		{"late record", nil, contractLateRecord},
	} {
		t.Run(story.name, func(t *testing.T) {
			t.Parallel()
			story.run(newBench(t, binary, of, story.settings), strings.ToLower(rand.Text()))
		})
	}
}

func confirmedIf(settles bool) queue.State {
	if settles {
		return queue.Confirmed
	}
	return queue.Review
}

func contractNoFault(b *bench, word string) {
	detail := b.reaches(b.send(word), queue.Confirmed)
	if detail.RemoteID == "" || detail.Summary == "" || detail.LeaseEndsAt.IsZero() == b.leased {
		b.Errorf("remote id %q, summary %q, lease until %v", detail.RemoteID, detail.Summary, detail.LeaseEndsAt)
	}
	b.ran(word, 1)
	test, err := b.TestDestination(b.Context(), "d")
	if b.must(err); !test.OK {
		b.Errorf("the connection test failed: %s", test.Message)
	}
}

func contractLostAnswer(b *bench, word string) {
	b.proxy.Fail(faultproxy.LoseAnswer)
	b.reaches(b.send(word), confirmedIf(b.leased || b.proves))
	b.ran(word, 1)
}

func contractLostRequest(b *bench, word string) {
	b.proxy.Fail(faultproxy.LoseRequest)
	detail := b.reaches(b.send(word), confirmedIf(b.leased))
	if b.leased {
		b.ran(word, 1)
		return
	}
	b.ran(word, 0)
	if b.wrote(1); b.proves && detail.Evidence != queue.NotFound {
		b.Errorf("the evidence is %q; want not-found: %+v", detail.Evidence, detail.Checks)
	}
}

func contractKill(b *bench, word string) {
	b.proxy.Fail(faultproxy.Hang)
	id := b.send(word)
	b.until("the server has run the write", func() bool { return len(b.proxy.Writes()) == 1 })
	b.kill()
	b.start()
	b.reaches(id, confirmedIf(b.leased || b.proves))
	b.ran(word, 1)
}

// contractEndedLease has one write that ran and one that did not, and a service that is away until both leases are over.
func contractEndedLease(b *bench, word string) {
	landed, lost := word+"a", word+"b"
	b.proxy.FailWhen(func(write faultproxy.Write) faultproxy.Fault {
		if bytes.Contains(write.Body, []byte(landed)) {
			return faultproxy.Hang
		}
		return faultproxy.LoseRequest
	})
	landedID := b.send(landed)
	b.until("the server has run the write", func() bool { return len(b.proxy.Writes()) == 1 })
	lostID := b.send(lost)
	b.until("the second write is lost", func() bool { return len(b.proxy.Writes()) >= 2 })
	ends := b.detail(lostID).LeaseEndsAt
	b.kill()
	killed := time.Now()
	b.until("the lease has ended", func() bool { return min(time.Since(ends.Time), time.Since(killed)) > time.Second })
	sent := len(b.proxy.Writes())
	b.proxy.FailWhen(nil)

	b.start()
	if b.proves {
		b.until("a check proves the write", func() bool { return b.detail(landedID).State == queue.Confirmed })
	}
	b.reaches(landedID, confirmedIf(b.proves))
	b.reaches(lostID, queue.Review)
	b.wrote(sent)
	b.ran(landed, 1)
	b.ran(lost, 0)
}

// contractLateRecord delivers the original only after a replay has taken its place, or the checks have given up.
func contractLateRecord(b *bench, word string) {
	b.proxy.Fail(faultproxy.Hold)
	id := b.send(word)
	b.reaches(id, confirmedIf(b.leased))
	b.must(b.proxy.Release())
	if b.proves {
		b.until("a slow check proves the write", func() bool { return b.detail(id).State == queue.Confirmed })
	}
	b.reaches(id, confirmedIf(b.leased || b.proves))
	b.ran(word, 1)
}
