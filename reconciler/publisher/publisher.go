package publisher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/internal/budget"
	"github.com/indoubt/indoubt/reconciler/publisher/oneshot"
)

const clockTimeout = 5 * time.Second

// Secrets reads a destination's secret from its source. It caches, and its errors say how to mend them.
type Secrets interface {
	Read(ctx context.Context, destination, source string) (string, error)
}

// Options is what a publisher needs from its host.
type Options struct {
	Secrets Secrets
	// Salt goes into the hash that stands for a secret's account.
	Salt      []byte
	UserAgent string
	// Folder is where large answers wait for memory. Empty is the system's folder for temporary files.
	Folder string
}

// Publisher is one destination's remote side. It is safe for concurrent use.
type Publisher struct {
	destination *destination.Destination
	options     Options
	// base is the destination's URL with an HTTP scheme.
	base  *url.URL
	pool  *oneshot.Pool
	reads *rate.Limiter

	// now times the waits after a refusal.
	now func() time.Time

	redactor redactor
	login    login
	lists    lists
	// clockLag is how far the publisher's clock was last seen behind ours.
	clockLag    atomic.Int64
	keyUnproven atomic.Bool
	// relayWantsAuth is set once a Nostr relay has asked who we are.
	relayWantsAuth atomic.Bool
}

var _ Remote = (*Publisher)(nil)

// New reads no secret and opens no connection.
func New(dest *destination.Destination, options Options) *Publisher {
	base := *dest.URL
	base.Scheme = strings.Replace(base.Scheme, "ws", "http", 1)
	options.UserAgent = cmp.Or(options.UserAgent, "indoubt")
	return &Publisher{
		destination: dest, options: options, base: &base,
		pool:  poolFor(dest, &base),
		reads: rate.NewLimiter(dest.Pace.Reads, dest.Pace.Burst),
		login: login{turn: newTurn()},
		now:   time.Now,
	}
}

// Close drops idle connections. Calls in flight go on.
func (p *Publisher) Close() { p.pool.Close() }

// KeyHeader names the header that carries the key, and is empty where the key travels some other way.
func (p *Publisher) KeyHeader() (name string, quoted bool) {
	key := p.destination.Default().Key
	return key.Header, key.Quoted
}

// KeyUnproven reports that the server failed the profile's test of being one that honours keys, so that
// its window cannot be relied on. That is known once Account or Connect has succeeded.
func (p *Publisher) KeyUnproven() bool { return p.keyUnproven.Load() }

// IsCredential reports whether a header of this name usually holds a secret.
func IsCredential(headerName string) bool { return destination.IsCredential(headerName) }

// ReadClock sends a HEAD without credentials.
func (p *Publisher) ReadClock(ctx context.Context) Signal {
	ctx, cancel := context.WithTimeout(ctx, clockTimeout)
	defer cancel()
	response, err := p.fetch(ctx, nil, call{method: http.MethodHead, url: p.publicURL()})
	if err != nil {
		return p.signalOfFailure(err)
	}
	// A sound server that knows no HEAD answers 501.
	broken := response.Status >= http.StatusInternalServerError && response.Status != http.StatusNotImplemented
	return Signal{Answered: true, Failing: broken || response.Status == http.StatusTooManyRequests, Date: p.dateOf(response.Header)}
}

// Read passes a GET, a HEAD, an OPTIONS or a request on a reading route through, with the destination's credentials.
// It follows no redirect.
func (p *Publisher) Read(ctx context.Context, request queue.Request) (*queue.Answer, error) {
	method := cmp.Or(strings.ToUpper(request.Method), http.MethodGet)
	if method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions {
		inspection, err := p.Inspect(request)
		if err != nil || !inspection.Reads {
			return nil, queue.Refuse(queue.Invalid, "%q is not a read; use GET, HEAD or OPTIONS", queue.Shorten(method, 20))
		}
	}
	path, err := p.cleanPath(request.Path)
	if err != nil {
		return nil, err
	}
	headers, err := p.cleanHeaders(request.Headers)
	if err != nil {
		return nil, err
	}
	room := func(ctx context.Context, size int64) error {
		return budget.Outgoing.Charge(ctx, p.destination.Name, size)
	}
	response, err := p.read(ctx, call{method: method, url: p.address(path), header: headerOf(headers), body: request.Body, room: room})
	if err != nil {
		return nil, p.redactor.error(err)
	}
	return p.answerOf(response), nil
}

// Test makes a harmless request with the credentials, and says in a sentence how it went.
func (p *Publisher) Test(ctx context.Context) (ok bool, message string) {
	p.ForgetRefusals()
	p.forgetFailure(ctx)
	ok, message = p.test(ctx)
	return ok, p.redactor.line(message)
}

func (p *Publisher) test(ctx context.Context) (bool, string) {
	who, err := p.credentials(ctx)
	if _, refused := errors.AsType[*CredentialsError](err); refused {
		p.noteRefusedInTest(ctx)
	}
	if err != nil {
		return false, sentence(err.Error())
	}
	if p.isRelay() {
		return p.testRelay(ctx, who)
	}
	whoami := p.destination.Whoami.Path
	response, err := p.read(ctx, call{method: http.MethodGet, url: p.address(cmp.Or(whoami, "/"))})
	if err != nil {
		return false, sentence(err.Error())
	}
	status := statusText(response.Status)
	switch means := meansOf(p.destination.Default().Answer, response).means; {
	case means == destination.Unauthorized:
		p.noteRefusedInTest(ctx)
		return false, fmt.Sprintf("The publisher refused the credentials (%s); set the secret again.", status)
	case means == destination.Throttled || response.Status >= http.StatusInternalServerError && response.Status != http.StatusNotImplemented:
		return false, fmt.Sprintf("The publisher was reached, but answered %s; try again later.", status)
	case whoami == "":
		return true, fmt.Sprintf("The publisher was reached, and answered %s to a read of its URL.", status)
	case response.Status == http.StatusForbidden:
		return false, fmt.Sprintf("The publisher answered %s to a read of %s; give the secret leave to read, or checks may fail.", status, whoami)
	case !succeeded(response.Status):
		return false, fmt.Sprintf("The publisher answered %s to a read of %s; check the URL and the profile.", status, whoami)
	case isWebPage(response) && !response.message.IsStructured() && who.author == "":
		return false, fmt.Sprintf("A read of %s gave a web page; sign in to the network if it asks for that, or check the URL.", whoami)
	case p.KeyUnproven():
		return true, "Connected, but this server is not known to honour keys, so nothing is replayed unless a probe shows that it does."
	case who.author != "":
		return true, "Connected as " + cmp.Or(p.destination.Auth.User, who.author) + "."
	}
	return true, "Connected, and the credentials were accepted."
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}

// turn is a lock whose wait ends with the context.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) give() { <-t }
