package publisher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

const statusMax = 100

// Poller is what a Remote can offer beside its own methods. Without it nothing is polled.
type Poller interface {
	// Poll asks how a confirmed write has turned out. It may answer from a scan that a check began after notBefore.
	Poll(ctx context.Context, intent *queue.Intent, request queue.Request, notBefore time.Time) (Poll, Signal)
}

// Poll is what one poll read.
type Poll struct {
	// Progress is zero if it read no status, and Trouble then says why.
	Progress queue.ResultStatus
	Trouble  string
}

var _ Poller = (*Publisher)(nil)

// ResultOf says what a record, such as a webhook's or a statement's, shows of a write's result: the value for
// queue.Record.Progress. It is zero if the write has no [outcome], or the record no status.
func (p *Publisher) ResultOf(request queue.Request, record *selector.Message) queue.ResultStatus {
	return p.resultInRecord(p.writeOf(request), record)
}

func (p *Publisher) resultInRecord(write write, record *selector.Message) queue.ResultStatus {
	rules := write.route.Outcome
	if rules == nil {
		return queue.ResultStatus{}
	}
	return p.safeStatus(rules.Judge(rules.InRecord, record))
}

func (p *Publisher) safeStatus(progress queue.ResultStatus) queue.ResultStatus {
	progress.Status = queue.Shorten(p.redactor.line(progress.Status), statusMax)
	return progress
}

// withResult adds to an acceptance what it says of the write's result.
func (p *Publisher) withResult(outcome queue.Outcome, write write, read reading, answer response) queue.Outcome {
	rules := write.route.Outcome
	if rules == nil || outcome.Meaning != queue.Accepted {
		return outcome
	}
	// The status in a complaint about a repeat is the repeat's.
	if succeeded(answer.Status) || read.means != destination.Duplicate {
		outcome.Progress = p.safeStatus(rules.Judge(rules.InAnswer, answer.message))
	}
	if outcome.Progress.Result == queue.ResultSucceeded && p.hasFurtherPage(rules, answer) {
		outcome.Progress = queue.ResultStatus{Result: queue.ResultPending, Status: "further items are still to be read"}
	}
	outcome.Progress.Result = cmp.Or(outcome.Progress.Result, queue.ResultPending)
	outcome.Location = p.locationOf(write, answer)
	return outcome
}

// locationOf gives the path and query of the answer's Location. It gives nothing for one that the
// credentials must not follow, or that must not be stored.
func (p *Publisher) locationOf(write write, answer response) string {
	text := answer.Header.Get("Location")
	address, err := p.address(write.values.Encoded["path"]).Parse(text)
	if text == "" || err != nil || !p.isOrigin(address) {
		return ""
	}
	location := p.withoutOwnSecret(*address)
	if len(location) > remoteIDMax || p.redactor.text(location) != location {
		return ""
	}
	return location
}

// Poll reads the write's record. Whatever goes wrong says nothing about the write.
func (p *Publisher) Poll(ctx context.Context, intent *queue.Intent, request queue.Request, notBefore time.Time) (Poll, Signal) {
	request.Method, request.Path = cmp.Or(request.Method, intent.Method), cmp.Or(request.Path, intent.Path)
	write := p.writeOf(request)
	rules := write.route.Outcome
	if rules == nil || rules.Path == nil {
		return Poll{Trouble: "the profile has no outcome.path for this kind of write"}, Signal{}
	}
	if p.hasLeftAccount(intent, request.Headers) {
		return Poll{Trouble: otherAccount}, Signal{}
	}
	names := write.values.Names
	names["key"], names["id"], names["reference"] = intent.KeyOnWire(), intent.RemoteID, intent.Reference
	question, err := p.pollCall(write, intent.Location)
	if err != nil && write.route.Check != nil {
		// The answer that named the record was lost, so it is looked for as it was found.
		return p.pollByCheck(ctx, intent, request, notBefore)
	}
	if err != nil {
		return Poll{Trouble: err.Error()}, Signal{}
	}
	return p.pollPages(ctx, write, question)
}

func (p *Publisher) pollCall(write write, location string) (call, error) {
	rules := write.route.Outcome
	address, err := p.pollAddress(write, location)
	if err != nil {
		return call{}, err
	}
	question := call{method: rules.Method, url: address, header: p.pollHeader(write)}
	if rules.Body == nil {
		return question, nil
	}
	body, missing := rules.Body.FillBody(write.values)
	if missing != "" {
		return call{}, fmt.Errorf("outcome.body needs %s, which this write lacks", missing)
	}
	question.body = []byte(body)
	question.header.Set("Content-Type", rules.ContentType)
	return question, nil
}

func (p *Publisher) pollAddress(write write, location string) (*url.URL, error) {
	template := write.route.Outcome.Path
	fromLocation := strings.HasPrefix(template.String(), "{location}")
	if fromLocation && location == "" {
		return nil, errors.New("no answer gave a Location at the destination's own origin")
	}
	if fromLocation {
		write.values.Encoded["location"] = location
	}
	path, missing := template.FillURL(write.values)
	route, _, _ := strings.Cut(path, "?")
	if missing != "" || climbs(route) {
		return nil, fmt.Errorf("outcome.path needs %s, which this write lacks", cmp.Or(missing, "a value that is not just dots"))
	}
	if !fromLocation {
		return p.address(path), nil
	}
	// A Location counts from the origin, and not from the destination's URL.
	address, err := url.ParseRequestURI(path)
	if err != nil {
		return nil, errors.New("the answer's Location is no address")
	}
	address.Scheme, address.Host = p.base.Scheme, p.base.Host
	return address, nil
}

func (p *Publisher) pollHeader(write write) http.Header {
	names := slices.Clone(write.route.Outcome.ForwardHeaders)
	if write.route.Check != nil {
		names = append(names, write.route.Check.ForwardHeaders...)
	}
	return p.readHeader(write, names)
}

func (p *Publisher) pollByCheck(ctx context.Context, intent *queue.Intent, request queue.Request, notBefore time.Time) (Poll, Signal) {
	finding, signal := p.Check(ctx, intent, request, notBefore)
	for _, record := range finding.Records {
		ours := (record.HasKey || record.HasID) && record.SameContent && !record.OtherAuthor
		if ours && record.Progress.Result != "" {
			return Poll{Progress: record.Progress}, signal
		}
	}
	return Poll{Trouble: cmp.Or(finding.Trouble, "no answer said where to poll, and a check found no record of it with a status")}, signal
}

// addResult gives a record that a check found its status.
func (c comparison) addResult(record *queue.Record, found *selector.Message) {
	record.Progress = c.publisher.resultInRecord(c.write, found)
	sameID := c.intent.State == queue.Confirmed && record.ID != "" && record.ID == c.intent.RemoteID
	record.HasID = sameID && record.SameContent && record.Progress.Result != ""
}
