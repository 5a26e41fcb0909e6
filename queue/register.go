package queue

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"
)

// Submission is a write to be registered.
type Submission struct {
	// ID is set only where the key was struck from it.
	ID          ID
	Destination string
	Origin      Origin
	Actor       string
	Key         string
	WireKey     string
	Reference   string
	EvidenceSet bool
	Unleased    bool
	Harmless    bool
	Chained     bool
	// Sender is as in an Intent. Confined means that no intent of another sender may stand for this write.
	Sender   string
	Confined bool
	// Keyless means that the gateway struck the key. CallersReference is as in an Intent.
	Keyless          bool
	CallersReference string
	// Method, Path and GivenSHA256 are the request as the caller gave it.
	Method      string
	Path        string
	GivenSHA256 string
	// Request is what goes on the wire. BodySHA256, if set, is the hash of its body, and spares the commit that work.
	Request    Request
	BodySHA256 string
	Summary    string
	NotAfter   time.Time
	// AskedUntil is how long a gateway caller will wait.
	AskedUntil time.Time
	// Import is set for Imported intents.
	Import *Import
	// Identity is what the destination's file makes of the request.
	Identity Identity
	// Revision is set for a write that its publisher ranks by a date in its body.
	Revision *Revision
	// Replacement is set for a reissue, which may have to wait and be made anew.
	Replacement Replacement
	// Orphaned, if set, reports whether another destination's file is gone, as after a rename by hand.
	Orphaned func(destination string) bool
}

// Import is what a log says about a write that another program left in doubt.
type Import struct {
	SentAt time.Time
	// Bodiless means that the log has only GivenSHA256.
	Bodiless bool
	// FirstTry is the operator's word that SentAt is the time of the first try, which gives a lease.
	FirstTry bool
	// BodyFlaw is set where the logged body is probably not the one that was sent.
	BodyFlaw BodyFlaw
	// Copy counts the equal rows before this one in its file. It matters only without a key.
	Copy int
	// Original is the intent that Originals paired the row with.
	Original ID
	// FromExport marks a row of our own export, which neither completes nor repeats an intent.
	FromExport bool
}

// LookupKey is what Ledger.ByKey finds the intent by. An imported row without a key is known by its
// request, its time and its place among equal rows, under a name that no key can have.
func (i *Intent) LookupKey() string {
	if i.Key != "" {
		return i.Key
	}
	fingerprint := i.exactFingerprint()
	name := fmt.Sprintf("\x00%d %x", i.FirstSentAt.UnixMicro(), fingerprint[:16])
	if i.Copy == 0 {
		return name
	}
	return fmt.Sprintf("%s %d", name, i.Copy)
}

// HashBody gives the SHA-256 of a body in hex.
func HashBody(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}

// Register records a new intent, or returns the one that already stands for this write and true.
func Register(ledger Ledger, submission Submission, terms Terms, now Moment) (*Intent, bool, error) {
	known, err := findKnown(ledger, &submission)
	if known == nil && err == nil && submission.Keyless {
		known, err = Awaiting(ledger, submission, now)
	}
	if known != nil && submission.Origin == Submitted && known.AwaitsCaller(terms) {
		known, err = Apply(ledger, known.ID, terms, now, func(proxied *Intent) error {
			proxied.Adopted = true
			proxied.record(Event{At: now.Wall, Actor: submission.Actor, Kind: EventRegistered, Grounds: "by send too, so it no longer waits for its caller"})
			return nil
		})
	}
	if known != nil && submission.Import != nil && known.BelievedUnrun() {
		known, err = Apply(ledger, known.ID, terms, now, func(own *Intent) error {
			own.learnOfDoubt(*submission.Import, submission.Actor, terms, now)
			return nil
		})
	}
	if known != nil && known.CompletedBy(submission, terms, now) {
		known, err = complete(ledger, known.ID, submission, terms, now)
	}
	if known != nil || err != nil {
		return known, known != nil, err
	}
	intent, err := insert(ledger, &submission, nil, terms, now)
	if err != nil {
		return nil, false, err
	}
	return intent, false, nil
}

// insert stores a new intent. For a reissue, replaced starts with the intent whose place it takes.
func insert(ledger Ledger, given *Submission, replaced []ID, terms Terms, now Moment) (*Intent, error) {
	if given.Identity.isMisfiled(terms) {
		// An original that it is a twin of has been filed anew.
		widened := *given
		widened.Identity.OnceScopedBy = append(slices.Clone(given.Identity.OnceScopedBy), *terms.ScopedBy)
		given = &widened
	}
	original, err := findOriginal(ledger, given, replaced, terms, now)
	if err != nil {
		return nil, err
	}
	submission, err := dateRevision(ledger, *given, now)
	if err != nil {
		return nil, err
	}
	intent := submission.intent(terms, now)
	if intent.ID == 0 {
		intent.ID, err = ledger.NextID()
		if err != nil {
			return nil, err
		}
	}
	grounds := "by " + string(intent.Origin)
	if len(replaced) > 0 {
		old, err := ledger.Intent(replaced[0])
		if err != nil {
			return nil, err
		}
		intent.Reissues, intent.EarlierReissue = old.ID, old.ReissuedAs
		intent.Sender = cmp.Or(old.Sender, intent.Sender)
		grounds = fmt.Sprintf("as a reissue of intent %d", intent.Reissues)
	}
	intent.recordTurn(Event{At: now.Wall, Actor: submission.Actor, Kind: EventRegistered, Grounds: grounds})
	if original != nil {
		intent.holdAsTwin(original, now)
	}
	if err := takePlace(ledger, intent, now); err != nil {
		return nil, err
	}
	intent.Advance(terms, now)
	if err := ledger.Insert(intent, submission.Request); err != nil {
		return nil, err
	}
	return intent, tellNeighbours(ledger, &Intent{}, intent, terms, now)
}

// given is as much of an intent as it takes to look one up.
func (s Submission) given() *Intent {
	// This much is inlined, so the intent, which is large, stays on its caller's stack.
	return s.describeIn(&Intent{})
}

func (s *Submission) describeIn(given *Intent) *Intent {
	given.Destination = s.Destination
	given.Key = s.Key
	given.Method = s.Method
	given.Path = s.Path
	given.GivenSHA256 = s.GivenSHA256
	given.Identify(s.Identity, s.Request.Headers)
	if s.Import != nil {
		given.FirstSentAt = s.Import.SentAt
		given.Copy = s.Import.Copy
	}
	return given
}

// Known returns the intent that already stands for a submission, nil if there is none, or a BodyConflict.
func Known(ledger Ledger, submission Submission) (*Intent, error) {
	return findKnown(ledger, &submission)
}

func findKnown(ledger Ledger, submission *Submission) (*Intent, error) {
	if submission.Key == "" && submission.Import == nil {
		return nil, Refuse(Invalid, "a write needs a key")
	}
	known, err := findHolder(ledger, submission)
	if err != nil || known == nil {
		return nil, err
	}
	given := submission.given()
	switch {
	case known.FreesKey() && !known.importedFrom(submission.Import):
		return nil, nil
	case submission.barredFrom(known):
		return nil, keyTaken(submission.Key)
	case known.EvidenceSet && submission.EvidenceSet, known.exactFingerprint() == given.exactFingerprint():
		return known, nil
	case known.Keyless && submission.Keyless && known.TwinHash == given.TwinHash:
		return known, nil
	case submission.Import != nil && known.BodySHA256 == given.GivenSHA256 && known.Method == given.Method && known.Path == given.Path:
		// An export holds the bytes as they were sent, which a profile may have added to.
		return known, nil
	case known.mayBeLoggedAs(*submission):
		return known, nil
	}
	difference := "body"
	if known.Method != given.Method || known.Path != given.Path {
		difference = "method or path"
	}
	return nil, Refuse(BodyConflict, "key %q names intent %d, which has another %s; repeat the original request, or give a new write a new key",
		submission.Key, known.ID, difference)
}

// importedFrom reports whether a row, which may be nil, is the one that made the intent. To import it again must change nothing.
func (i *Intent) importedFrom(row *Import) bool {
	return row != nil && i.Origin == Imported && i.FirstSentAt.Equal(row.SentAt)
}

// FreesKey reports whether a new write may take the intent's key: that names an evidence set, and the intent did not run.
func (i *Intent) FreesKey() bool {
	return i.EvidenceSet && (i.State == Rejected || i.State == Cancelled)
}

func (s Submission) intent(terms Terms, now Moment) *Intent {
	intent := &Intent{
		ID: s.ID, Destination: s.Destination, Origin: s.Origin,
		Key: s.Key, WireKey: s.WireKey, EvidenceSet: s.EvidenceSet, Unleased: s.Unleased, Harmless: s.Harmless, Chained: s.Chained,
		Method: s.Method, Path: s.Path, GivenSHA256: s.GivenSHA256, Reference: s.Reference,
		BodySHA256: s.BodySHA256, BodySize: len(s.Request.Body),
		Keyless: s.Keyless, CallersReference: s.CallersReference,
		Summary: s.Summary, Owner: cmp.Or(terms.Owner, s.Actor), Sender: s.Sender,
		CreatedAt: now.Wall, NotAfter: s.NotAfter, AskedUntil: s.AskedUntil, State: Queued,
	}
	intent.Identify(s.Identity.filedBy(terms), s.Request.Headers)
	if s.Import == nil {
		intent.MeantFor = terms.URL
	}
	if intent.BodySHA256 == "" {
		intent.BodySHA256 = HashBody(s.Request.Body)
	}
	if s.Import != nil {
		intent.inherit(*s.Import, terms, now)
	}
	return intent
}

// BelievedUnrun reports whether the intent stands on the belief that no earlier attempt has run.
func (i *Intent) BelievedUnrun() bool { return !i.Doubted && i.State != Confirmed }

// learnOfDoubt is for a write of our own that, by a log, another program has sent too.
func (i *Intent) learnOfDoubt(row Import, actor string, terms Terms, now Moment) {
	i.endLease(FromImport, now)
	i.Doubted, i.ReplaysEnded, i.LastEnded = true, FromImport, now
	i.FirstSentAt, i.SentTo = earliest(i.FirstSentAt, row.SentAt), cmp.Or(i.SentTo, terms.URL)
	if i.State != Sending {
		i.State, i.SettledAt, i.Obstacle, i.AskedUntil = Unknown, time.Time{}, "", time.Time{}
		i.Reason, i.SettledBy, i.Order = "", "", nil
	}
	i.recordTurn(Event{At: now.Wall, Actor: actor, Kind: EventRegistered, Grounds: "by import too: another program sent it and left it in doubt"})
}

// inherit takes over another program's doubt.
func (i *Intent) inherit(row Import, terms Terms, now Moment) {
	i.State, i.Doubted = Unknown, true
	i.FirstSentAt, i.SentTo = row.SentAt, terms.URL
	// A time in the future must not stretch a wait.
	i.LastEnded = Moment{Wall: earliest(row.SentAt, now.Wall)}
	i.BodyFlaw = row.BodyFlaw
	i.Copy = row.Copy
	if row.Bodiless {
		i.Bodiless, i.BodySHA256 = true, i.GivenSHA256
	}
	// Of two keys for one write, one was never sent, and a repeat under that one would be a new write.
	if row.Original == 0 || terms.AllowTwins {
		i.Lease = i.vouchedLease(row, terms, now)
	}
}
