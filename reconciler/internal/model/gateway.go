package model

import (
	"time"

	"github.com/indoubt/indoubt/queue"
)

// TokenOrder asks for a gateway token, which stays the same until it is rotated.
type TokenOrder struct {
	// Destination is the one that the token selects. With Metrics there is none.
	Destination string `json:"destination,omitempty"`
	// Metrics asks for the token that can read the metrics and nothing else.
	Metrics bool `json:"metrics,omitempty"`
	// Rotate makes a new token, and the one before stops working.
	Rotate bool `json:"rotate,omitempty"`
}

// Token is what an SDK gives the gateway as its API key.
type Token struct {
	Token string `json:"token"`
	// URL is the gateway's, if this service has one.
	URL Text `json:"url"`
}

// Grant is what a gateway token admits its bearer to: one destination, or the metrics.
type Grant struct {
	Destination string
	Metrics     bool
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
	// RepeatCanHelp means that the write is confirmed, and that a repeat may still fetch its answer.
	RepeatCanHelp bool
	// Read means that the request's route only reads. There is then an Answer and no Intent.
	Read bool
	// Receipt means that it matters whether this reaches the caller, since the write came without a key.
	Receipt bool
}
