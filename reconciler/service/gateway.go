package service

import (
	"context"
	"time"

	"github.com/indoubt/indoubt/queue"
)

// Gateway hands out the tokens that the gateway admits.
type Gateway interface{}

// TokenOrder asks for a gateway token, which stays the same until it is rotated.
type TokenOrder struct {
	// Destination is the one that the token selects. With Metrics there is none.
	Destination string `json:"destination,omitempty"`
	// Metrics asks for the token that can read the metrics and nothing else.
	Metrics bool `json:"metrics,omitempty"`
	// Rotate makes a new token, and the one before stops working.
	Rotate bool `json:"rotate,omitempty"`
}

// Grant is what a gateway token admits its bearer to: one destination, or the metrics.
type Grant struct {
	Destination string
	Metrics     bool
}

// Proxy is all that the gateway can ask: to submit and to read, never to decide. It runs in the service's own process.
type Proxy interface {
	// Admit reports what a token is for, if anything.
	Admit(token string) (Grant, bool)
	// Forward records a write and has it sent, if that is safe, while ctx lasts. The key is among the write's headers,
	// or is derived. Once it has returned, nothing is sent on this caller's behalf.
	Forward(ctx context.Context, write Write) (Forwarded, error)
	// Fetch passes a read on to the publisher, and records nothing.
	Fetch(ctx context.Context, destination string, read queue.Request) (queue.Answer, error)
	Show(ctx context.Context, id queue.ID) (Detail, error)
	Status(ctx context.Context) (Status, error)
}

// Forwarded is what became of a gateway caller's write.
type Forwarded struct {
	Intent Intent
	// Answer is the publisher's own, and nil if there is none to give.
	Answer *queue.Answer
	// Replayed means that the answer settled the write for another request than this one.
	Replayed bool
	// Why is a sentence on why there is no answer, and what to do.
	Why string
	// RetryAfter is how long until a repeat could be sent, where that is known.
	RetryAfter time.Duration
}
