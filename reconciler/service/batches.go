package service

import (
	"context"
	"errors"

	"github.com/indoubt/indoubt/reconciler/internal/model"
)

// Batches registers many writes in one call. The service and the API's client have it beside Operations.
type Batches interface {
	// SubmitBatch is Submit for each write in turn, with one commit for all. A write that is refused holds up no other.
	// After an error that is no refusal some may have been registered, and the same batch can be submitted again.
	SubmitBatch(ctx context.Context, batch Batch) (BatchResult, error)
}

var _ Batches = (*Service)(nil)

// BatchesOf finds the Batches that a service has beside its Operations.
func BatchesOf(operations Operations) (Batches, error) {
	batches, able := operations.(Batches)
	if !able {
		return nil, errors.New("this service cannot take batches")
	}
	return batches, nil
}

// SubmitBatch registers each of some writes, or finds the intent that stands for it.
func (s *Service) SubmitBatch(ctx context.Context, batch Batch) (BatchResult, error) {
	return s.intents.SubmitBatch(ctx, batch)
}

type (
	// Batch is several writes that are registered in one call.
	Batch = model.Batch
	// BatchResult has one result for each write of a batch.
	BatchResult = model.BatchResult
	// WriteResult is one write's intent, or why it was refused.
	WriteResult = model.WriteResult
	// Registered is the intent in a WriteResult.
	Registered = model.Registered
)

// BatchWritesMax is the most writes that one batch holds.
const BatchWritesMax = model.BatchWritesMax
