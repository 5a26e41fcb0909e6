package storage

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/indoubt/indoubt/queue"
)

var flips = flag.Int("flips", 200, "how many bytes each of the flipped-byte tests tries")

// wreck is a closed store that can be put back as it was, with damage.
type wreck struct {
	*home
	file, mark []byte
	head       snapshot
	before     map[queue.ID]*queue.Intent
}

func newWreck(t testing.TB, intents int) *wreck {
	t.Helper()
	w := &wreck{home: newHome(t), before: map[queue.ID]*queue.Intent{}}
	w.populate(intents)
	// The last commit may be lost as a whole, so it is not one that brings a key.
	w.must(w.Update(func(tx *Tx) error { return Shelf[int]("counter").Put(tx, "last", 1) }))
	for n := range queue.ID(intents) {
		w.before[n+1] = w.intent(n + 1)
	}
	w.close()
	w.file, w.mark = w.read(w.path), w.read(w.path+markSuffix)
	var err error
	w.head, err = readSnapshot(bytes.NewReader(w.file), int64(len(w.file)))
	w.must(err)
	w.file = w.file[:w.head.bytes()]
	return w
}

func (w *wreck) put(content []byte) {
	w.close()
	w.write(w.path, content)
	w.write(w.path+markSuffix, w.mark)
}

func (w *wreck) flip(offset int, mask byte) {
	content := bytes.Clone(w.file)
	content[offset] ^= mask
	w.put(content)
}

// find gives the offset of a live record's value, which may have stale copies elsewhere in the file.
func (w *wreck) find(bucket, key []byte) (offset int) {
	w.t.Helper()
	var value []byte
	walk := &walker{snapshot: w.head, fault: func(fault string) { w.t.Fatal(fault) }, onRecord: func(path [][]byte, found, content []byte) error {
		if bytes.Equal(path[0], bucket) && bytes.Equal(found, key) {
			value = append(bytes.Clone(key), content...)
		}
		return nil
	}}
	w.must(walk.walk(w.t.Context()))
	for id, live := range walk.taken {
		start := id * int(w.head.pageSize)
		if at := bytes.Index(w.file[start:start+int(w.head.pageSize)], value); live && value != nil && at >= 0 {
			return start + at + len(key)
		}
	}
	w.t.Fatalf("%s has no %x", bucket, key)
	return 0
}

// wipeFreePages leaves salvage no old versions to find.
func (w *wreck) wipeFreePages() {
	free, _, err := w.head.freePages()
	w.must(err)
	for _, id := range free {
		clear(w.file[int64(id)*w.head.pageSize:][:w.head.pageSize])
	}
}

// telling is the offsets that matter: most of a file is free pages and the zeros at the end of others.
func (w *wreck) telling() (offsets []int) {
	walk := &walker{snapshot: w.head, fault: func(fault string) { w.t.Fatal(fault) }}
	w.must(walk.walk(w.t.Context()))
	walk.taken[0], walk.taken[1] = true, true
	for id, live := range walk.taken {
		start := id * int(w.head.pageSize)
		for n := range len(bytes.TrimRight(w.file[start:start+int(w.head.pageSize)], "\x00")) {
			if live {
				offsets = append(offsets, start+n)
			}
		}
	}
	return offsets
}

func (w *wreck) salvage() Recovery {
	w.t.Helper()
	w.close()
	damaged, _ := os.ReadFile(w.path)
	recovery, err := Salvage(w.t.Context(), w.path, w.options)
	w.must(err)
	if recovery.Kept != "" {
		if !bytes.Equal(w.read(recovery.Kept), damaged) {
			w.t.Fatal("the damaged file was not kept as it was")
		}
		w.must(os.Remove(recovery.Kept))
	}
	w.open()
	w.expectSound()
	return recovery
}

// expectNothingRunsAgain holds the store to the one promise that damage must not break.
func (w *wreck) expectNothingRunsAgain() {
	w.t.Helper()
	for id, before := range w.before {
		if _, fresh, _ := w.submit(before.Key); fresh {
			w.t.Fatalf("key %s was taken for a new one", before.Key)
		}
		now := w.intent(id)
		if now.State != before.State && now.State != queue.Review || now.Key != before.Key {
			w.t.Fatalf("intent %d was %s and is %s, with key %q", id, before.State, now.State, now.Key)
		}
	}
}

func (w *wreck) isIntact() bool {
	for id, before := range w.before {
		err := w.View(func(tx *Tx) error {
			intent, _ := tx.Intent(id)
			request, _ := tx.Request(id)
			if !reflect.DeepEqual(intent, before) || !bytes.Equal(request.Body, bodyOf(before.Key)) {
				return errors.New("changed")
			}
			return nil
		})
		if err != nil {
			return false
		}
	}
	return true
}

func TestAFlippedByteIsNoticedOrHarmless(t *testing.T) {
	w, random := newWreck(t, 24), rand.New(rand.NewPCG(1, 2))
	offsets, noticed := w.telling(), 0
	for range *flips {
		offset, mask := offsets[random.IntN(len(offsets))], byte(1)<<random.IntN(8)
		t.Run(fmt.Sprintf("%d^%02x", offset, mask), func(t *testing.T) {
			parent := w.t
			defer func() { w.t = parent }()
			w.t = t
			w.flip(offset, mask)
			err := w.tryOpen()
			if _, unusable := errors.AsType[*UnusableError](err); unusable || err == nil && w.Damage() != "" {
				noticed++
				w.salvage()
			} else if w.must(err); w.recovery() == nil && !w.isIntact() {
				t.Fatal("the damage went unnoticed")
			}
			w.expectNothingRunsAgain()
			w.register("new")
			w.expectSound()
		})
	}
	if t.Logf("%d of %d were noticed", noticed, *flips); noticed < *flips/2 {
		t.Error("the flips missed what matters")
	}
}

// A large store is not verified as it is opened, so each registration must protect itself.
func TestADamagedIndexNeverLetsAKnownKeyRunAgain(t *testing.T) {
	w := newWreck(t, 400)
	w.options.SkipVerify = true
	random := rand.New(rand.NewPCG(3, 4))
	for range *flips {
		id := queue.ID(random.IntN(400) + 1)
		entry := keyEntry("shop", orderKey(id), id)
		// Every copy of the entry is damaged, so that those in branch pages are too.
		damaged := bytes.Clone(entry)
		damaged[random.IntN(len(entry))] ^= 1 << random.IntN(8)
		w.put(bytes.ReplaceAll(w.file, entry, damaged))
		w.open()
		for other := max(id, 4) - 3; other <= min(id+3, 400); other++ {
			if got, fresh, err := w.submit(orderKey(other)); fresh || err == nil && got != other {
				t.Fatalf("with %q for %q, key %d gave intent %d", damaged, entry, other, got)
			}
		}
	}
}

func TestACutShortEmptyOrMissingFileIsNeverTakenForANewStore(t *testing.T) {
	w := newWreck(t, 40)
	for length := -1; length < len(w.file); length += 1 + max(length, 0)%7 + min(length+1, 3000) {
		if w.put(w.file[:max(length, 0)]); length < 0 {
			w.must(os.Remove(w.path))
		}
		for _, skip := range []bool{true, false} {
			w.options.SkipVerify = skip
			if _, unusable := errors.AsType[*UnusableError](w.tryOpen()); !unusable {
				t.Fatalf("a file of %d bytes was not refused", length)
			}
		}
		if found, err := Inspect(t.Context(), w.path); err != nil || !found.Unusable {
			t.Fatalf("at %d bytes, inspection gave %+v, %v", length, found, err)
		}
		recovery := w.salvage()
		w.must(w.View(func(tx *Tx) error {
			for id := range tx.IDs(Piles(queue.Queued, queue.Sending, queue.Unknown), 0, false) {
				t.Fatalf("at %d bytes, intent %d would be sent", length, id)
			}
			return nil
		}))
		if id := w.register("new"); id != 41 || recovery.Intents < 40 && recovery.Gone == 0 {
			t.Fatalf("at %d bytes, the next id is %d after %+v", length, id, recovery)
		}
	}
}

func TestSalvageFindsRecordsThatTheTreeHasLost(t *testing.T) {
	w := newWreck(t, 120)
	for name, pages := range map[string][]uint64{"root": {w.head.root}, "both heads": {0, 1}, "free list": {w.head.freelist}} {
		content := bytes.Clone(w.file)
		for _, id := range pages {
			clear(content[int64(id)*w.head.pageSize:][:w.head.pageSize])
		}
		w.put(content)
		w.expectError(w.tryOpen(), "--salvage")
		if recovery := w.salvage(); recovery.Intents != 120 || recovery.Gone != 0 {
			t.Errorf("without the %s: %+v", name, recovery)
		}
		w.expectNothingRunsAgain()
		w.expect(1, queue.Confirmed)
		w.expect(4, queue.Review)
		w.must(w.View(func(tx *Tx) error {
			if request, err := tx.Request(4); err != nil || !bytes.Equal(request.Body, bodyOf("order-4")) {
				t.Errorf("without the %s, the body is %q, %v", name, request.Body, err)
			}
			return nil
		}))
	}
}

func TestOneDamagedRecordLeavesTheOthersAlone(t *testing.T) {
	for _, bucket := range [][]byte{intentsBucket, requestsBucket} {
		w := newWreck(t, 40)
		w.wipeFreePages()
		w.flip(w.find(bucket, idKey(40))+20, 0x10)
		if w.open(); !strings.Contains(w.Damage(), "of intent 40 fails its checksum") {
			t.Fatalf("the damage is %q", w.Damage())
		}
		err := w.View(func(tx *Tx) error {
			_, ofIntent := tx.Intent(40)
			_, ofRequest := tx.Request(40)
			return errors.Join(ofIntent, ofRequest)
		})
		if !IsDamaged(err) {
			t.Errorf("reading it gave %v", err)
		}
		w.send(w.register("order-41"), queue.Accepted)
		w.expectError(w.Backup(w.path+".backup"), "damaged")

		if recovery := w.salvage(); recovery.Reviewed != 1 || recovery.Keyless != 0 || recovery.Intents != 41 {
			t.Errorf("got %+v", recovery)
		}
		w.expectNothingRunsAgain()
		w.expect(36, queue.Queued)
		w.expect(38, queue.Unknown)
		if lost := w.intent(40); lost.State != queue.Review || !lost.Bodiless || lost.BodySHA256 != queue.HashBody(bodyOf("order-40")) {
			t.Errorf("the damaged intent is %+v", lost)
		}
	}
}

func TestSalvageFindsALongKeyInItsDamagedRecord(t *testing.T) {
	h, long := newHome(t), strings.Repeat("long", 100)
	h.register(long)
	h.close()
	content := h.read(h.path)
	h.write(h.path, bytes.ReplaceAll(content, []byte(queue.HashBody(bodyOf(long))), bytes.Repeat([]byte("0"), 64)))
	w := &wreck{home: h}
	if recovery := w.salvage(); recovery.Rebuilt != 1 || w.intent(1).Key != long {
		t.Errorf("got %+v with key %q", recovery, w.intent(1).Key)
	}
}

func TestASoundStoreIsNotSalvaged(t *testing.T) {
	w := newWreck(t, 4)
	if _, err := Salvage(t.Context(), w.path, w.options); !errors.Is(err, ErrSound) {
		t.Errorf("got %v", err)
	}
}

func FuzzDamagedStore(f *testing.F) {
	w := newWreck(f, 12)
	size := uint32(w.head.pageSize)
	for _, page := range []uint64{0, 1, w.head.root, w.head.freelist} {
		f.Add(uint32(page)*size+8, []byte{0x01, 0x00, 0xff, 0xff})
		f.Add(uint32(page)*size+24, []byte{byte(page), 0, 0, 0, 0, 0, 0, 0})
	}
	f.Fuzz(func(t *testing.T, offset uint32, patch []byte) {
		w.t = t
		defer func() { w.close(); w.t = f }()
		content := bytes.Clone(w.file)
		copy(content[int(offset)%len(content):], patch)
		w.put(content)
		err := w.tryOpen()
		if _, newer := errors.AsType[*NewerFormatError](err); newer {
			return
		}
		if err != nil || w.Damage() != "" {
			w.salvage()
		}
		w.register("new")
		w.expectSound()
	})
}
