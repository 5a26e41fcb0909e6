package queue

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Identity is what a destination's file makes of a request: when another is the same write, and which it must follow.
// The zero value knows a request only by its bytes.
type Identity struct {
	// TwinHash is equal for requests that mean the same, whatever their keys and their spelling.
	TwinHash string
	// ScopedBy lists the headers that choose an account, each with the value that the destination sends if the request has none.
	ScopedBy []Header
	// OnceScopedBy is the other values that ScopedBy may have had, under which a twin's original would be filed.
	OnceScopedBy [][]Header
	// Route is the name by which Terms.Routes knows the write.
	Route string
	// Resource is what the write changes. It matters only with an Ordering.
	Resource string
	Ordering Ordering
	// HasResult says that the write can still fail after it has run.
	HasResult bool
	// Amount is the money that the write moves, if that can be read.
	Amount Money
}

// Relations is what a Ledger can offer beside its own methods. Without it, accounts are not told apart and no order is kept.
type Relations interface {
	// KeyHolders returns the intents with this LookupKey, newest first. It leaves out those for which ScopesDiffer.
	KeyHolders(destination, key, scope string) iter.Seq2[*Intent, error]
	// Headers returns the headers of an intent's request.
	Headers(id ID) ([]Header, error)
	// Neighbour returns the first intent in one of a resource's lists that comes after an id, or nil. Zero starts at the top.
	Neighbour(of *Intent, list List, after ID) (*Intent, error)
}

// scopeRuleLength is how much of a scope stands for the names of its headers. The rest stands for their values.
const scopeRuleLength = 8

// scope names the account that a request's headers choose, and is empty if they choose none.
func (d Identity) scope(headers []Header) string {
	var values []string
	for _, listed := range d.ScopedBy {
		value := headerValue(headers, listed.Name)
		if value == "" {
			value = listed.Value
		}
		values = append(values, value)
	}
	if strings.Join(values, "") == "" {
		return ""
	}
	account := HashBody(fmt.Appendf(nil, "%q", values))
	return ScopeRule(d.ScopedBy) + account[:32]
}

// ScopeRule stands for the names of the headers that choose an account, and is empty if there are none.
func ScopeRule(scopedBy []Header) string {
	if len(scopedBy) == 0 {
		return ""
	}
	var names []string
	for _, listed := range scopedBy {
		names = append(names, strings.ToLower(listed.Name))
	}
	return HashBody(fmt.Appendf(nil, "%q", names))[:scopeRuleLength]
}

// Rescope gives an ordered intent the account that other headers now choose. It plans nothing: Apply must follow for one that is open.
func Rescope(ledger Ledger, id ID, scopedBy []Header) error {
	intent, err := ledger.Intent(id)
	relations, related := ledger.(Relations)
	if err != nil || !related || intent.Ordering == "" {
		return err
	}
	if len(scopedBy) > 0 && strings.HasPrefix(intent.Scope, ScopeRule(scopedBy)) {
		// The file's own value for a header may have changed since, and the write stays with the account that it had.
		return nil
	}
	headers, err := relations.Headers(id)
	scope := Identity{ScopedBy: scopedBy}.scope(headers)
	if err != nil || scope == intent.Scope {
		return err
	}
	intent.Scope = scope
	return ledger.Save(intent)
}

// isMisfiled reports whether an ordered write was on its way to the store while key.scoped_by was edited, and so missed its Rescope.
func (d Identity) isMisfiled(terms Terms) bool {
	isOrdered := d.Ordering == Latest || d.Ordering == Strict
	return isOrdered && terms.ScopedBy != nil && ScopeRule(*terms.ScopedBy) != ScopeRule(d.ScopedBy)
}

// filedBy gives the identity under which a write is stored.
func (d Identity) filedBy(terms Terms) Identity {
	if d.isMisfiled(terms) {
		d.ScopedBy = *terms.ScopedBy
	}
	return d
}

// HasLeftAccount reports whether the intent's headers would now choose another account, because the file gives one of them another value.
func (i *Intent) HasLeftAccount(scopedBy, headers []Header) bool {
	if i.Scope == "" || len(scopedBy) == 0 || !strings.HasPrefix(i.Scope, ScopeRule(scopedBy)) {
		return false
	}
	return Identity{ScopedBy: scopedBy}.scope(headers) != i.Scope
}

// Scope names the account that the submission's headers choose, and is empty if they choose none.
func (s Submission) Scope() string { return s.Identity.scope(s.Request.Headers) }

// ScopesDiffer reports whether two scopes surely name two accounts. Those made from other headers say nothing.
func ScopesDiffer(a, b string) bool {
	return a != b && len(a) > scopeRuleLength && strings.HasPrefix(b, a[:scopeRuleLength])
}

func headerValue(headers []Header, name string) string {
	var values []string
	for _, header := range headers {
		if strings.EqualFold(header.Name, name) {
			values = append(values, header.Value)
		}
	}
	return strings.Join(values, ",")
}

// accountMatch is how the account of a stored intent compares with that of a submission.
type accountMatch int

const (
	sameAccount accountMatch = iota
	otherAccount
	// unloggedAccount is an imported intent whose log did not say which account it was for.
	unloggedAccount
)

// compareAccount goes by the stored request where it must, so that neither an edit of
// key.scoped_by nor an intent that is older than the setting lets a key run again.
func compareAccount(ledger Ledger, stored *Intent, submission Submission) (accountMatch, error) {
	relations, related := ledger.(Relations)
	scope := submission.Scope()
	switch {
	case !related || len(submission.Identity.ScopedBy) == 0, scope != "" && stored.Scope == scope, submission.Import != nil && scope == "":
		return sameAccount, nil
	case ScopesDiffer(stored.Scope, scope):
		return otherAccount, nil
	}
	headers, err := relations.Headers(stored.ID)
	storedScope := submission.Identity.scope(headers)
	switch {
	case storedScope == scope:
		return sameAccount, err
	case storedScope == "" && stored.Origin == Imported:
		return unloggedAccount, err
	}
	return otherAccount, err
}

// keyHolders gives the intents that may hold a key in a scope, newest first.
func keyHolders(ledger Ledger, destination, key, scope string) iter.Seq2[*Intent, error] {
	if relations, related := ledger.(Relations); related {
		return relations.KeyHolders(destination, key, scope)
	}
	return func(yield func(*Intent, error) bool) {
		newest, err := ledger.ByKey(destination, key)
		if newest != nil || err != nil {
			yield(newest, err)
		}
	}
}

// Holder returns the newest intent that has a submission's key at its account, or nil.
// If the key is known only under another value of a header that may choose an account, it gives a BodyConflict.
func Holder(ledger Ledger, submission Submission) (*Intent, error) {
	return findHolder(ledger, &submission)
}

func findHolder(ledger Ledger, submission *Submission) (*Intent, error) {
	var conflict error
	for stored, err := range keyHolders(ledger, submission.Destination, submission.given().LookupKey(), submission.Scope()) {
		if err != nil {
			return nil, err
		}
		match, err := compareAccount(ledger, stored, *submission)
		if err != nil {
			return nil, err
		}
		if match != sameAccount {
			continue
		}
		header, err := unlistedAccountHeader(ledger, stored, *submission)
		if err != nil {
			return nil, err
		}
		if header == "" {
			return stored, nil
		}
		if stored.FreesKey() {
			// That frees the key at its own account. An older intent may hold it at this one.
			continue
		}
		if submission.barredFrom(stored) {
			conflict = keyTaken(submission.Key)
			continue
		}
		conflict = Refuse(BodyConflict, "key %q names intent %d, which has another %s; if that header chooses an account, "+
			"list it in the destination's key.scoped_by, or else give a new write a new key", submission.Key, stored.ID, header)
	}
	return nil, conflict
}

// unlistedAccountHeader names a header that looks as if it chose an account and differs between the two, where none is listed.
func unlistedAccountHeader(ledger Ledger, stored *Intent, submission Submission) (string, error) {
	relations, related := ledger.(Relations)
	if !related || len(submission.Identity.ScopedBy) > 0 {
		return "", nil
	}
	headers, err := relations.Headers(stored.ID)
	for _, header := range slices.Concat(submission.Request.Headers, headers) {
		if !NamesAccount(header.Name) {
			continue
		}
		was, is := headerValue(headers, header.Name), headerValue(submission.Request.Headers, header.Name)
		// Few logs keep headers.
		unlogged := was == "" && stored.Origin == Imported || is == "" && submission.Import != nil
		if was != is && !unlogged {
			return header.Name, err
		}
	}
	return "", err
}

// Fingerprint identifies a request, whatever its key.
type Fingerprint [sha256.Size]byte

// Fingerprint is equal for twins. It goes by the request's meaning where that is known, and else by its bytes.
func (i *Intent) Fingerprint() Fingerprint {
	if i.TwinHash == "" {
		return i.exactFingerprint()
	}
	return twinFingerprint(i.TwinHash, i.Scope)
}

func twinFingerprint(twinHash, scope string) Fingerprint {
	return sha256.Sum256([]byte(twinHash + scope))
}

func (i *Intent) exactFingerprint() Fingerprint {
	return sha256.Sum256([]byte(strings.Join([]string{i.Destination, i.Method, i.Path, i.GivenSHA256}, "\x00")))
}

// Fingerprints lists each that a copy of the submission may have been stored under.
func (s Submission) Fingerprints() []Fingerprint {
	given := s.given()
	if given.TwinHash == "" {
		return []Fingerprint{given.exactFingerprint()}
	}
	fingerprints := []Fingerprint{given.Fingerprint()}
	if given.Scope != "" {
		fingerprints = append(fingerprints, twinFingerprint(given.TwinHash, ""))
	}
	for _, scopedBy := range s.Identity.OnceScopedBy {
		former := Identity{ScopedBy: scopedBy}.scope(s.Request.Headers)
		if former != "" && former != given.Scope {
			fingerprints = append(fingerprints, twinFingerprint(given.TwinHash, former))
		}
	}
	return append(fingerprints, given.exactFingerprint())
}

// Identify gives an intent what its destination's file makes of its request.
func (i *Intent) Identify(identity Identity, headers []Header) {
	i.TwinHash = identity.TwinHash
	i.Route = identity.Route
	i.Scope = identity.scope(headers)
	i.HasResult = identity.HasResult
	i.Amount = identity.Amount
	if identity.Ordering == Latest || identity.Ordering == Strict {
		i.Ordering = identity.Ordering
		i.Resource = identity.Resource
	}
}
