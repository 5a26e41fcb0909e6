package publisher

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

const (
	fieldMax = 500
	// hopedFor stands beside the status of a record that shows a failure.
	hopedFor = "a success"
	// importSlack allows for a log whose time is that of the last try, or in another zone.
	importSlack = 24 * time.Hour
)

// Check reads back.
func (p *Publisher) Check(ctx context.Context, intent *queue.Intent, request queue.Request, notBefore time.Time) (queue.Finding, Signal) {
	request.Method, request.Path = cmp.Or(request.Method, intent.Method), cmp.Or(request.Path, intent.Path)
	write := p.writeOf(request)
	check := write.route.Check
	if check == nil && !p.isRelay() {
		return queue.Finding{Trouble: "the profile has no way to read back this kind of write"}, Signal{}
	}
	if p.hasLeftAccount(intent, request.Headers) {
		return queue.Finding{Trouble: otherAccount}, Signal{}
	}
	who, err := p.credentials(ctx)
	if err != nil {
		return queue.Finding{Trouble: p.redactor.line(err.Error())}, p.signalOfFailure(err)
	}
	if p.isRelay() {
		return p.checkRelay(ctx, who, intent, request)
	}
	if who.author == "" && (check.Author != nil || check.Path.Uses("author") || check.Body.Uses("author")) {
		return queue.Finding{Trouble: "the publisher did not say whose the secret is, so our records cannot be told from others; set auth.author"}, Signal{}
	}
	tooHeavy := func(match destination.Match) bool { return match.Sent.Heavier(write.message, fieldWeightMax) }
	if len(request.Body) > heavyRecord && slices.ContainsFunc(check.Match, tooHeavy) {
		return queue.Finding{Trouble: "check.match picks more values from this write than can be compared; name their list instead"}, Signal{}
	}
	write.nameKeys(intent)
	write.values.Names["author"] = who.author
	if lagEnd := intent.LagEndsAt(p.destination.Terms); lagEnd.After(notBefore) && lagEnd.Before(time.Now()) {
		notBefore = lagEnd // An earlier scan could not have shown the write.
	}
	header := p.readHeader(write, check.ForwardHeaders)
	order := scanOrder{check: check, values: write.values, header: header, since: p.since(intent, check), account: who.account}
	return comparison{publisher: p, write: write, intent: intent, since: order.since}.search(ctx, order, notBefore)
}

// search reads around the attempts first where it can, since on a busy account they are soon beyond the page limit.
// A publisher may finish the work much later, so the rest of the list is read if that shows no key.
func (c comparison) search(ctx context.Context, order scanOrder, notBefore time.Time) (queue.Finding, Signal) {
	near := order
	near.until = c.publisher.until(c.intent, order.check)
	var nearby queue.Finding
	if order.canEnd() && near.until.Before(time.Now()) {
		finding, signal := c.read(ctx, near, notBefore)
		keyed := slices.ContainsFunc(finding.Records, hasOurKey)
		if keyed || signal.Throttled || signal.Unauthorized || signal.Unreachable != "" || signal.RetryAfter > 0 {
			return finding, signal
		}
		nearby = finding
	}
	finding, signal := c.read(ctx, order, notBefore)
	if !finding.Complete {
		finding.Records = append(finding.Records, nearby.Records...)
		finding.More = chain(finding.More, nearby.More)
	}
	return finding, signal
}

// read holds the intent against one scan.
func (c comparison) read(ctx context.Context, order scanOrder, notBefore time.Time) (queue.Finding, Signal) {
	var turn longTurn
	defer turn.end()
	scanned, signal := c.publisher.sharedScan(ctx, order, notBefore, &turn)
	defer keptRecords.leave(scanned)
	return c.finding(scanned), signal
}

// since is the earliest time, by the publisher's clock, that a record of the intent could bear.
func (p *Publisher) since(intent *queue.Intent, check *destination.Check) time.Time {
	first := cmp.Or(intent.FirstSentAt, intent.CreatedAt, time.Now())
	if intent.Origin == queue.Imported {
		first = first.Add(-importSlack)
	}
	return first.Add(-check.Slack - max(0, time.Duration(p.clockLag.Load())))
}

// comparison holds one intent against the records of a scan.
type comparison struct {
	publisher *Publisher
	write     write
	intent    *queue.Intent
	since     time.Time
}

func (c comparison) finding(scanned *scan) queue.Finding {
	check := c.write.route.Check
	if len(scanned.records) == 1 && c.unchanged(scanned.records[0]) {
		return queue.Finding{Searched: scanned.searched + ", which gave the version from before this write", Complete: true}
	}
	finding := queue.Finding{Searched: scanned.searched, Trouble: scanned.trouble}
	if !scanned.reached.IsZero() && scanned.reached.Before(c.since) {
		finding.Trouble = "" // Whatever stopped the scan lay beyond this intent's time.
	}
	sent := make([][]any, len(check.Match))
	for n, match := range check.Match {
		sent[n] = c.tidy(match.Sent.SelectLazily(c.write.message))
	}
	sorted := c.sort(scanned, sent)
	finding.Records, finding.More = sorted.resembling.records, sorted.more
	if len(sorted.failures.records) > 0 {
		finding.Records, finding.More = sorted.failures.records, nil // The records that a failed write left on its way are no proof.
	}
	if begun := sorted.begun.records; len(begun) > 0 && !slices.ContainsFunc(finding.Records, hasOurKey) {
		finding.Records, finding.More = nil, nil // The key shows which record is ours, so no other is.
		finding.Trouble = "its key is on " + cmp.Or(begun[0].ID, "a record") + ", which shows that it began, and nothing shows how it ended"
	}
	if check.Records == nil && len(scanned.records) > 0 && len(finding.Records) == 0 {
		finding.Trouble = cmp.Or(finding.Trouble, "the answer is a record with neither our key nor our content")
	}
	finding.Complete = finding.Trouble == ""
	return finding
}

func hasOurKey(record queue.Record) bool { return record.HasKey }

// isOursByID knows a confirmed write's record where records show no key.
func (c comparison) isOursByID(record *selector.Message) bool {
	check := c.write.route.Check
	showsKeys := check.Key != nil || check.Reference != nil
	return !showsKeys && c.intent.RemoteID != "" && c.publisher.remoteID(c.idOf(record)) == c.intent.RemoteID
}

// failure is our record without our content, which is a conflict.
func (c comparison) failure(found *selector.Message, sent [][]any) queue.Record {
	record := c.describe(found, queue.Record{HasKey: true}, sent)
	outcome := c.show(c.write.route.Check.Failed.When.SelectLazily(found))
	record.Fields = append(record.Fields, queue.Field{Name: "outcome", Sent: hopedFor, Found: outcome})
	return record
}

func (c comparison) idOf(record *selector.Message) string {
	if template := c.write.route.Check.ID; template != nil {
		return template.Fill(c.write.about(record))
	}
	return usualID.First(record)
}

func (c comparison) wanted(record *selector.Message) bool {
	return !slices.ContainsFunc(c.write.route.Check.Where, func(filter destination.Filter) bool {
		is := filter.Is.Fill(c.write.values)
		return !slices.ContainsFunc(filter.Found.SelectLazily(record), func(value any) bool { return selector.Text(value) == is })
	})
}

func (c comparison) hasKey(record *selector.Message) bool {
	if c.showsReference(record) {
		return true
	}
	if c.write.keyShowsReference() && c.intent.Reference == "" {
		return false // Whatever stands there is some caller's own.
	}
	route, key := c.write.route, c.intent.KeyOnWire()
	wanted := key
	if route.Check.KeyIs != nil {
		wanted = route.Check.KeyIs.Fill(c.write.values)
	}
	return key != "" && wanted != "" && slices.ContainsFunc(route.Check.Key.SelectLazily(record), func(value any) bool {
		found := selector.Scalar(value)
		return found == wanted || route.Key.Quoted && found == quoteKey(key) || route.Key.Marker != "" && strings.Contains(found, marker(key))
	})
}

// resemblance gives a record that carries the key or the content.
func (c comparison) resemblance(found *selector.Message, hasKey bool, sent [][]any) (queue.Record, bool) {
	check := c.write.route.Check
	equal, different := 0, 0
	for n, match := range check.Match {
		values := c.tidy(match.Found.SelectLazily(found))
		switch {
		case len(sent[n]) == 0 && (match.IfSent || len(values) == 0):
		case c.same(sent[n], values):
			equal++
		default:
			different++
		}
	}
	record := queue.Record{HasKey: hasKey, SameContent: different == 0 && (hasKey || equal > 0)}
	if c.intent.Bodiless && len(check.Match) > 0 {
		// Without the body the content can be neither proved nor denied, so a person is shown the record.
		record = queue.Record{SameContent: hasKey}
	}
	if !record.HasKey && !record.SameContent {
		return record, false
	}
	record = c.describe(found, record, sent)
	c.addResult(&record, found)
	return record, true
}

// tidy leaves out what is no content: our markers, and in a loose comparison blank text.
func (c comparison) tidy(values []any) []any {
	var kept []any
	for _, value := range values {
		text, isText := value.(string)
		if isText && c.write.route.Key.Marker != "" {
			text = markerPattern.ReplaceAllString(text, "")
			value = text
		}
		if isText && c.write.route.Check.Mrkdwn {
			text = plainMrkdwn(text)
			value = text
		}
		if !isText || !c.write.route.Check.Loose || strings.TrimSpace(text) != "" {
			kept = append(kept, value)
		}
	}
	return kept
}

// describe names a record, and sets what was sent beside what was found.
func (c comparison) describe(found *selector.Message, record queue.Record, sent [][]any) queue.Record {
	check, values := c.write.route.Check, c.write.about(found)
	id := c.idOf(found)
	values.Names = maps.Clone(values.Names)
	values.Names["id"] = id
	record.ID, record.Link = c.publisher.remoteID(id), c.publisher.link(check.Link, values)
	if check.Key != nil || check.Reference != nil {
		key := queue.Field{Name: "key", Sent: c.intent.KeyOnWire(), Found: c.intent.KeyOnWire(), Same: c.hasKey(found)}
		if !key.Same {
			key.Found = c.show(cmp.Or(check.Key, check.Reference).SelectLazily(found))
		}
		if !key.Same && c.write.route.Key.Marker != "" {
			key.Found = strings.TrimSpace(markerPattern.FindString(check.Key.First(found)))
		}
		record.Fields = append(record.Fields, key)
	}
	if check.Author != nil {
		author := check.Author.First(found)
		record.OtherAuthor = author != values.Names["author"]
		record.Fields = append(record.Fields, queue.Field{Name: "author", Sent: c.show([]any{values.Names["author"]}), Found: c.show([]any{author}), Same: !record.OtherAuthor})
	}
	for n, match := range check.Match {
		values := c.tidy(match.Found.SelectLazily(found))
		field := queue.Field{
			Name:  strings.TrimPrefix(match.Sent.String(), "$."),
			Sent:  c.show(sent[n]),
			Found: c.show(values),
			Same:  c.same(sent[n], values),
		}
		if c.intent.Bodiless {
			field.Sent, field.Same = "(the body was not kept)", false
		}
		if len(sent[n]) > 0 || len(values) > 0 && !match.IfSent {
			record.Fields = append(record.Fields, field)
		}
	}
	return record
}

var usualID = mustSelect("$.id")[0]

func (c comparison) show(values []any) string {
	// Only the start is shown, and this leaves room for the longest secret in it.
	const enough = 1 << 20
	var texts []string
	size := 0
	for _, value := range values {
		text := selector.Text(value)
		texts = append(texts, text[:min(len(text), enough)])
		size += len(text) + len(", ")
		if size > enough {
			break
		}
	}
	return queue.Shorten(c.publisher.redactor.text(strings.Join(texts, ", ")), fieldMax)
}
