// Package sandbox is a faulty publisher on loopback, for the demo and the tests. It really loses requests and
// answers, and it knows the truth: which writes took effect, and how often.
//
// Any request but GET, HEAD and OPTIONS is a write. It makes a record and answers 201 with {"id": "r1"}.
// A key that is still remembered gets the same answer with Idempotent-Replayed: true, or 422 if the body differs.
// GET /records lists the records as {"items": [...]}, oldest first, each with its id, its key and the top-level
// fields of its body. Each query parameter, such as ?key=K, keeps the records whose field of that name equals it.
// GET /records/ID gives one record.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Options is what a publisher promises.
type Options struct {
	// Window is how long a key is remembered after its write took effect. Zero ignores keys.
	Window time.Duration
	// HidesKey leaves the key out of listings, so that a check can find only look-alikes.
	HidesKey bool
	// Lag is how long a new record stays out of listings.
	Lag time.Duration
	// Token, if set, must come as a bearer token with every request; anything else gets 401.
	Token string
	// KeyHeader carries the key; Idempotency-Key by default.
	KeyHeader string
	// IDPrefix starts each record's id; "r" by default.
	IDPrefix string
}

// Request is a write as it arrived, whatever became of it.
type Request struct {
	Method string
	// Path includes the query.
	Path   string
	Key    string
	Body   []byte
	Header http.Header
	Time   time.Time
	// Repeat counts the earlier requests with this key.
	Repeat int
}

// Publisher is a running sandbox. Its methods are safe for concurrent use.
type Publisher struct {
	options Options
	address string

	// serving orders going offline and coming back; it is taken before mu.
	serving sync.Mutex
	server  *http.Server
	closed  bool

	mu          sync.Mutex
	requests    []Request
	repeats     map[string]int
	faults      []Fault
	decide      func(Request) Fault
	ledger      ledger
	checks      int
	checkStatus int
	ahead       time.Duration
	changed     chan struct{}
}

// Start listens on a free loopback port.
func Start(options Options) (*Publisher, error) {
	options.KeyHeader = cmp.Or(options.KeyHeader, "Idempotency-Key")
	options.IDPrefix = cmp.Or(options.IDPrefix, "r")
	p := &Publisher{options: options, repeats: map[string]int{}, ledger: newLedger()}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the sandbox publisher: %w", err)
	}
	p.address = listener.Addr().String()
	p.serve(listener)
	return p, nil
}

func (p *Publisher) serve(listener net.Listener) {
	server := &http.Server{Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	// Close knows the listener only once Serve has begun, so wait for that.
	begun := make(chan struct{})
	server.BaseContext = func(net.Listener) context.Context {
		close(begun)
		return context.Background()
	}
	go func() { _ = server.Serve(listener) }()
	<-begun
	p.server = server
}

// URL is the publisher's origin, with no trailing slash.
func (p *Publisher) URL() string { return "http://" + p.address }

// Close drops every connection, hanging ones included. The counts stay readable.
func (p *Publisher) Close() {
	p.serving.Lock()
	defer p.serving.Unlock()
	p.closed = true
	p.stop()
}

func (p *Publisher) stop() {
	if p.server != nil {
		_ = p.server.Close()
		p.server = nil
	}
}

// SetOffline drops every connection and refuses new ones, or comes back on the same port.
// It panics if another program has taken the port for good, since nothing that follows could be trusted.
func (p *Publisher) SetOffline(offline bool) {
	p.serving.Lock()
	defer p.serving.Unlock()
	if offline {
		p.stop()
		return
	}
	for deadline := time.Now().Add(30 * time.Second); p.server == nil && !p.closed; {
		listener, err := net.Listen("tcp", p.address)
		switch {
		case err == nil:
			p.serve(listener)
		case time.Now().After(deadline):
			panic(fmt.Sprintf("the sandbox publisher cannot come back: %v", err))
		default:
			time.Sleep(20 * time.Millisecond)
		}
	}
}

// SetClockAhead puts the publisher's clock ahead of this machine's: in its Date header, for key expiry and for Lag.
func (p *Publisher) SetClockAhead(ahead time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ahead = ahead
}

// SetCheckStatus makes every read fail with a status. Zero or 200 mends them.
func (p *Publisher) SetCheckStatus(status int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.checkStatus = status
}

// Requests lists the writes that arrived, in order.
func (p *Publisher) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Tally is a publisher's own count of what happened.
type Tally struct {
	// Requests is the writes that arrived, and Checks the reads.
	Requests, Checks int
	Records          int
	Duplicates       int
}

// Tally counts without copying anything, so it suits Await on a large run.
func (p *Publisher) Tally() Tally {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Tally{Requests: len(p.requests), Checks: p.checks, Records: len(p.ledger.records), Duplicates: p.ledger.duplicates}
}

// Await returns once done reports true, asking it again after every request and every new record.
func (p *Publisher) Await(ctx context.Context, done func() bool) error {
	for {
		p.mu.Lock()
		if p.changed == nil {
			p.changed = make(chan struct{})
		}
		changed := p.changed
		p.mu.Unlock()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("waiting on the sandbox publisher, which has seen %+v: %w", p.Tally(), ctx.Err())
		}
	}
}

func (p *Publisher) signal() {
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

func (p *Publisher) now() time.Time { return time.Now().Add(p.ahead) }
