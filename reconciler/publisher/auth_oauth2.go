package publisher

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/indoubt/indoubt/reconciler/publisher/oneshot"
)

const tokenAnswerMax = 1 << 20

// passingErrors are the OAuth2 errors that say nothing about the client.
var passingErrors = []string{"server_error", "temporarily_unavailable", "slow_down"}

// clientCredentials trades the secret for access tokens. The account goes by the secret, so a new token ends no lease.
type clientCredentials struct{}

func (clientCredentials) open(ctx context.Context, p *Publisher, who, earlier *credentials) (err error) {
	// This is the pair that Basic carries.
	p.redactor.learn(url.QueryEscape(p.destination.Auth.User) + ":" + url.QueryEscape(who.secret))
	if earlier != nil && earlier.secret == who.secret && !earlier.session.over() {
		who.session = earlier.session
		return nil
	}
	who.session, err = p.fetchToken(ctx, who.secret)
	return err
}

func (clientCredentials) present(p *Publisher, who *credentials, request *http.Request, _ []byte) error {
	request.Header.Set(p.destination.Auth.Header, p.destination.Auth.Prefix+who.session.Access)
	return nil
}

func (p *Publisher) fetchToken(ctx context.Context, secret string) (*session, error) {
	settings := p.destination.OAuth2
	config := clientcredentials.Config{
		ClientID: p.destination.Auth.User, ClientSecret: secret, TokenURL: settings.TokenURL.String(), Scopes: settings.Scopes,
		// Left to guess, the library would send a refused secret a second time.
		AuthStyle: oauth2.AuthStyleInHeader,
	}
	if settings.InForm {
		config.AuthStyle = oauth2.AuthStyleInParams
	}
	exchange := &tokenExchange{publisher: p}
	client := &http.Client{Transport: exchange, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, client), p.destination.Terms.Timeout)
	defer cancel()
	// A monotonic reading would stand still while the machine sleeps.
	asked := time.Now().Round(0)
	token, err := config.Token(ctx)
	if err != nil {
		return nil, exchange.explain(err)
	}
	p.redactor.learn(token.AccessToken)
	if !httpguts.ValidHeaderFieldValue(token.AccessToken) {
		return nil, exchange.unavailable("gave a token that no header can carry")
	}
	opened := &session{Access: token.AccessToken}
	life := tokenLife(token.AccessToken)
	if !token.Expiry.IsZero() {
		life = time.Until(token.Expiry)
	}
	if life > 0 {
		opened.renewAt = asked.Add(life / 10 * 9)
	}
	return opened, nil
}

// tokenExchange carries one request for a token, and keeps what came of it. The library's errors quote whole bodies.
type tokenExchange struct {
	publisher *Publisher
	answer    *oneshot.Response
	failure   error
}

func (e *tokenExchange) RoundTrip(request *http.Request) (*http.Response, error) {
	e.answer, e.failure = e.send(request)
	if e.failure != nil {
		return nil, e.failure
	}
	if e.answer.Cut {
		return nil, io.ErrUnexpectedEOF
	}
	header := e.answer.Header.Clone()
	if opensJSON(textOf(e.answer.Body)) {
		// The library reads text/plain as a form.
		header.Set("Content-Type", "application/json")
	}
	return &http.Response{StatusCode: e.answer.Status, Header: header, Body: io.NopCloser(bytes.NewReader(e.answer.Body))}, nil
}

func (e *tokenExchange) send(given *http.Request) (*oneshot.Response, error) {
	p := e.publisher
	request := given.Clone(given.Context())
	request.Header = http.Header{"User-Agent": {p.options.UserAgent}}
	if p.isOrigin(request.URL) {
		maps.Copy(request.Header, p.destination.Headers)
	}
	maps.Copy(request.Header, given.Header)
	request.Header.Set("Accept", "application/json")
	pool := poolFor(p.destination, request.URL)
	defer pool.Close()
	conn, err := pool.Dial(request.Context())
	if err != nil {
		return nil, &oneshot.NotSentError{Err: err}
	}
	defer conn.Release(false)
	return conn.Do(request, tokenAnswerMax)
}

// explain tells a client that was refused, which needs a person, from an endpoint that is down.
func (e *tokenExchange) explain(err error) error {
	p := e.publisher
	if _, unreached := errors.AsType[*oneshot.NotSentError](e.failure); unreached {
		return e.unavailable("cannot be reached: " + p.whyUnreached(e.failure))
	}
	if e.failure != nil {
		return e.unavailable("failed: " + p.noAnswer(e.failure))
	}
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	if !refused {
		return e.unavailable("gave no proper token; sign in to the network if it asks for that, or check auth.token_url")
	}
	answer := responseOf(e.answer)
	complaint := p.complaint(answer)
	if succeeded(answer.Status) {
		complaint = p.redactor.line(refusal.ErrorCode) // The rest might hold a token.
	}
	isPassing := slices.Contains(passingErrors, refusal.ErrorCode) || slices.Contains(passingStatuses, answer.Status)
	switch {
	case answer.Status == http.StatusTooManyRequests || answer.Status >= http.StatusInternalServerError || isPassing:
		down := e.unavailable("answered " + complaint)
		down.signal.RetryAfter = retryAfter(answer)
		return down
	case answer.Status/100 == 3 || answer.Status != http.StatusUnauthorized && isWebPage(answer) && !answer.message.IsStructured():
		return e.unavailable("answered " + complaint + "; sign in to the network if it asks for that, or check auth.token_url")
	}
	return &CredentialsError{fmt.Errorf("the token endpoint refused the client (%s); "+
		"set the secret again, or check auth.user, auth.scopes, auth.style and auth.token_url", complaint)}
}

// unavailable counts as no connection, so writes wait.
func (e *tokenExchange) unavailable(what string) *refusedLogin {
	text := "the token endpoint at " + e.publisher.destination.OAuth2.TokenURL.Host + " " + what
	return &refusedLogin{text: text, signal: Signal{Unreachable: text}}
}
