package publisher

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

// An answer that taught us nothing may not have been the publisher's own, so it serves for a time that doubles.
const (
	vagueAnswerLife    = 5 * time.Second
	vagueAnswerLifeMax = 5 * time.Minute
)

// passingStatuses are the client errors that speak of the moment or the network, and not of the request.
var passingStatuses = []int{http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooEarly, 499}

// askWhoami leaves the account unknown where the secret may not ask. The hash of the secret then stands for it.
// It reports whether the publisher named anyone.
func (p *Publisher) askWhoami(ctx context.Context, who *credentials) (named bool, err error) {
	whoami, auth := p.destination.Whoami, p.destination.Auth
	if whoami.Path == "" || (whoami.Account == nil || auth.Account != "") && (whoami.Author == nil || auth.Author != "") {
		return false, nil
	}
	question := call{method: http.MethodGet, url: p.address(whoami.Path)}
	answer, err := p.ask(ctx, who, question)
	if err != nil {
		return false, err
	}
	values := selector.Values{Message: answer.message}
	account, author := whoami.Account.Fill(values), whoami.Author.Fill(values)
	if succeeded(answer.Status) && account+author != "" {
		who.account, who.author = cmp.Or(account, who.account), author
		return true, nil
	}
	if isStrangers(answer) {
		return false, p.improper(question, answer)
	}
	if succeeded(answer.Status) || !answer.message.IsStructured() {
		who.vague = true
	}
	return false, nil
}

// testRequirement finds out whether the server is one that honours keys. Heard means that it has just answered as itself.
func (p *Publisher) testRequirement(ctx context.Context, who *credentials, heard bool) error {
	requires := p.destination.Requires
	if requires == nil {
		return nil
	}
	question := call{method: http.MethodGet, url: p.address(cmp.Or(requires.Path, "/"))}
	answer, err := p.ask(ctx, who, question)
	if err != nil {
		return err
	}
	holds := succeeded(answer.Status) && requires.Holds(answer.Status, answer.message)
	// Any page would pass a condition that only says what must be absent.
	recognised := holds && (requires.When != nil || len(requires.Headers) > 0)
	// Other software lacks the path, and may say so with a page.
	lacksPath := heard && answer.Status == http.StatusNotFound
	switch {
	case recognised || answer.message.IsStructured():
	case isStrangers(answer) && !lacksPath:
		return p.improper(question, answer)
	default:
		who.vague = true
	}
	p.keyUnproven.Store(!holds)
	return nil
}

// limitLife sets the time at which vague credentials are made afresh.
func (c *credentials) limitLife(earlier *credentials, now time.Time) {
	c.life = vagueAnswerLife
	if earlier != nil && earlier.vague && earlier.secret == c.secret {
		c.life = min(2*earlier.life, vagueAnswerLifeMax)
	}
	c.askAgainAt = now.Add(c.life)
}

// ask makes a request that must be answered before any write. An answer that may differ next time is an error.
func (p *Publisher) ask(ctx context.Context, who *credentials, c call) (response, error) {
	answer, err := p.fetch(ctx, who, c)
	if err != nil {
		return answer, err
	}
	if answer.Status/100 == 3 || answer.Status == http.StatusNetworkAuthenticationRequired {
		return answer, p.improper(c, answer)
	}
	means := meansOf(p.destination.Default().Answer, answer).means
	passing := answer.Cut || answer.Status >= http.StatusInternalServerError || slices.Contains(passingStatuses, answer.Status)
	switch {
	case means == destination.Unauthorized:
		text := fmt.Sprintf("the publisher refused the credentials (%s); set the secret again", p.complaint(answer))
		return answer, &CredentialsError{&refusedLogin{text: text, signal: p.signalOf(means, answer)}}
	case means == destination.Throttled || passing:
		text := fmt.Sprintf("%s answered %s", c.url.Path, p.complaint(answer))
		return answer, &refusedLogin{text: text, signal: p.signalOf(means, answer)}
	}
	return answer, nil
}

// improper takes an answer that someone else may have given for no connection. Not even its Date is believed.
func (p *Publisher) improper(question call, answer response) error {
	text := fmt.Sprintf("%s gave no proper answer (%s); sign in to the network if it asks for that, or check the URL",
		question.url.Path, p.complaint(answer))
	return &refusedLogin{text: text, signal: Signal{Unreachable: text}}
}

// isStrangers reports whether an answer is shaped like that of a captive portal or a firewall, and unlike an API's.
func isStrangers(answer response) bool {
	return !answer.message.IsStructured() && (succeeded(answer.Status) || isWebPage(answer))
}

func isWebPage(answer response) bool {
	declared := strings.ToLower(answer.Header.Get("Content-Type"))
	return strings.Contains(declared, "html") || strings.HasPrefix(http.DetectContentType(answer.Body), "text/html")
}
