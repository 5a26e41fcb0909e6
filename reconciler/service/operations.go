// Package service holds the operations that every front end calls, and their types.
package service

import (
	"context"
	"errors"
	"time"

	"github.com/indoubt/indoubt/queue"
)

// ErrGone means that the service stopped or could not be reached. A call that was under way may have taken effect.
var ErrGone = errors.New("the service went away")

// Operations is everything that a front end can ask, of the service in its own process or of one behind the socket.
// Every call may block. A request that is turned down gives a *queue.Refusal.
type Operations interface {
	Control
	Intents
	Callers
	BulkActions
	Destinations
	Transfers
	Gateway
	Publishing
	Maintenance
}

// Control is about the service as a whole.
type Control interface {
	// Status is cheap, whatever the size of the store.
	Status(ctx context.Context) (Status, error)
	// Watch calls each with changes, coalesced, until ctx ends or the service goes away.
	// The first call comes at once and has Reset set.
	Watch(ctx context.Context, each func(Change)) error
	// Stop asks the service to finish its attempts and leave.
	Stop(ctx context.Context) error
}

// Intents records writes, and reads and decides them one at a time.
type Intents interface {
	// Submit registers a write, which is durable when it returns, or finds the intent that stands for it.
	Submit(ctx context.Context, write Write) (Intent, error)
	// Wait returns the intent when it reaches the condition or the time is up, whichever is first.
	Wait(ctx context.Context, wait Wait) (Intent, error)
	List(ctx context.Context, query Query) (Page, error)
	Show(ctx context.Context, id queue.ID) (Detail, error)
	// Body returns the exact bytes.
	Body(ctx context.Context, id queue.ID) ([]byte, error)
	// Check reads back now, and returns when the finding is recorded.
	Check(ctx context.Context, id queue.ID) (Intent, error)
	// Decide applies a person's action. The actor defaults to the local user.
	Decide(ctx context.Context, id queue.ID, decision queue.Decision) (Intent, error)
}

// Callers is for programs that send with their own transport.
type Callers interface {
	// Begin registers a write that the service checks and never sends. Without a key, one is struck.
	Begin(ctx context.Context, write Write) (Intent, error)
	// Attempt gives leave to send once.
	Attempt(ctx context.Context, id queue.ID, body []byte) (Leave, error)
	Report(ctx context.Context, report Report) (Intent, error)
}

// BulkActions applies one decision to many intents.
type BulkActions interface {
	// PreviewBulk freezes the set that matches, and says what the decision would do to each. It changes nothing.
	PreviewBulk(ctx context.Context, filter Filter, decision queue.Decision) (Preview, error)
	// StartBulk acts on exactly the picked versions, in the background. Watch reports its progress.
	StartBulk(ctx context.Context, order BulkOrder) (Bulk, error)
	// Bulk returns one bulk action with its result for each intent.
	Bulk(ctx context.Context, id uint64) (Bulk, error)
	// Bulks returns the latest bulk actions, newest first, without their results.
	Bulks(ctx context.Context) ([]Bulk, error)
	// ContinueBulk goes on with one that paused after its first few.
	ContinueBulk(ctx context.Context, id uint64) (Bulk, error)
	// CancelBulk leaves alone every intent that has not been started.
	CancelBulk(ctx context.Context, id uint64) (Bulk, error)
}

// Destinations manages where writes go.
type Destinations interface {
	Destinations(ctx context.Context) ([]Destination, error)
	Profiles(ctx context.Context) ([]Profile, error)
	// SaveDestination writes a destination's file, if the result is sound.
	SaveDestination(ctx context.Context, form DestinationForm) (Destination, error)
	// TestDestination reads the secret and makes a harmless request. It returns a sentence on what it saw.
	TestDestination(ctx context.Context, name string) (ConnectionTest, error)
	// PauseDestination stops or resumes sending. Resuming also ends a pause for credentials.
	PauseDestination(ctx context.Context, name string, paused bool) (Destination, error)
	// SetSecret stores a destination's secret in the keyring.
	SetSecret(ctx context.Context, secret Secret) error
	// Variables names the environment variables that destinations take their secrets from.
	Variables(ctx context.Context) ([]string, error)
	// ProvideVariables hands over a command's own values of those, to be kept in memory only.
	ProvideVariables(ctx context.Context, values map[string]string) error
	// Probe writes for real, to find out whether the publisher honours keys. The result is kept.
	Probe(ctx context.Context, order ProbeOrder) (ProbeResult, error)
}

// Write is a request as its caller gives it.
type Write struct {
	Destination string `json:"destination"`
	// Key may be left out where the destination derives one, and for Begin.
	Key string `json:"key,omitempty"`
	// Method defaults to the profile's, which is POST for most.
	Method   string         `json:"method,omitempty"`
	Path     string         `json:"path"`
	Headers  []queue.Header `json:"headers,omitempty"`
	Body     []byte         `json:"body,omitempty"`
	NotAfter time.Time      `json:"not_after,omitzero"`
}

// BodyBytesMax is the largest body that is accepted: room for a picture, and little enough to hold in memory.
const BodyBytesMax = 32 << 20

// Wait says what to wait for.
type Wait struct {
	ID queue.ID `json:"id"`
	// Until defaults to UntilVerdict.
	Until Condition `json:"until,omitempty"`
	// Timeout of zero waits without limit.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
}

// Condition is something to wait for.
type Condition string

const (
	// UntilVerdict waits for a settled state or review.
	UntilVerdict Condition = "verdict"
	// UntilOutcome waits for the first attempt's outcome, unless the intent or its destination is held back.
	UntilOutcome Condition = "outcome"
)

// Leave is an intent that its caller may now send, once.
type Leave struct {
	Intent
	Attempt int  `json:"attempt"`
	SendBy  Time `json:"send_by"`
}

// Report is a caller's word on an attempt.
type Report struct {
	ID      queue.ID     `json:"id"`
	Outcome queue.Report `json:"outcome"`
	// Attempt of zero means the latest.
	Attempt  int    `json:"attempt,omitempty"`
	RemoteID string `json:"remote_id,omitempty"`
}
