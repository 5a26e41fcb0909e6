// Package webhooks takes signed deliveries from publishers, and hands their records to the grader in queue.
package webhooks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
	"github.com/indoubt/indoubt/reconciler/internal/core"
	"github.com/indoubt/indoubt/reconciler/internal/registry"
	"github.com/indoubt/indoubt/reconciler/internal/signature"
	"github.com/indoubt/indoubt/reconciler/publisher"
	"github.com/indoubt/indoubt/storage"
)

const (
	recordsMax    = 1000
	deliveryIDMax = 200
	// workersMax bounds how many bodies are decoded at once, which takes many times their size.
	workersMax = 8
)

var (
	errNoWebhook      = errors.New("no webhook is taken here")
	errTooManyRecords = fmt.Errorf("a delivery may hold %d records", recordsMax)
)

// Registry is as much of the registry as a Receiver needs.
type Registry interface {
	Get(name string) *registry.Loaded
	Current() []*registry.Loaded
	Usable(name string) (*registry.Loaded, error)
	Admit(name string) error
}

// Needs is what a Receiver works with.
type Needs struct {
	core.Env
	Loop     core.Loop
	Registry Registry
}

// Receiver verifies deliveries and applies them.
type Receiver struct {
	Needs
	address atomic.Pointer[string]
	workers chan struct{}
	// places has an entry for each large body that is in memory.
	places chan struct{}
	// Anyone can cause a refusal or a fault, so neither may fill the log.
	refusals, faults rate.Sometimes

	// keeping is set once any record may be waiting for its id. Until then, commits are not looked at.
	keeping atomic.Bool
	wake    chan struct{}
	mutex   sync.Mutex
	arrived map[remoteID]bool
}

// New starts nothing. Run and Serve do.
func New(needs Needs) *Receiver {
	return &Receiver{
		Needs:    needs,
		workers:  make(chan struct{}, workersMax),
		places:   make(chan struct{}, placesMax),
		refusals: rate.Sometimes{First: 10, Interval: time.Minute},
		faults:   rate.Sometimes{First: 10, Interval: time.Minute},
		wake:     make(chan struct{}, 1),
		arrived:  map[remoteID]bool{},
	}
}

// find gives errNoWebhook for a name that takes none, and any other error for one that might.
func (r *Receiver) find(name string) (*registry.Loaded, error) {
	if r.Registry.Get(name) == nil {
		// The folder is asked, and not the name, which a file system might take in any spelling.
		r.Registry.Current()
	}
	if r.Registry.Get(name) == nil {
		return nil, errNoWebhook
	}
	found, err := r.Registry.Usable(name)
	if err == nil && !found.Destination.TakesWebhooks() {
		return nil, errNoWebhook
	}
	return found, err
}

// receive gives the text to answer with, and no error only once all that the delivery says is durable.
func (r *Receiver) receive(ctx context.Context, found *registry.Loaded, delivery signature.Delivery) (reply string, err error) {
	select {
	case r.workers <- struct{}{}:
		defer func() { <-r.workers }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	covered, err := r.verify(ctx, found, delivery)
	if err != nil || len(covered.Body) == 0 {
		return covered.Reply, err
	}
	reader, err := found.Publisher.DeliveryReader(ctx)
	if err != nil {
		return "", err
	}
	message := &selector.Message{Header: http.Header{}, Query: covered.Query, Body: covered.Body}
	if covered.IsForm {
		message.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	records := reader.Records(message)
	if len(records) > recordsMax {
		return "", errTooManyRecords
	}
	id := queue.Shorten(queue.Visible(reader.Redact(covered.ID)), deliveryIDMax)
	return covered.Reply, r.apply(found.Name, reader, id, records)
}

func (r *Receiver) verify(ctx context.Context, found *registry.Loaded, delivery signature.Delivery) (signature.Covered, error) {
	secret, err := found.Publisher.WebhookSecret(ctx)
	if err != nil {
		return signature.Covered{}, err
	}
	settings := found.Destination.Webhook
	verifier := signature.Verifier{Scheme: signature.Scheme(settings.Signature), Secret: secret, URL: settings.URL, Now: r.Now().Wall}
	return verifier.Verify(delivery)
}

// apply takes one commit for what the records prove, and another if any is a look-alike.
func (r *Receiver) apply(name string, reader *publisher.DeliveryReader, deliveryID string, records []*selector.Message) error {
	var strangers []*selector.Message
	var keptAny bool
	err := r.commit(name, reader, func(m matcher) error {
		strangers = nil
		keptAny = false
		for _, record := range records {
			result, err := m.place(record, deliveryID)
			if err != nil {
				return err
			}
			if result == stranger {
				strangers = append(strangers, record)
			}
			if result == placed {
				continue
			}
			for _, id := range reader.NewsIDs(record) {
				// Before the commit, so that the one which brings the id cannot pass unseen.
				r.keeping.Store(true)
				keptAny = true
				if err := m.keep(id, record, deliveryID); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if keptAny {
		r.wakeUp()
	}
	return r.noteLookAlikes(name, reader, deliveryID, strangers)
}

// commit may run the change more than once.
func (r *Receiver) commit(name string, reader *publisher.DeliveryReader, change func(matcher) error) error {
	_, err := r.Loop.Transact(name, func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (*queue.Intent, error) {
		// During a rename the intents are under two names, and a record could miss its own.
		if err := r.Registry.Admit(name); err != nil {
			return nil, err
		}
		return nil, change(matcher{tx: tx, destination: name, reader: reader, terms: terms, now: now})
	})
	return err
}
