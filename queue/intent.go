// Package queue is indoubt's domain: what an intent is, how it changes, and what to do about it next.
//
// It is pure. Time arrives as a Moment, a destination's promise as Terms, and other intents through a Ledger.
package queue

import (
	"slices"
	"strconv"
	"time"
)

// ID numbers intents from 1.
type ID uint64

func (id ID) String() string { return strconv.FormatUint(uint64(id), 10) }

// Origin says how an intent arrived, and so who may send it.
type Origin string

const (
	// Submitted intents are sent and replayed by the reconciler.
	Submitted Origin = "send"
	// Proxied intents came through the gateway, and are sent only while their caller waits.
	Proxied Origin = "gateway"
	// Begun intents are sent by their caller and only checked by us.
	Begun Origin = "begin"
	// Imported intents were left in doubt by another program, and are sent only on a person's order.
	Imported Origin = "import"
)

// Intent is one write that someone meant to make. Its bytes are in a Request and its history in Events,
// which are stored apart because they never change.
type Intent struct {
	ID ID `json:"id"`
	// Version counts the events in the history.
	Version uint64 `json:"version"`
	// Basis is the version at which state or evidence last changed. A decision on an older one is stale.
	Basis uint64 `json:"basis"`

	Destination string `json:"destination"`
	Origin      Origin `json:"origin"`
	Key         string `json:"key"`
	// WireKey is the key in the form that the publisher dictates, where that differs.
	WireKey string `json:"wire_key,omitempty"`
	// Reference is what we put in the body for the publisher to give back: the key, or a digest of it.
	// It is empty where we put none, as when the caller had a value there.
	Reference string `json:"reference,omitempty"`
	// Route names the route that it took, where its destination's routes differ in window or lag.
	Route string `json:"route,omitempty"`
	// EvidenceSet marks a key derived from an evidence set, under which the first body wins.
	EvidenceSet bool `json:"evidence_set,omitempty"`
	// Unleased marks a write that its destination's window does not cover, such as one to another endpoint.
	Unleased bool `json:"unleased,omitempty"`
	// Harmless marks a write, such as an upload, that may run twice at no cost. It needs no lease.
	Harmless bool `json:"harmless,omitempty"`
	// Chained marks a step of a post. Once it is rejected or cancelled, its text lives on elsewhere.
	Chained bool `json:"chained,omitempty"`
	// Method, Path and GivenSHA256 are the request as its caller gave it, before a profile added anything.
	Method      string `json:"method"`
	Path        string `json:"path"`
	GivenSHA256 string `json:"given_sha256,omitempty"`
	BodySHA256  string `json:"body_sha256"`
	BodySize    int    `json:"body_size"`
	// Bodiless means that only the hash is known: the body was never imported, or retention removed it.
	Bodiless  bool      `json:"bodiless,omitempty"`
	Summary   string    `json:"summary,omitempty"`
	Owner     string    `json:"owner"`
	CreatedAt time.Time `json:"created_at"`
	NotAfter  time.Time `json:"not_after,omitzero"`
	// Lapsed means that it has been flagged for staying queued past NotAfter.
	Lapsed bool `json:"lapsed,omitempty"`

	// Sender is the user of a shared service whose write it is. A reissue keeps it.
	Sender string `json:"sender,omitempty"`

	// BodyFlaw is set where an imported body is probably not the one that was sent.
	BodyFlaw BodyFlaw `json:"body_flaw,omitempty"`
	// Copy tells apart imported writes that have no key, and the same request and time.
	Copy int `json:"copy,omitempty"`

	// TwinHash is equal for requests that mean the same. It is empty where only the bytes are known.
	TwinHash string `json:"twin_hash,omitempty"`
	// Scope stands for the account that the request's headers choose. One key in two scopes is two writes.
	Scope string `json:"scope,omitempty"`
	// MeantFor is the destination's URL at registration, until the first attempt sets SentTo.
	MeantFor string `json:"meant_for,omitempty"`
	// CallerLeft means that a caller stopped waiting before it had the verdict.
	CallerLeft bool `json:"caller_left,omitempty"`

	// Keyless means that the gateway struck the key. Until the write is Delivered, an equal request is a repeat of it.
	Keyless   bool `json:"keyless,omitempty"`
	Delivered bool `json:"delivered,omitempty"`
	// ToldAt is when a caller was first given a keyless write's verdict as an error.
	ToldAt time.Time `json:"told_at,omitzero"`
	// CallersReference stands for what a keyless write's caller put in the reference's place.
	CallersReference string `json:"callers_reference,omitempty"`

	// Amount is the money that the write moves, where its destination says how to read that.
	Amount Money `json:"amount,omitzero"`

	// Ordering is empty for a write that is independent of the others to its Resource.
	Ordering Ordering `json:"ordering,omitempty"`
	Resource string   `json:"resource,omitempty"`
	// Blocks means that later writes to the resource wait for this one, and WaitsFor is the one that this one waits for.
	Blocks   bool `json:"blocks,omitempty"`
	WaitsFor ID   `json:"waits_for,omitempty"`
	// SupersededBy is a later write to the resource that may have run. It never returns to zero.
	SupersededBy ID `json:"superseded_by,omitempty"`

	// Reissues is the intent whose place this one takes, and ReissuedAs the latest that took this one's.
	Reissues   ID `json:"reissues,omitempty"`
	ReissuedAs ID `json:"reissued_as,omitempty"`
	// EarlierReissue took the same intent's place before this one did.
	EarlierReissue ID `json:"earlier_reissue,omitempty"`
	// GaveWayAs is the state in which its latest reissue left it.
	GaveWayAs State `json:"gave_way_as,omitempty"`
	// DeletedBy is the latest write with which its writer deletes the post that this one published.
	DeletedBy ID `json:"deleted_by,omitempty"`
	// DisputedState and DisputedRemoteID are the verdict that a person last disputed.
	DisputedState    State  `json:"disputed_state,omitempty"`
	DisputedRemoteID string `json:"disputed_remote_id,omitempty"`

	State     State     `json:"state"`
	Reason    Reason    `json:"reason,omitempty"`
	SettledBy Settler   `json:"settled_by,omitempty"`
	SettledAt time.Time `json:"settled_at,omitzero"`
	RemoteID  string    `json:"remote_id,omitempty"`
	// Backlogged means that it was stored behind so many waiting writes that the store lists it on disk, and not in memory.
	Backlogged bool `json:"backlogged,omitempty"`
	// Doubted never returns to false.
	Doubted bool   `json:"doubted,omitempty"`
	Held    bool   `json:"held,omitempty"`
	Flags   []Flag `json:"flags,omitempty"`
	// Acknowledged keeps a flag from being raised again for the same cause.
	Acknowledged []Flag `json:"acknowledged,omitempty"`
	TwinOf       ID     `json:"twin_of,omitempty"`

	// LastNote is the latest note for whoever decides, and HoldNote says who put it on hold and why.
	LastNote Remark `json:"last_note,omitzero"`
	HoldNote Remark `json:"hold_note,omitzero"`

	Lease       *Lease    `json:"lease,omitempty"`
	FirstSentAt time.Time `json:"first_sent_at,omitzero"`
	// SentWith is the destination's account headers at the latest attempt. With others, a record is of another account.
	SentWith AccountHeaders `json:"sent_with,omitempty"`
	// SentTo is the destination's URL when the intent fell into doubt. It is sent nowhere else.
	SentTo       string   `json:"sent_to,omitempty"`
	LastAttempt  *Attempt `json:"last_attempt,omitempty"`
	LastEnded    Moment   `json:"last_ended,omitzero"`
	Replays      int      `json:"replays,omitempty"`
	ReplaysEnded Reason   `json:"replays_ended,omitempty"`
	Order        *Order   `json:"order,omitempty"`
	// StartedInTerm is when the last attempt began, where the leader of a team's replicas made it.
	StartedInTerm Moment `json:"started_in_term,omitzero"`
	// TurnedAway counts the latest repeats in a row that provably did not run.
	TurnedAway int `json:"turned_away,omitempty"`
	// ServerFailed means that an attempt was left in doubt by a 5xx.
	ServerFailed bool `json:"server_failed,omitempty"`
	// AskedUntil is how long a gateway caller waits for this intent to be sent.
	AskedUntil time.Time `json:"asked_until,omitzero"`
	// Adopted means that a person handed a gateway caller's write over to the reconciler.
	Adopted bool `json:"adopted,omitempty"`
	// Obstacle is why the last try to send put nothing on the wire.
	Obstacle string `json:"obstacle,omitempty"`

	Evidence Grade `json:"evidence,omitempty"`
	// Found holds the records behind Evidence.
	Found     []Record `json:"found,omitempty"`
	LastCheck *Check   `json:"last_check,omitempty"`
	// Checks counts the scheduled checks since the last attempt, the latest of them at CheckedAt.
	Checks    int       `json:"checks,omitempty"`
	CheckedAt time.Time `json:"checked_at,omitzero"`

	// Statements holds a mark for each statement that it was looked for in.
	Statements []string `json:"statements,omitempty"`

	// HasResult marks a write that can still fail after it has run. Progress is how that stands, while it is confirmed.
	HasResult bool         `json:"has_result,omitempty"`
	Progress  ResultStatus `json:"progress,omitzero"`
	// Location is the path that the accepting answer named for polling.
	Location string `json:"location,omitempty"`
	// Polls counts the scheduled polls, the latest of them at PolledAt. PollTrouble is why the last read nothing.
	Polls       int       `json:"polls,omitempty"`
	PolledAt    time.Time `json:"polled_at,omitzero"`
	PollTrouble string    `json:"poll_trouble,omitempty"`
	// PendingTooLong means that it has been flagged for staying pending.
	PendingTooLong bool `json:"pending_too_long,omitempty"`

	// Approval is the decision that waits for a second person.
	Approval *Approval `json:"approval,omitempty"`
	Claim    *Claim    `json:"claim,omitempty"`
	Decided  *Decided  `json:"decided,omitempty"`

	Plan Plan `json:"plan,omitzero"`

	unsaved []Event
}

// Request is the exact write. It holds no credential.
type Request struct {
	Method  string   `json:"method"`
	Path    string   `json:"path"`
	Headers []Header `json:"headers,omitempty"`
	Body    []byte   `json:"body"`
}

// Header is one header line.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// KeyOnWire is the key as the publisher sees it.
func (i *Intent) KeyOnWire() string {
	if i.WireKey != "" {
		return i.WireKey
	}
	return i.Key
}

// NeedsPerson reports whether the intent waits for a decision or an approval, or carries a flag.
func (i *Intent) NeedsPerson() bool { return i.State == Review || i.Raised() }

// Raised reports whether the intent needs a person whatever its state: it is flagged, or waits for an approval.
func (i *Intent) Raised() bool { return len(i.Flags) > 0 || i.Approval != nil }

// Attempts is the number of attempts that have been started.
func (i *Intent) Attempts() int {
	if i.LastAttempt == nil {
		return 0
	}
	return i.LastAttempt.Number
}

// Clone returns a copy that shares nothing that a transition changes.
func (i *Intent) Clone() *Intent {
	clone := *i
	clone.Flags = slices.Clone(i.Flags)
	clone.Acknowledged = slices.Clone(i.Acknowledged)
	clone.Found = slices.Clone(i.Found)
	clone.unsaved = slices.Clone(i.unsaved)
	clone.Lease = clonePointer(i.Lease)
	clone.LastAttempt = clonePointer(i.LastAttempt)
	clone.Order = clonePointer(i.Order)
	clone.LastCheck = clonePointer(i.LastCheck)
	return &clone
}

func clonePointer[T Lease | Attempt | Order | Check](original *T) *T {
	if original == nil {
		return nil
	}
	clone := *original
	return &clone
}
