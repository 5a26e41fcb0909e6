package model

import "github.com/indoubt/indoubt/queue"

// BatchWritesMax is the most writes that one batch holds. Their bodies together may be as large as one body.
const BatchWritesMax = 1000

// Batch is several writes that are registered in one call, in this order. Each stands or falls by itself.
type Batch struct {
	Writes []Write `json:"writes"`
}

// Validate refuses a batch that is too large as a whole.
func (b Batch) Validate() error {
	if len(b.Writes) > BatchWritesMax {
		return queue.Refuse(queue.Invalid, "the batch has %d writes, and the limit is %d; split it", len(b.Writes), BatchWritesMax)
	}
	size := 0
	for _, write := range b.Writes {
		size += len(write.Body)
	}
	if size > BodyBytesMax {
		return queue.Refuse(queue.Invalid, "the batch's bodies are over the limit of %d MiB together; split it", BodyBytesMax>>20)
	}
	return nil
}

// BatchResult has one result for each write of a batch, in the same order.
type BatchResult struct {
	Results []WriteResult `json:"results"`
}

// WriteResult is one write's intent, or why it was refused.
type WriteResult struct {
	Intent *Registered    `json:"intent,omitempty"`
	Error  *queue.Refusal `json:"error,omitempty"`
}

// Registered is as much of an Intent as its caller does not know already. A thousand whole ones are slow to write and to read.
type Registered struct {
	ID      queue.ID    `json:"id"`
	Version uint64      `json:"version"`
	Key     Text        `json:"key"`
	State   queue.State `json:"state"`
	// Held means that it waits for a person, as a twin does.
	Held bool `json:"held"`
	// Replay means that the write met an existing intent.
	Replay bool `json:"replay"`
}
