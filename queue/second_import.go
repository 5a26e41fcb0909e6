package queue

import (
	"slices"
	"strings"
	"time"
)

// Rewriter is what a Ledger can offer so that a second import may give an intent the body that the first one lacked.
type Rewriter interface {
	// Request returns the exact write.
	Request(id ID) (Request, error)
	// ReplaceRequest stores another request for an intent that has never been attempted.
	ReplaceRequest(id ID, request Request) error
}

// unloggedBody is the hash that stands for a body of which a log has neither the bytes nor the hash.
var unloggedBody = HashBody(nil)

// lacksTrueBody reports whether a row has neither the bytes that were sent nor their hash.
func (s Submission) lacksTrueBody() bool {
	return s.Import.BodyFlaw != "" || s.Import.Bodiless && s.GivenSHA256 == unloggedBody
}

func (i *Intent) lacksTrueBody() bool {
	return i.Origin == Imported && (i.BodyFlaw != "" || i.Bodiless && i.GivenSHA256 == unloggedBody)
}

// mayBeLoggedAs reports whether a row with the intent's key differs from it only because one of them lacks the true body.
func (i *Intent) mayBeLoggedAs(row Submission) bool {
	if row.Import == nil || i.Method != row.Method || i.Path != row.Path {
		return false
	}
	return i.lacksTrueBody() || row.lacksTrueBody()
}

// CompletedBy reports whether a row that names the intent tells more of it than the import that made it.
func (i *Intent) CompletedBy(row Submission, terms Terms, now Moment) bool {
	if i.Origin != Imported || row.Import == nil || row.Import.FromExport {
		return false
	}
	return i.gainsBody(row) || i.gainsEarlierTry(*row.Import) || i.gainsLease(*row.Import, terms, now)
}

// gainsBody is false once an attempt has been made, since a key is only ever sent with one body.
func (i *Intent) gainsBody(row Submission) bool {
	if !i.State.Decidable() || i.Attempts() > 0 {
		return false
	}
	if i.GivenSHA256 == row.GivenSHA256 {
		return i.Bodiless && !row.Import.Bodiless
	}
	return i.lacksTrueBody() && !row.lacksTrueBody()
}

func (i *Intent) gainsEarlierTry(row Import) bool {
	return row.SentAt.Before(i.FirstSentAt) && (!i.State.Settled() || i.Lease.live())
}

// gainsLease never gives a second lease, and does not take a person's word against an earlier try that is on record.
func (i *Intent) gainsLease(row Import, terms Terms, now Moment) bool {
	untouched := i.Lease == nil && i.State.Decidable() && i.Attempts() == 0 && i.ReplaysEnded == "" && !i.movedFrom(terms)
	heldAsTwin := i.Held && i.TwinOf != 0
	return untouched && !heldAsTwin && !row.SentAt.After(i.FirstSentAt) && i.vouchedLease(row, terms, now) != nil
}

// vouchedLease is the lease that a person's word on the first try gives, or nil.
func (i *Intent) vouchedLease(row Import, terms Terms, now Moment) *Lease {
	length := i.leaseLength(terms)
	// A time in the future gives no lease: it shows that the true one is unknown.
	if !row.FirstTry || row.SentAt.After(now.Wall.Add(clockTolerance)) || length <= 0 || i.Key == "" {
		return nil
	}
	start := Moment{Wall: earliest(row.SentAt, now.Wall), Boot: now.Boot}
	start.Uptime = now.Uptime - now.Wall.Sub(start.Wall)
	return &Lease{Start: start, Length: length, Carriage: terms.Carriage, Account: terms.Account}
}

// complete adds to an imported intent what a later row tells of it.
func complete(ledger Ledger, id ID, row Submission, terms Terms, now Moment) (*Intent, error) {
	row.Identity = row.Identity.filedBy(terms)
	return Apply(ledger, id, terms, now, func(intent *Intent) error {
		var gains []string
		rewriter, rewrites := ledger.(Rewriter)
		if rewrites && intent.gainsBody(row) {
			if err := intent.takeBody(rewriter, row, now); err != nil {
				return err
			}
			gains = append(gains, "its body")
		}
		if intent.gainsEarlierTry(*row.Import) {
			// The lease was counted from a try that was not the first.
			intent.endLease(FromImport, now)
			intent.FirstSentAt = row.Import.SentAt
			gains = append(gains, "an earlier try, at "+row.Import.SentAt.UTC().Format(time.RFC3339))
		}
		if intent.gainsLease(*row.Import, terms, now) {
			intent.Lease = intent.vouchedLease(*row.Import, terms, now)
			gains = append(gains, "a lease from its first try")
		}
		if len(gains) > 0 {
			grounds := "by import again, which adds " + strings.Join(gains, " and ")
			intent.recordTurn(Event{At: now.Wall, Actor: row.Actor, Kind: EventRegistered, Grounds: grounds})
		}
		return nil
	})
}

func (i *Intent) takeBody(rewriter Rewriter, row Submission, now Moment) error {
	stored, err := rewriter.Request(i.ID)
	if err != nil {
		return err
	}
	request := row.Request
	// A header that only the first log had may choose the account.
	request.Headers = slices.Clone(request.Headers)
	for _, header := range stored.Headers {
		if headerValue(row.Request.Headers, header.Name) == "" {
			request.Headers = append(request.Headers, header)
		}
	}
	i.VoidOrder("another import has changed the body", now)
	if i.GivenSHA256 != row.GivenSHA256 {
		i.BodyFlaw = ""
	}
	i.Bodiless = row.Import.Bodiless
	i.GivenSHA256 = row.GivenSHA256
	i.BodySHA256 = row.GivenSHA256
	i.BodySize = len(request.Body)
	i.Summary = row.Summary
	i.WireKey = row.WireKey
	i.Unleased = row.Unleased
	i.Harmless = i.Harmless && row.Harmless
	i.Identify(row.Identity, request.Headers)
	// The checks so far had no content to look for.
	i.Checks = 0
	return rewriter.ReplaceRequest(i.ID, request)
}

// Originals pairs the new rows of one file with the intents that they repeat under another key: those with the same
// request and the same time. Each intent is paired once. The zero value is ready.
type Originals struct {
	// Each fingerprint is read once, since a log without bodies may have the same one on every row.
	read   map[Fingerprint]bool
	bySend map[sentRequest][]ID
	taken  map[ID]bool
}

type sentRequest struct {
	fingerprint Fingerprint
	micros      int64
}

// Exclude is for an intent that the file names by its own key, and that is therefore no other row's original.
func (o *Originals) Exclude(id ID) {
	if o.taken == nil {
		o.taken = map[ID]bool{}
	}
	o.taken[id] = true
}

// Pair returns the original of a row that is not Known, or zero.
func (o *Originals) Pair(ledger Ledger, row Submission) (ID, error) {
	if row.Harmless || row.Import.FromExport {
		return 0, nil
	}
	withoutBody := Intent{Destination: row.Destination, Method: row.Method, Path: row.Path, GivenSHA256: unloggedBody}
	for _, fingerprint := range append(row.Fingerprints(), withoutBody.Fingerprint()) {
		if err := o.load(ledger, fingerprint, row.Destination); err != nil {
			return 0, err
		}
		send := sentRequest{fingerprint, row.Import.SentAt.UnixMicro()}
		for len(o.bySend[send]) > 0 {
			last := len(o.bySend[send]) - 1
			oldest := o.bySend[send][last]
			o.bySend[send] = o.bySend[send][:last]
			if !o.taken[oldest] {
				o.Exclude(oldest)
				return oldest, nil
			}
		}
	}
	return 0, nil
}

func (o *Originals) load(ledger Ledger, fingerprint Fingerprint, destination string) error {
	if o.read == nil {
		o.read = map[Fingerprint]bool{}
		o.bySend = map[sentRequest][]ID{}
	}
	if o.read[fingerprint] {
		return nil
	}
	for other, err := range ledger.ByFingerprint(fingerprint) {
		if err != nil {
			return err
		}
		if other.Destination != destination {
			continue
		}
		o.read[fingerprint] = true
		send := sentRequest{fingerprint, other.FirstSentAt.UnixMicro()}
		o.bySend[send] = append(o.bySend[send], other.ID)
	}
	return nil
}
