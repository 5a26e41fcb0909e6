package storage

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/indoubt/indoubt/queue"
)

// Pile is the intents in one state, with or without flags.
type Pile struct {
	State   queue.State
	Flagged bool
}

// storedStates fixes the codes on disk. Only add to its end.
var storedStates = []queue.State{
	queue.Queued, queue.Sending, queue.Unknown, queue.Review, queue.Confirmed, queue.Abandoned, queue.Rejected, queue.Cancelled,
}

// Piles gives both piles of each state.
func Piles(states ...queue.State) []Pile {
	piles := make([]Pile, 0, 2*len(states))
	for _, state := range states {
		piles = append(piles, Pile{State: state}, Pile{State: state, Flagged: true})
	}
	return piles
}

func pileOf(intent *queue.Intent) Pile {
	return Pile{State: intent.State, Flagged: len(intent.Flags) > 0}
}

func (p Pile) code() byte {
	code := byte(slices.Index(storedStates, p.State)) << 1
	if p.Flagged {
		code |= 1
	}
	return code
}

// IDs walks the intents of several piles in the order of their ids, starting past after; zero starts at either end.
// It is for read transactions.
func (t *Tx) IDs(piles []Pile, after queue.ID, newestFirst bool) iter.Seq[queue.ID] {
	type head struct {
		cursor *bolt.Cursor
		code   byte
		key    []byte
	}
	if newestFirst && after == 0 {
		after = math.MaxUint64
	}
	return func(yield func(queue.ID) bool) {
		heads := make([]head, len(piles))
		for n, pile := range piles {
			each := head{cursor: t.bolt.Bucket(pilesBucket).Cursor(), code: pile.code()}
			if newestFirst {
				each.key = seekBefore(each.cursor, append([]byte{each.code}, idKey(after)...))
			} else {
				each.key, _ = each.cursor.Seek(append([]byte{each.code}, idKey(after+1)...))
			}
			heads[n] = each
		}
		for {
			heads = slices.DeleteFunc(heads, func(each head) bool { return each.key == nil || each.key[0] != each.code })
			if len(heads) == 0 {
				return
			}
			next := &heads[0]
			for n := range heads {
				if (trailingID(heads[n].key) > trailingID(next.key)) == newestFirst {
					next = &heads[n]
				}
			}
			if !yield(trailingID(next.key)) {
				return
			}
			if newestFirst {
				next.key, _ = next.cursor.Prev()
			} else {
				next.key, _ = next.cursor.Next()
			}
		}
	}
}

// Doubt is the times of an intent that is unknown or in review. Either may be zero.
type Doubt struct {
	ID          queue.ID
	FirstSentAt time.Time
	LeaseEndsAt time.Time
}

// Doubts walks those intents without loading them.
func (t *Tx) Doubts() iter.Seq[Doubt] {
	return func(yield func(Doubt) bool) {
		cursor := t.bolt.Bucket(pilesBucket).Cursor()
		for _, pile := range Piles(queue.Unknown, queue.Review) {
			for key, value := cursor.Seek([]byte{pile.code()}); key != nil && key[0] == pile.code(); key, value = cursor.Next() {
				if len(value) == 16 && !yield(Doubt{ID: trailingID(key), FirstSentAt: readTime(value), LeaseEndsAt: readTime(value[8:])}) {
					return
				}
			}
		}
	}
}

const (
	pileCountPrefix  = "p"
	aloneCountPrefix = "a"
)

func aloneKey(day time.Time) string { return aloneCountPrefix + day.Local().Format(time.DateOnly) }

func (t *Tx) count(intent *queue.Intent, delta int64) {
	if intent == nil {
		return
	}
	if t.counts == nil {
		t.counts = map[string]int64{}
	}
	t.counts[pileCountPrefix+string([]byte{pileOf(intent).code()})+intent.Destination] += delta
	if intent.SettledBy == queue.ByReplay || intent.SettledBy == queue.ByCheck {
		t.counts[aloneKey(intent.SettledAt)] += delta
	}
}

func readCount(value []byte) int64 {
	count, _ := binary.Varint(value)
	return count
}

func (t *Tx) flushCounts() error {
	counts := t.bolt.Bucket(countsBucket)
	for key, delta := range t.counts {
		if delta == 0 {
			continue
		}
		if err := counts.Put([]byte(key), binary.AppendVarint(nil, readCount(counts.Get([]byte(key)))+delta)); err != nil {
			return err
		}
	}
	return nil
}

// Count is the size of one destination's pile.
type Count struct {
	Destination string
	Pile
	Intents int
}

// Counts gives every pile that is not empty, as of the last commit.
func (t *Tx) Counts() []Count {
	var counts []Count
	cursor := t.bolt.Bucket(countsBucket).Cursor()
	for key, value := cursor.Seek([]byte(pileCountPrefix)); strings.HasPrefix(string(key), pileCountPrefix); key, value = cursor.Next() {
		if intents := readCount(value); intents > 0 && int(key[1]>>1) < len(storedStates) {
			pile := Pile{State: storedStates[key[1]>>1], Flagged: key[1]&1 == 1}
			counts = append(counts, Count{Destination: string(key[2:]), Pile: pile, Intents: int(intents)})
		}
	}
	return counts
}

// SettledAlone counts the intents that a replay or a check confirmed on that local day.
func (t *Tx) SettledAlone(day time.Time) int {
	return int(readCount(t.bolt.Bucket(countsBucket).Get([]byte(aloneKey(day)))))
}
