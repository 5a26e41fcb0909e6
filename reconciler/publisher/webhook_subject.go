package publisher

import (
	"cmp"
	"slices"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

// Subject is a write that a webhook's record may be about.
type Subject struct {
	Intent     *queue.Intent
	comparison comparison
	// leftAccount means that the file no longer says which account the write was for.
	leftAccount bool
}

// Subject gives nil for a write of which this destination's webhooks cannot tell.
func (r *DeliveryReader) Subject(intent *queue.Intent, request queue.Request) *Subject {
	request.Method = cmp.Or(request.Method, intent.Method)
	request.Path = cmp.Or(request.Path, intent.Path)
	write := r.publisher.writeOf(request)
	wentElsewhere := intent.SentTo != "" && intent.SentTo != r.publisher.destination.Terms.URL
	if write.route.Webhook == nil || wentElsewhere {
		return nil
	}
	write.route = asDelivered(write.route)
	write.nameKeys(intent)
	write.values.Names["author"] = r.author
	return &Subject{
		Intent:      intent,
		comparison:  comparison{publisher: r.publisher, write: write, intent: intent},
		leftAccount: r.publisher.hasLeftAccount(intent, request.Headers),
	}
}

// Concerns reports whether a record is of this write's kind, and not of another account.
func (s *Subject) Concerns(record *selector.Message) bool {
	write := s.comparison.write
	differs := func(pair destination.Spelled) bool {
		is := pair.Is.Fill(write.values)
		return is == "" || is != pair.Found.Fill(write.about(record))
	}
	rules := write.route.Webhook
	return admits(rules, record) && s.comparison.wanted(record) && !slices.ContainsFunc(rules.Spelled, differs) && s.inAccountOf(record)
}

// inAccountOf takes a record that could name an account, and names none, to be of the account that no header chooses.
func (s *Subject) inAccountOf(record *selector.Message) bool {
	parsed := s.comparison.publisher.destination
	if parsed.Webhook.Account == nil {
		return true
	}
	if s.leftAccount {
		return false
	}
	var chosen []string
	for _, scope := range parsed.ScopedBy {
		chosen = addNames(chosen, cmp.Or(s.comparison.write.message.Header.Get(scope.Name), scope.Value))
	}
	named := parsed.Webhook.Account.First(record)
	return slices.Contains(chosen, named) || named == "" && len(chosen) == 0
}

// HasKey reports whether a record shows the write's key or reference.
func (s *Subject) HasKey(record *selector.Message) bool { return s.comparison.hasKey(record) }

// Compare gives what a check would make of the record, if that is anything.
func (s *Subject) Compare(record *selector.Message) (queue.Record, bool) {
	matches := s.comparison.write.route.Check.Match
	if s.isConfirmedAs(record) {
		matches = shownIn(record, matches) // A later event about a record need not repeat its content.
	}
	finding := s.matching(record, matches).finding(&scan{listing: listing{records: []listed{{message: record}}}})
	if len(finding.Records) == 0 {
		return queue.Record{}, false
	}
	found := finding.Records[0]
	overtaken := slices.ContainsFunc(s.Intent.Found, func(known queue.Record) bool { return known.ID == found.ID && isFailure(known) })
	if overtaken {
		return queue.Record{}, false // What a failed write left on its way is no proof, in whichever order the two come.
	}
	return found, found.HasKey || !isFailure(found)
}

// CompareByID gives what a record without our key says of how a confirmed write has turned out, if anything.
func (s *Subject) CompareByID(record *selector.Message) (queue.Record, bool) {
	if !s.isConfirmedAs(record) {
		return queue.Record{}, false
	}
	c := s.matching(record, shownIn(record, s.comparison.write.route.Check.Match))
	check := c.write.route.Check
	sent := make([][]any, len(check.Match))
	for n, match := range check.Match {
		sent[n] = c.tidy(match.Sent.SelectLazily(c.write.message))
	}
	// The id says which record this is, as a key would.
	found, _ := c.resemblance(record, true, sent)
	failed := showsFailure(check, record)
	if failed {
		found = c.failure(record, sent)
	}
	found.HasKey = false
	found.HasID = true
	return found, failed || found.Progress.Result != ""
}

func (s *Subject) isConfirmedAs(record *selector.Message) bool {
	id := s.comparison.publisher.remoteID(s.comparison.idOf(record))
	return s.Intent.State == queue.Confirmed && id != "" && id == s.Intent.RemoteID
}

// matching compares these fields, and those of match_if_shown that the record has.
func (s *Subject) matching(record *selector.Message, matches []destination.Match) comparison {
	route := *s.comparison.write.route
	check := *route.Check
	check.Match = slices.Concat(matches, shownIn(record, route.Webhook.IfShown))
	route.Check = &check
	c := s.comparison
	c.write.route = &route
	return c
}

func shownIn(record *selector.Message, matches []destination.Match) []destination.Match {
	return slices.DeleteFunc(slices.Clone(matches), func(match destination.Match) bool { return !match.Found.Finds(record) })
}

func isFailure(record queue.Record) bool {
	return slices.ContainsFunc(record.Fields, func(field queue.Field) bool { return field.Name == "outcome" && field.Sent == hopedFor })
}
