package storage

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/indoubt/indoubt/queue"
)

// textOf draws from so many different bytes, the first ones more often.
func textOf(random *rand.Rand, length, letters int) []byte {
	text := make([]byte, length)
	for n := range text {
		text[n] = byte('a' + random.IntN(1+random.IntN(letters)))
	}
	return text
}

func TestABodyOfAnyKindComesBackExactly(t *testing.T) {
	h, random := newHome(t), rand.New(rand.NewPCG(7, 8))
	var bodies [][]byte
	for _, length := range []int{shrunkBytesMin - 1, shrunkBytesMin, 1021, 1024, shrunkBytesMax, shrunkBytesMax + 1} {
		for _, letters := range []int{1, 2, 30, 256, 4000} {
			bodies = append(bodies, textOf(random, length, letters))
		}
	}
	for n, body := range bodies {
		h.must(h.Update(func(tx *Tx) error {
			// It is another write's, and of the same length for most.
			tx.Expect(NewBody(bodies[max(n, 1)-1]))
			_, _, err := registerIn(tx, orderKey(queue.ID(n)), body)
			if err != nil {
				return err
			}
			return tx.SaveAnswer(queue.ID(n+1), queue.Answer{Status: 200, Body: body})
		}))
	}
	h.open()
	h.must(h.View(func(tx *Tx) error {
		for n, body := range bodies {
			request, err := tx.Request(queue.ID(n + 1))
			h.must(err)
			answer, err := tx.Answer(queue.ID(n + 1))
			h.must(err)
			searched, err := tx.body(queue.ID(n + 1))
			h.must(err)
			if !bytes.Equal(request.Body, body) || !bytes.Equal(answer.Body, body) || !bytes.Equal(searched, body) {
				t.Errorf("body %d, of %d bytes, has changed", n, len(body))
			}
		}
		return nil
	}))
}

func TestATextIsStoredInLessRoom(t *testing.T) {
	if size := len(new(shrinker).shrink(textOf(rand.New(rand.NewPCG(7, 8)), 1024, 40))); size == 0 || size > 750 {
		t.Errorf("1,024 bytes are stored in %d", size)
	}
}

func FuzzShrunkBody(f *testing.F) {
	f.Add(bytes.Repeat([]byte(`{"amount":4900}`), 50))
	f.Add([]byte{0x80, 0x04, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, body []byte) {
		_, _ = expand(body)
		shrunk := shrink(body)
		if back, err := expand(shrunk); shrunk != nil && (err != nil || !bytes.Equal(back, body)) {
			t.Errorf("it came back as %q, %v", back, err)
		}
	})
}

func TestBodiesThatShareACodeAreEachReadableAlone(t *testing.T) {
	random, one := rand.New(rand.NewPCG(9, 10)), new(shrinker)
	shared := 0
	for n := range 600 {
		// The kind of body changes every so often, at times to one that no code shortens.
		body := textOf(random, 600+random.IntN(2000), []int{20, 4000, 8, 60, 1, 20}[n/100])
		before := bytes.Clone(one.table)
		shrunk, alone := one.shrink(body), new(shrinker).shrink(body)
		if shrunk == nil {
			continue
		}
		if bytes.Equal(one.table, before) {
			shared++
		}
		if back, err := expand(shrunk); err != nil || !bytes.Equal(back, body) {
			t.Fatalf("body %d came back changed, %v", n, err)
		}
		if n%100 > codeUsesMax && alone != nil && len(shrunk) > len(alone)*11/10 {
			t.Errorf("body %d takes %d bytes, and %d with a code of its own", n, len(shrunk), len(alone))
		}
	}
	if shared < 200 {
		t.Errorf("only %d bodies shared a code", shared)
	}
}
