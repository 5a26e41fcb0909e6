package queue_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
)

// opening is when every story starts.
var opening = time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)

// stage is one destination, its clocks and its intents.
type stage struct {
	t      *testing.T
	ledger *memoryLedger
	terms  queue.Terms
	now    queue.Moment
	// publisherNow is the publisher's own clock.
	publisherNow time.Time
	// scopedBy is the header that chooses an account, if the destination lists one.
	scopedBy string
	options  map[string]string
	remarks  []string
	told     map[queue.ID]string
}

func newStage(t *testing.T) *stage {
	return &stage{
		t: t, ledger: &memoryLedger{unread: map[queue.ID][]queue.Event{}}, told: map[queue.ID]string{},
		now: queue.Moment{Wall: opening, Boot: "first", Uptime: time.Hour}, publisherNow: opening,
		terms: queue.Terms{
			URL: "https://a.example", Carriage: "header", Account: "first", Owner: "payments",
			Timeout: 30 * time.Second, ReplayAfter: 30 * time.Second, ReplayMax: 10,
		},
	}
}

// run takes a verb, its arguments, and options of the form name=value.
func (s *stage) run(words []string) error {
	var args []string
	s.options = map[string]string{}
	for _, word := range words[1:] {
		if name, value, isOption := strings.Cut(word, "="); isOption {
			s.options[name] = value
		} else {
			args = append(args, word)
		}
	}
	switch verb := words[0]; verb {
	case "destination", "wait", "set-clock", "reboot", "publisher-clock", "read-clock":
		s.changeWorld(verb, args)
		return s.each(func(*queue.Intent) {})
	case "approval":
		s.terms.Approval = queue.ApprovalRule{Risky: s.options["risky"] == "yes", Over: s.amount("over")}
		return nil
	case "restart":
		return s.each(func(intent *queue.Intent) { intent.Interrupt(s.now) })
	case "new-term":
		s.beginTerm(s.length(cmp.Or(s.options["clock"], "0s")))
		return s.each(func(intent *queue.Intent) { intent.Interrupt(s.now) })
	case "restore":
		return s.each(func(intent *queue.Intent) { intent.Restore("", s.now) })
	case "send", "gateway", "begin", "import":
		return s.register(queue.Origin(verb), args[0], args[1])
	default:
		return s.act(verb, queue.ID(s.number(args[0])), args[1:])
	}
}

func (s *stage) number(text string) int {
	number, err := strconv.Atoi(cmp.Or(text, "0"))
	if err != nil {
		s.t.Fatal(err)
	}
	return number
}

func (s *stage) length(text string) time.Duration {
	length, err := time.ParseDuration(text)
	if err != nil {
		s.t.Fatal(err)
	}
	return length
}

// amount reads an option such as 49.00EUR.
func (s *stage) amount(option string) queue.Money {
	text := s.options[option]
	cut := max(0, len(text)-len("EUR"))
	return queue.Money{Value: text[:cut], Currency: text[cut:]}
}

func (s *stage) fromNow(option string) time.Time {
	if s.options[option] == "" {
		return time.Time{}
	}
	return s.now.Wall.Add(s.length(s.options[option]))
}

func (s *stage) changeWorld(verb string, args []string) {
	switch verb {
	case "destination":
		s.editTerms()
	case "wait":
		passed := s.length(args[0])
		s.now.Wall, s.now.Uptime, s.publisherNow = s.now.Wall.Add(passed), s.now.Uptime+passed, s.publisherNow.Add(passed)
	case "set-clock":
		s.now.Wall = s.now.Wall.Add(s.length(args[0]))
	case "reboot":
		// The machine is off for a time that its own clock may miss.
		s.publisherNow = s.publisherNow.Add(s.length(args[0]))
		s.now = queue.Moment{Wall: s.now.Wall.Add(s.length(cmp.Or(s.options["counted"], args[0]))), Boot: s.now.Boot + "+", Uptime: time.Second}
		s.terms.Clock = queue.Reading{}
	case "publisher-clock":
		s.publisherNow = s.publisherNow.Add(s.length(args[0]))
	case "read-clock":
		date, delay := s.publisherNow, cmp.Or(s.options["answered-after"], "0s")
		s.changeWorld("wait", []string{delay})
		s.terms.Clock = queue.Reading{Date: date, At: s.now, Age: s.length(delay)}
	}
}

// beginTerm hands over to a replica whose wall clock is so far ahead of the last leader's.
func (s *stage) beginTerm(ahead time.Duration) {
	machine := queue.Moment{Wall: s.now.Wall.Add(ahead), Boot: "replica", Uptime: 100 * time.Hour}
	s.now = machine.InTerm(s.now.Boot+"+", machine)
	s.terms.Clock = queue.Reading{}
}

func (s *stage) editTerms() {
	terms := &s.terms
	lengths := map[string]*time.Duration{
		"window": &terms.Window, "margin": &terms.Margin, "after": &terms.ReplayAfter, "check-every": &terms.CheckEvery, "check-for": &terms.CheckFor,
		"lag":        &terms.CheckLag,
		"poll-every": &terms.PollEvery, "result-for": &terms.ResultFor,
	}
	texts := map[string]*string{"url": &terms.URL, "carriage": &terms.Carriage, "account": &terms.Account, "scoped-by": &s.scopedBy}
	switches := map[string]*bool{"twins": &terms.AllowTwins, "key-ignored": &terms.KeyIgnored, "stop-on-look-alike": &terms.StopOnLookAlike}
	for name, value := range s.options {
		switch {
		case lengths[name] != nil:
			*lengths[name] = s.length(value)
		case texts[name] != nil:
			*texts[name] = value
		case switches[name] != nil:
			*switches[name] = value == "yes"
		case name == "payouts-window":
			terms.Routes = payoutsApart{payouts: s.length(value), others: 24 * time.Hour}
		case name == "max":
			terms.ReplayMax = s.number(value)
		default:
			s.t.Fatalf("no such term: %s", name)
		}
	}
	terms.CanCheck = terms.CheckEvery > 0
}

// payoutsApart gives writes to /payouts a window of their own.
type payoutsApart struct{ payouts, others time.Duration }

func (p payoutsApart) Promise(_, _, path string) queue.Promise {
	if path == "/payouts" {
		return queue.Promise{Window: p.payouts}
	}
	return queue.Promise{Window: p.others}
}

func (s *stage) each(change func(*queue.Intent)) error {
	for id := range len(s.ledger.intents) {
		if _, err := queue.Apply(s.ledger, queue.ID(id+1), s.terms, s.now, func(intent *queue.Intent) error {
			change(intent)
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// submission takes the body's letters, in whatever case, for its meaning.
func (s *stage) submission(origin queue.Origin, key, body string) queue.Submission {
	submission := queue.Submission{
		Destination: cmp.Or(s.options["to"], "d"), Origin: origin, Actor: "operator", Key: strings.Trim(key, "-"),
		EvidenceSet: s.options["evidence-set"] == "yes",
		Unleased:    s.options["unleased"] == "yes", Harmless: s.options["harmless"] == "yes", Chained: s.options["step"] == "yes",
		Method: "POST", Path: cmp.Or(s.options["path"], "/refunds"), GivenSHA256: queue.HashBody([]byte(body)),
		Request: queue.Request{Body: []byte(body)}, NotAfter: s.fromNow("not-after"), AskedUntil: s.fromNow("waits"),
	}
	if origin == queue.Imported {
		submission.Import = &queue.Import{SentAt: s.fromNow("sent"), Bodiless: s.options["bodiless"] == "yes", FirstTry: s.options["first-try"] == "yes"}
		submission.Import.Copy = s.number(s.options["copy"])
		submission.Import.BodyFlaw = queue.BodyFlaw(s.options["flaw"])
		if body == "-" {
			submission.Import.Bodiless = true
			submission.GivenSHA256 = queue.HashBody(nil)
		}
	}
	submission.Identity = queue.Identity{Resource: submission.Path, Ordering: queue.Ordering(s.options["order"])}
	if s.options["bodiless"] == "" {
		submission.Identity.TwinHash = submission.Path + strings.ToLower(body)
	}
	submission.Identity.Amount = s.amount("amount")
	submission.Identity.HasResult = s.terms.ResultFor > 0
	if s.scopedBy != "" {
		submission.Identity.ScopedBy = []queue.Header{{Name: s.scopedBy}}
	}
	submission.Identity.OnceScopedBy = [][]queue.Header{{{Name: "X-Tenant"}}}
	if tenant := s.options["tenant"]; tenant != "" {
		submission.Request.Headers = []queue.Header{{Name: "X-Tenant", Value: tenant}}
	}
	submission.Keyless = s.options["keyless"] == "yes"
	submission.CallersReference = s.options["own-reference"]
	submission.Orphaned = func(destination string) bool { return destination == s.options["gone"] }
	return submission
}

func (s *stage) register(origin queue.Origin, key, body string) error {
	submission := s.submission(origin, key, body)
	if s.options["another-file"] == "yes" {
		original, err := new(queue.Originals).Pair(s.ledger, submission)
		if err != nil {
			return err
		}
		submission.Import.Original = original
	}
	intent, known, err := queue.Register(s.ledger, submission, s.terms, s.now)
	if known {
		s.remarks = append(s.remarks, fmt.Sprintf("that is intent %d", intent.ID))
	}
	return err
}

func (s *stage) act(verb string, id queue.ID, args []string) (err error) {
	apply := func(change func(*queue.Intent) error) { _, err = queue.Apply(s.ledger, id, s.terms, s.now, change) }
	switch verb {
	case "attempt":
		apply(func(intent *queue.Intent) error { return intent.StartAttempt(s.terms, s.now) })
	case "last-test":
		apply(func(intent *queue.Intent) error {
			s.remarks = append(s.remarks, fmt.Sprintf("may leave: %t", !intent.AttemptVoid(s.now)))
			return nil
		})
	case "deadline":
		apply(func(intent *queue.Intent) error {
			s.remarks = append(s.remarks, fmt.Sprintf("the loop looks again in %s", intent.Plan.Deadline.Sub(s.now.Wall)))
			return nil
		})
	case "unreached":
		apply(func(intent *queue.Intent) error { intent.Unreached("connection refused", s.now); return nil })
	case "vouch":
		apply(func(intent *queue.Intent) error { intent.RequireVouch(s.terms, s.now); return nil })
	case "answer":
		outcome := queue.Outcome{Meaning: queue.Meaning(args[0]), RemoteID: s.options["id"], Recalled: s.options["recalled"] == "yes"}
		outcome.Status = s.number(s.options["status"])
		outcome.Progress = s.progress()
		outcome.Final = s.options["final"] == "yes"
		apply(func(intent *queue.Intent) error { intent.EndAttempt(intent.Attempts(), outcome, s.now); return nil })
	case "leave":
		apply(func(intent *queue.Intent) error {
			return intent.GiveLeave(queue.HashBody([]byte(args[0])), s.terms, s.now)
		})
	case "report":
		apply(func(intent *queue.Intent) error {
			return intent.TakeReport(s.number(s.options["attempt"]), queue.Report(args[0]), s.options["id"], s.now)
		})
	case "ask":
		apply(func(intent *queue.Intent) error {
			s.remarks = append(s.remarks, fmt.Sprintf("may be sent: %t", intent.Ask(s.fromNow("waits"), s.terms, s.now)))
			return nil
		})
	case "ask-answer":
		apply(func(intent *queue.Intent) error { intent.AskAnswer(s.fromNow("waits"), s.terms, s.now); return nil })
	case "deliver":
		apply(func(intent *queue.Intent) error { intent.Deliver(); return nil })
	case "tell":
		apply(func(intent *queue.Intent) error { intent.Tell(s.now); return nil })
	case "hang-up":
		apply(func(intent *queue.Intent) error { intent.LoseCaller(); return nil })
	case "reissue":
		submission := s.submission(queue.Submitted, args[0], args[1])
		_, err = queue.RegisterReissue(s.ledger, id, s.decision(queue.Reissue, args[2:]), submission, s.terms, s.now)
	case "approve-reissue":
		submission := s.submission(queue.Submitted, args[0], args[1])
		_, err = queue.ApproveReissue(s.ledger, id, s.decision(queue.Approve, args[2:]), submission, s.terms, s.now)
	case "request":
		_, err = queue.RequestInBulk(s.ledger, id, s.decision(queue.Action(args[0]), args[1:]), s.terms, s.now)
	case "poll":
		apply(func(intent *queue.Intent) error { intent.Polled(s.progress(), "", s.now); return nil })
	case "statement", "webhook":
		_, err = queue.Checked(s.ledger, id, s.unasked(queue.SourceKind(verb), args[0], args[1:]), s.terms, s.now)
	case "check":
		_, err = queue.Checked(s.ledger, id, finding(args), s.terms, s.now)
	default:
		_, err = queue.Decide(s.ledger, id, s.decision(queue.Action(verb), args), s.terms, s.now)
	}
	return err
}

func (s *stage) progress() queue.ResultStatus {
	return queue.ResultStatus{Result: queue.Result(s.options["result"]), Status: strings.ToUpper(s.options["result"])}
}

// unasked is a finding from a statement or a delivery of this name.
func (s *stage) unasked(kind queue.SourceKind, name string, records []string) queue.Finding {
	found := finding(records)
	found.Searched = "the rows of " + name
	found.Source = queue.Source{Kind: kind, File: name, SHA256: name, Delivery: name}
	for n := range found.Records {
		found.Records[n].Progress = s.progress()
		found.Records[n].Source = found.Source
		found.Records[n].Source.Line = n + 2
	}
	return found
}

// finding reads "fails", or records such as r1:key+content.
func finding(records []string) queue.Finding {
	if len(records) == 1 && records[0] == "fails" {
		return queue.Finding{Trouble: "503"}
	}
	found := queue.Finding{Searched: "/refunds", Complete: true}
	for _, record := range records {
		id, traits, _ := strings.Cut(record, ":")
		found.Records = append(found.Records, queue.Record{
			ID: id, HasKey: strings.Contains(traits, "key"), SameContent: strings.Contains(traits, "content"), OtherAuthor: strings.Contains(traits, "stranger"),
			HasID: strings.Contains(traits, "id"), Older: strings.Contains(traits, "older"),
		})
	}
	return found
}

func (s *stage) decision(action queue.Action, note []string) queue.Decision {
	decision := queue.Decision{
		Action: action, Actor: cmp.Or(s.options["by"], "operator"), Note: strings.Join(note, " "),
		RemoteID: s.options["id"], Owner: s.options["owner"], To: s.options["to"], Bulk: uint64(s.number(s.options["bulk"])),
		AcceptDuplicateRisk: s.options["risk"] == "accepted", NotAfter: s.fromNow("not-after"),
	}
	if seen := s.options["saw"]; seen != "" {
		decision.IfVersion = new(uint64(s.number(seen)))
	}
	return decision
}
