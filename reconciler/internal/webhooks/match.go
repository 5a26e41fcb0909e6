package webhooks

import (
	"cmp"
	"slices"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
	"github.com/indoubt/indoubt/reconciler/publisher"
	"github.com/indoubt/indoubt/storage"
)

// holdersMax bounds the work for a key that every account uses.
const holdersMax = 1000

// placing is what became of a record.
type placing int

const (
	// stranger has no key and no id that we know.
	stranger placing = iota
	// unplaced has one, and could be given to no write.
	unplaced
	placed
)

// matcher finds the write that a record is about, within one transaction.
type matcher struct {
	tx          *storage.Tx
	destination string
	reader      *publisher.DeliveryReader
	terms       queue.Terms
	now         queue.Moment
}

// place gives a record to the write whose key it shows, or else to the one that was confirmed with its id.
func (m matcher) place(record *selector.Message, deliveryID string) (placing, error) {
	holders, err := m.keyHolders(record)
	if err != nil {
		return unplaced, err
	}
	if len(holders) > 0 && inOneAccount(holders) {
		return placed, m.placeByKey(holders, record, deliveryID)
	}
	result, err := m.placeByID(record, deliveryID)
	if len(holders) > 0 {
		result = max(result, unplaced)
	}
	return result, err
}

// inOneAccount is for writes that are listed newest first. Equal scopes do not settle it, since key.scoped_by may have been edited.
// But within one account, a later write has a key only if the earlier one has freed it.
func inOneAccount(holders []*publisher.Subject) bool {
	newest := map[string]queue.ID{}
	for _, holder := range holders {
		intent, key := holder.Intent, holder.Intent.LookupKey()
		newest[key] = cmp.Or(newest[key], intent.ID)
		if intent.Scope != holders[0].Intent.Scope || intent.ID != newest[key] && !intent.FreesKey() {
			return false
		}
	}
	return true
}

// keyHolders gives the writes whose key the record shows, newest first. One that has never left counts only if none has.
func (m matcher) keyHolders(record *selector.Message) ([]*publisher.Subject, error) {
	var sent, unsent []*publisher.Subject
	looked := 0
	for _, key := range m.reader.Keys(record) {
		for intent, err := range m.tx.KnownAs(m.destination, key) {
			looked++
			if err != nil || looked > holdersMax {
				return nil, err
			}
			subject, err := m.subject(intent, record)
			switch {
			case err != nil:
				return nil, err
			case subject == nil || !subject.HasKey(record):
			case intent.Attempts() > 0 || intent.Doubted:
				sent = append(sent, subject)
			default:
				unsent = append(unsent, subject)
			}
		}
	}
	if len(sent) == 0 {
		sent = unsent
	}
	slices.SortFunc(sent, func(a, b *publisher.Subject) int { return cmp.Compare(b.Intent.ID, a.Intent.ID) })
	return sent, nil
}

// subject gives nil if the record cannot be about the intent.
func (m matcher) subject(intent *queue.Intent, record *selector.Message) (*publisher.Subject, error) {
	request, err := m.tx.Request(intent.ID)
	if err != nil {
		return nil, err
	}
	subject := m.reader.Subject(intent, request)
	if subject == nil || !subject.Concerns(record) {
		return nil, nil
	}
	return subject, nil
}

// placeByKey has several holders where a rejected write's key was used again, or a text holds several markers.
// The newest with the record's content takes it, and otherwise the newest.
func (m matcher) placeByKey(holders []*publisher.Subject, record *selector.Message, deliveryID string) error {
	chosen := holders[0]
	for _, holder := range holders {
		found, _ := holder.Compare(record)
		if found.SameContent {
			chosen = holder
			break
		}
	}
	found, tells := chosen.Compare(record)
	if !tells {
		return nil
	}
	return m.grade(chosen.Intent.ID, found, deliveryID)
}

func (m matcher) placeByID(record *selector.Message, deliveryID string) (placing, error) {
	holders, known, err := m.idHolders(record)
	if err != nil || !known {
		return stranger, err
	}
	// Each account, path or resource may count its records for itself.
	countsApart := func(holder *publisher.Subject) bool {
		this, first := holder.Intent, holders[0].Intent
		return this.Scope != first.Scope || this.Resource != first.Resource || this.Path != first.Path
	}
	if slices.ContainsFunc(holders, countsApart) {
		return unplaced, nil
	}
	result := unplaced
	for _, holder := range holders {
		found, tells := holder.CompareByID(record)
		// Of several writes to one record, it cannot have the content of all.
		if !tells || len(holders) > 1 && !found.SameContent {
			continue
		}
		if err := m.grade(holder.Intent.ID, found, deliveryID); err != nil {
			return unplaced, err
		}
		result = placed
	}
	return result, nil
}

// idHolders also reports whether any write has the id, be the record about it or not.
func (m matcher) idHolders(record *selector.Message) (holders []*publisher.Subject, known bool, err error) {
	for _, id := range m.reader.IDs(record) {
		intents, err := m.tx.ByRemoteID(m.destination, id)
		if err != nil {
			return nil, false, err
		}
		for _, intent := range intents {
			known = true
			subject, err := m.subject(intent, record)
			if err != nil {
				return nil, false, err
			}
			if subject != nil {
				holders = append(holders, subject)
			}
		}
	}
	return holders, known, nil
}

// grade never calls a finding complete: a delivery is no search, and so no "not found" for anyone.
func (m matcher) grade(id queue.ID, found queue.Record, deliveryID string) error {
	source := queue.Source{Kind: queue.FromWebhook, Delivery: deliveryID}
	finding := queue.Finding{Searched: source.Describe(), Records: []queue.Record{found}, Source: source}
	_, err := queue.Checked(m.tx, id, finding, m.terms, m.now)
	return err
}
