package storage

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/indoubt/indoubt/queue"
)

const (
	// recentIntents is how many of the newest are left out of the index. A search reads them, and so finds any part of a word.
	recentIntents = 1000
	// IndexBatch is how many intents are best indexed at once, since each batch rewrites much of a volume.
	IndexBatch = 8192
	// postingsMax bounds a batch's memory.
	postingsMax = 1 << 20
	// readsPerSnapshot keeps a snapshot short. While it lasts no page is reused, and a busy store's file grows.
	readsPerSnapshot = 256
	// shardsPerCommit keeps the index from holding up the writes that share its commits.
	shardsPerCommit = 512
	// A longer text is read by every search. Of a body that is not text, only the start is indexed, where a form has its fields.
	textIndexedMax   = 256 << 10
	binaryIndexedMax = 4 << 10
)

var restingPiles = slices.DeleteFunc(Piles(storedStates...), func(pile Pile) bool { return !pile.atRest() })

var restlessPiles = slices.DeleteFunc(Piles(storedStates...), Pile.atRest)

// Rests reports whether the change leaves an intent settled and without a flag, and so is work for IndexSettled.
func (c Change) Rests() bool { return pileOf(c.After).atRest() }

func whenOf(intent *queue.Intent) time.Time {
	if intent.FirstSentAt.IsZero() {
		return intent.CreatedAt
	}
	return intent.FirstSentAt
}

// labelsOf gives an intent's terms that are not tokens.
func labelsOf(intent *queue.Intent) []term {
	fields := Search{
		Destination: intent.Destination, Owner: intent.Owner, SettledBy: intent.SettledBy, Evidence: intent.Evidence, Reason: intent.Reason,
		Sender: intent.Sender, AwaitingApproval: intent.Approval != nil,
	}
	if intent.Claim != nil {
		fields.ClaimedBy = intent.Claim.By
	}
	hash := intent.BodySHA256[:min(len(intent.BodySHA256), hashPrefixMin)]
	labels := append(fields.fieldTerms(), pileOf(intent).term(), termOf(hashTerm, []byte(hash)))
	for _, flag := range intent.Flags {
		labels = append(labels, termOf(flagTerm, []byte(flag)))
	}
	if !intent.Amount.IsZero() {
		labels = append(labels, amountLabel(intent.Amount))
	}
	return labels
}

// noteLate lists an intent that has changed, in anything that the index knows of it, after the index passed its id.
func (t *Tx) noteLate(before, after *queue.Intent) error {
	if before == nil || !t.isReached(after) {
		return nil
	}
	if whenOf(before).Equal(whenOf(after)) && slices.Equal(labelsOf(before), labelsOf(after)) &&
		bytes.Equal(namesOf(before), namesOf(after)) {
		return nil
	}
	return t.markLate(after.ID)
}

// isReached reports whether the index answers for an intent, or is about to.
func (t *Tx) isReached(intent *queue.Intent) bool {
	pile := pileOf(intent)
	if t.claimed != nil && intent.ID <= t.claimed.of(pile) {
		return true
	}
	if pile.atRest() {
		return intent.ID <= t.indexedThrough()
	}
	return intent.ID <= t.openIndexedThrough()
}

func (t *Tx) markLate(id queue.ID) error {
	stamp, err := t.nextSequence(lateBucket)
	return errors.Join(err, t.put(lateBucket, idKey(id), idKey(queue.ID(stamp))))
}

// Unindexed counts the intents that a search must read though the index could answer for them.
// It stops at IndexBatch.
func (t *Tx) Unindexed() int {
	late := len(t.lateIDs())
	resting, restless := t.ripe(IndexBatch - late)
	return late + len(resting) + len(restless)
}

// lateIDs stops at IndexBatch.
func (t *Tx) lateIDs() (ids []queue.ID) {
	next := t.keyIDs(lateBucket, nil, idRange{})
	for id := next(); id != 0 && len(ids) < IndexBatch; id = next() {
		ids = append(ids, id)
	}
	return ids
}

// ripe gives the first intents that the index has not come to: those at rest, and the others if they are many.
func (t *Tx) ripe(limit int) (resting, restless []queue.ID) {
	resting = t.ripeIn(restingPiles, t.indexedThrough(), limit)
	if t.HasManyOpen(restlessPiles) {
		restless = t.ripeIn(restlessPiles, t.openIndexedThrough(), limit-len(resting))
	}
	return resting, restless
}

func (t *Tx) ripeIn(piles []Pile, after queue.ID, limit int) (ids []queue.ID) {
	newest := queue.ID(t.lastID())
	for id := range t.idsIn(piles, after, false) {
		if id+recentIntents > newest || len(ids) == limit {
			break
		}
		ids = append(ids, id)
	}
	return ids
}

// IndexSettled adds one batch of intents to the search index, and returns how many it took. They are settled, unless very many are open.
// The reading is done beside the writer, and a search is right between any two of its commits.
func (s *Store) IndexSettled() (int, error) {
	s.indexing.Lock()
	defer s.indexing.Unlock()
	var work batch
	if err := s.Update(work.claim); err != nil {
		return 0, err
	}
	for len(work.unread) > 0 {
		if err := s.viewReading(work.nextKeys, work.gather); err != nil {
			return 0, err
		}
	}
	if work.reached == 0 {
		return 0, nil
	}
	work.postings = sortPostings(work.postings)
	for rest := work.postings; len(rest) > 0; {
		count := leading(rest, func(each posting) uint16 { return each.term().shard() / shardsPerCommit })
		if err := s.Update(func(tx *Tx) error { return tx.addPostings(work.volume, rest[:count]) }); err != nil {
			return 0, err
		}
		rest = rest[count:]
	}
	return len(work.members) + len(work.damaged), s.Update(work.finish)
}
