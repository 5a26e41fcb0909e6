package publisher

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

// judgeOriginal is for a refusal that points at an earlier record under our key. That record may be another write's, so it is read.
// If it is ours it stands as the answer, since a caller could make nothing of the refusal.
func (p *Publisher) judgeOriginal(ctx context.Context, write write, original *destination.Original, refusal response) Reply {
	reply := Reply{
		Outcome: queue.Outcome{Meaning: queue.Unclear, Status: refusal.Status, Detail: p.complaint(refusal)},
		Answer:  p.storedAnswerOf(refusal),
		Signal:  p.signalOf(destination.Duplicate, refusal),
	}
	id := lastSegment(original.Link.First(refusal.message))
	record, err := p.readOriginal(ctx, write, original, id)
	if err != nil {
		reply.Outcome.Detail += "; the record that it points at was not read: " + p.redactor.line(err.Error())
		return reply
	}
	if other := firstDifference(original.Match, write.message, record.message); other != nil {
		reply.Outcome.Meaning = queue.Refused
		reply.Outcome.Detail += fmt.Sprintf("; %s has this key, and differs in %s", p.redactor.line(id), other)
		return reply
	}
	write.values.Names["id"] = id
	outcome := queue.Outcome{
		Meaning: queue.Accepted, Status: refusal.Status, Recalled: true,
		RemoteID: p.remoteID(id), Link: p.link(write.route.Answer.Link, write.about(record.message)),
		Detail: statusText(refusal.Status) + ", which points at the original",
	}
	reply.Outcome = p.withResult(outcome, write, reading{means: destination.Duplicate}, record)
	reply.Answer = p.storedAnswerOf(record)
	return reply
}

func lastSegment(link string) string {
	address, err := url.Parse(link)
	if err != nil {
		return ""
	}
	return strings.Trim(path.Base(address.Path), "./")
}

func (p *Publisher) readOriginal(ctx context.Context, write write, original *destination.Original, id string) (response, error) {
	write.values.Names["id"] = id
	target, missing := original.Path.FillURL(write.values)
	if missing != "" || climbs(target) {
		return response{}, fmt.Errorf("%s cannot be filled in", original.Path)
	}
	record, err := p.read(ctx, call{method: http.MethodGet, url: p.address(target), header: p.readHeader(write, nil)})
	if err != nil {
		return response{}, err
	}
	idPlace := write.route.Answer.ID
	isAnother := idPlace != nil && idPlace.Fill(write.about(record.message)) != id
	if !succeeded(record.Status) || record.Cut || isAnother {
		return response{}, fmt.Errorf("%s answered %s, without that record", target, p.complaint(record))
	}
	return record, nil
}

// firstDifference names the first field that the record contradicts. A record that is still being made may lack some.
// Fields with equally many values are compared as rows, so that two payees cannot swap their sums unseen.
func firstDifference(matches []destination.Match, request, record *selector.Message) *selector.Selector {
	ours, theirs := map[int][]string{}, map[int][]string{}
	for _, match := range matches {
		sent, found := match.Sent.SelectLazily(request), match.Found.SelectLazily(record)
		if len(found) == 0 {
			continue
		}
		count := len(sent)
		if len(found) != count {
			return match.Sent
		}
		ours[count], theirs[count] = withColumn(ours[count], sent), withColumn(theirs[count], found)
		if !slices.Equal(slices.Sorted(slices.Values(ours[count])), slices.Sorted(slices.Values(theirs[count]))) {
			return match.Sent
		}
	}
	return nil
}

// withColumn adds a value to each row, in a spelling that is the same for "10.00" and 10, and for either case of an address.
func withColumn(rows []string, values []any) []string {
	if rows == nil {
		rows = make([]string, len(values))
	}
	for n, value := range values {
		text := strings.ToLower(selector.Text(value))
		value = text
		var number json.Number
		if json.Unmarshal([]byte(text), &number) == nil && number.String() == text {
			value = number
		}
		rows[n] += selector.Canonical(value) + ","
	}
	return rows
}
