package sandbox

import (
	"bytes"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Record is a write that took effect.
type Record struct {
	ID   string
	Key  string
	Body []byte
	// Time is by the publisher's clock.
	Time time.Time
}

type ledger struct {
	// records only grows and its elements never change, so a slice of it can be read without the lock.
	records    []Record
	byKey      map[string][]int
	remembered map[string]Record
	effects    map[string]bool
	duplicates int
}

func newLedger() ledger {
	return ledger{byKey: map[string][]int{}, remembered: map[string]Record{}, effects: map[string]bool{}}
}

// run performs a write, unless its key is still remembered.
func (p *Publisher) run(request Request) Answer {
	p.mu.Lock()
	defer p.mu.Unlock()
	if original, ok := p.ledger.remembered[request.Key]; ok && p.now().Sub(original.Time) < p.options.Window {
		if !bytes.Equal(original.Body, request.Body) {
			return Answer{Status: http.StatusUnprocessableEntity}
		}
		return Answer{Status: http.StatusCreated, ID: original.ID, Replayed: true}
	}
	record := p.add(request.Key, request.Body)
	if request.Key != "" && p.options.Window > 0 {
		p.ledger.remembered[request.Key] = record
	}
	identity := "key " + request.Key
	if request.Key == "" {
		identity = request.Method + " " + request.Path + " " + string(request.Body)
	}
	if p.ledger.effects[identity] {
		p.ledger.duplicates++
	}
	p.ledger.effects[identity] = true
	return Answer{Status: http.StatusCreated, ID: record.ID}
}

func (p *Publisher) add(key string, body []byte) Record {
	index := len(p.ledger.records)
	record := Record{ID: p.options.IDPrefix + strconv.Itoa(index+1), Key: key, Body: body, Time: p.now()}
	p.ledger.records = append(p.ledger.records, record)
	p.ledger.byKey[key] = append(p.ledger.byKey[key], index)
	p.signal()
	return record
}

// Add makes a record as if someone else had written it. Listings show it; its key is not remembered, and it is no duplicate.
func (p *Publisher) Add(key, body string) Record {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.add(key, []byte(body))
}

// Records lists every record, oldest first, those that Lag still hides included.
func (p *Publisher) Records() []Record {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.ledger.records)
}

// Duplicates counts the times that a write took effect again. A write is known by its key, or without one by its method, path and body.
func (p *Publisher) Duplicates() int { return p.Tally().Duplicates }

// visible gives the records that a read can see, all or those of one key.
func (p *Publisher) visible(key string, byKey bool) []Record {
	p.mu.Lock()
	records, indexes, horizon := p.ledger.records, p.ledger.byKey[key], p.now().Add(-p.options.Lag)
	p.mu.Unlock()
	var seen []Record
	keep := func(record Record) {
		if p.options.Lag == 0 || !record.Time.After(horizon) {
			seen = append(seen, record)
		}
	}
	if byKey {
		for _, index := range indexes {
			keep(records[index])
		}
		return seen
	}
	for _, record := range records {
		keep(record)
	}
	return seen
}
