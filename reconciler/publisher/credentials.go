package publisher

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"golang.org/x/net/http/httpguts"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
	"github.com/indoubt/indoubt/reconciler/publisher/nostr"
)

// refusedPause keeps a bad secret from being tried over and over, for which servers lock accounts.
const refusedPause = 5 * time.Minute

// credentials are a secret and what is known of its owner.
type credentials struct {
	secret  string
	account string
	// named means that the account is stated or shown, and so may outlast this secret.
	named bool
	// author is who the publisher's records show as their maker, where that is known.
	author  string
	session *session
	// refused is set once the publisher has turned a write away for this secret.
	refused atomic.Bool
	signer  *nostr.Signer
}

// login lets one caller at a time find out whose a new secret is.
type login struct {
	current atomic.Pointer[credentials]
	turn    turn
	// failure is shared with those who waited for it, and until retryAt with anyone who has the same secret.
	failure      error
	failedSecret string
	retryAt      time.Time
}

// refusedLogin is an answer that kept the credentials from being used.
type refusedLogin struct {
	text   string
	signal Signal
}

func (e *refusedLogin) Error() string { return e.text }

// Account names whoever the secret belongs to.
func (p *Publisher) Account(ctx context.Context) (string, error) {
	who, err := p.writer(ctx)
	if err != nil {
		return "", err
	}
	return who.account, nil
}

// writer gives credentials that are not known to be refused. The reconciler waits for a refused account to
// change, which a named one need not do with its secret; so such a secret counts as unreadable until it is replaced.
func (p *Publisher) writer(ctx context.Context) (*credentials, error) {
	who, err := p.credentials(ctx)
	if err == nil && who.refused.Load() {
		return nil, &CredentialsError{errors.New("the publisher refused the credentials; set the secret again")}
	}
	return who, err
}

// forgetRefusals lets a person's own test ask the publisher again.
func (p *Publisher) forgetRefusals(ctx context.Context) {
	if p.login.turn.take(ctx) == nil {
		p.login.failure = nil
		p.login.turn.give()
	}
}

func (p *Publisher) readSecret(ctx context.Context) (string, error) {
	if p.destination.Secret == "" {
		return "", nil
	}
	secret, err := p.options.Secrets.Read(ctx, p.destination.Name, p.destination.Secret)
	if err != nil {
		return "", &CredentialsError{err}
	}
	if secret = strings.TrimSpace(secret); secret == "" || !httpguts.ValidHeaderFieldValue(secret) {
		return "", &CredentialsError{fmt.Errorf("the secret in %s is empty or has more than one line; put the secret alone there", p.destination.Secret)}
	}
	return secret, nil
}

func (p *Publisher) credentials(ctx context.Context) (*credentials, error) {
	asked := time.Now()
	secret, err := p.readSecret(ctx)
	if err != nil {
		return nil, err
	}
	usable := func(who *credentials) bool { return who != nil && who.secret == secret && !who.session.over() }
	if who := p.login.current.Load(); usable(who) {
		return who, nil
	}
	if err := p.login.turn.take(ctx); err != nil {
		return nil, err
	}
	defer p.login.turn.give()
	earlier := p.login.current.Load()
	if usable(earlier) {
		return earlier, nil
	}
	if p.login.failure != nil && p.login.failedSecret == secret && asked.Before(p.login.retryAt) {
		return nil, p.login.failure
	}
	who, err := p.identify(ctx, secret, earlier)
	if err == nil {
		p.login.current.Store(who)
		return who, nil
	}
	if err = p.redactor.error(err); ctx.Err() == nil {
		p.login.failure, p.login.failedSecret, p.login.retryAt = err, secret, time.Now()
		if _, ok := errors.AsType[*CredentialsError](err); ok {
			p.login.retryAt = time.Now().Add(refusedPause)
		} else if refused, ok := errors.AsType[*refusedLogin](err); ok {
			p.login.retryAt = time.Now().Add(refused.signal.RetryAfter)
		}
	}
	return nil, err
}

func (p *Publisher) identify(ctx context.Context, secret string, earlier *credentials) (*credentials, error) {
	auth := p.destination.Auth
	who := &credentials{secret: secret}
	p.redactor.learn(secret)
	var err error
	switch auth.Type {
	case destination.AuthNone:
		who.account = "none"
	case destination.AuthBasic:
		pair := basicPair(auth.User, secret)
		_, password, _ := strings.Cut(pair, ":")
		p.redactor.learn(pair, password)
	case destination.AuthNostr:
		if who.signer, err = signerOf(secret); err == nil {
			who.account, who.author = who.signer.PublicKey(), who.signer.PublicKey()
		}
	case destination.AuthATProto:
		if who.session, err = p.openSession(ctx, secret, earlier); err == nil {
			who.account, who.author = who.session.DID, who.session.DID
		}
	}
	if err == nil {
		err = p.askWhoami(ctx, who)
	}
	if err == nil {
		err = p.testRequirement(ctx, who)
	}
	if err != nil {
		return nil, err
	}
	who.account, who.author = cmp.Or(auth.Account, p.redactor.text(who.account)), cmp.Or(auth.Author, who.author)
	if who.named = who.account != "" && auth.Type != destination.AuthNone && auth.Type != destination.AuthNostr; who.account == "" {
		who.account, err = hashAccount(auth.User, secret, p.options.Salt)
	}
	return who, err
}

// hashAccount is slow and short, so that the store gives little away about a weak password.
func hashAccount(user, secret string, salt []byte) (string, error) {
	const rounds, length = 100_000, 6
	sum, err := pbkdf2.Key(sha256.New, secret, fmt.Appendf(nil, "indoubt account %x %s", salt, user), rounds, length)
	return "secret:" + hex.EncodeToString(sum), err
}

// askWhoami leaves the account unknown where the secret may not ask. The hash of the secret then stands for it.
func (p *Publisher) askWhoami(ctx context.Context, who *credentials) error {
	whoami, auth := p.destination.Whoami, p.destination.Auth
	if whoami.Path == "" || (whoami.Account == nil || auth.Account != "") && (whoami.Author == nil || auth.Author != "") {
		return nil
	}
	answer, err := p.ask(ctx, who, call{method: http.MethodGet, url: p.address(whoami.Path)})
	if err == nil && succeeded(answer.Status) {
		values := selector.Values{Message: answer.message}
		who.account, who.author = cmp.Or(whoami.Account.Fill(values), who.account), whoami.Author.Fill(values)
	}
	return err
}

func (p *Publisher) testRequirement(ctx context.Context, who *credentials) error {
	requires := p.destination.Requires
	if requires == nil {
		return nil
	}
	answer, err := p.ask(ctx, who, call{method: http.MethodGet, url: p.address(cmp.Or(requires.Path, "/"))})
	if err == nil {
		p.keyUnproven.Store(!succeeded(answer.Status) || !requires.Holds(answer.Status, answer.message))
	}
	return err
}

// ask makes a request that must be answered before any write. An answer that may differ next time is an error.
func (p *Publisher) ask(ctx context.Context, who *credentials, c call) (response, error) {
	answer, err := p.fetch(ctx, who, c)
	if err != nil {
		return answer, err
	}
	means := meansOf(p.destination.Default().Answer, answer).means
	refused := &refusedLogin{signal: p.signalOf(means, answer)}
	switch {
	case means == destination.Unauthorized:
		refused.text = fmt.Sprintf("the publisher refused the credentials (%s); set the secret again", p.complaint(answer))
		return answer, &CredentialsError{refused}
	case means == destination.Throttled || answer.Cut || answer.Status >= http.StatusInternalServerError || answer.Status == http.StatusRequestTimeout:
		refused.text = fmt.Sprintf("%s answered %s", c.url.Path, p.complaint(answer))
		return answer, refused
	}
	return answer, nil
}

// basicPair takes a secret without a user as user:password, or else as a key that stands for the user.
func basicPair(user, secret string) string {
	switch {
	case user != "":
		return user + ":" + secret
	case strings.Contains(secret, ":"):
		return secret
	}
	return secret + ":"
}

// authorize makes the credentials and any signature afresh.
func (p *Publisher) authorize(request *http.Request, who *credentials, body []byte) error {
	auth := p.destination.Auth
	switch auth.Type {
	case destination.AuthBearer:
		request.Header.Set("Authorization", "Bearer "+who.secret)
	case destination.AuthBasic:
		request.Header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(basicPair(auth.User, who.secret))))
	case destination.AuthHeader:
		if !httpguts.ValidHeaderFieldValue(auth.Prefix) {
			return errors.New("auth.prefix cannot be sent in a header")
		}
		request.Header.Set(auth.Header, auth.Prefix+who.secret)
	case destination.AuthATProto:
		request.Header.Set("Authorization", "Bearer "+who.session.Access)
	case destination.AuthNostr:
		token, err := who.signer.HTTPAuth(request.Method, request.URL.Scheme+"://"+request.URL.Host+request.URL.RequestURI(), body, p.publisherNow())
		request.Header.Set("Authorization", token)
		return err
	case destination.AuthSigV4:
		return p.signV4(request, who.secret, body)
	}
	return nil
}

// publisherNow dates a signature, which the publisher holds against its own clock.
func (p *Publisher) publisherNow() time.Time {
	const worthMending = 5 * time.Second
	if lag := time.Duration(p.clockLag.Load()); lag.Abs() > worthMending {
		return time.Now().Add(-lag)
	}
	return time.Now()
}

func (p *Publisher) signV4(request *http.Request, secret string, body []byte) error {
	auth := p.destination.Auth
	isS3 := auth.Service == "s3"
	hash := queue.HashBody(body)
	request.Header.Set("X-Amz-Content-Sha256", hash)
	if isS3 {
		// S3 signs the path as it would encode it itself, and only once.
		request.URL.RawPath = escapeExcept(request.URL.Path, "/")
	}
	return sigv4.NewSigner().SignHTTP(request.Context(), aws.Credentials{AccessKeyID: auth.User, SecretAccessKey: secret},
		request, hash, auth.Service, auth.Region, p.publisherNow(), func(options *sigv4.SignerOptions) { options.DisableURIPathEscaping = isS3 })
}
