package storage

import (
	"errors"

	"github.com/indoubt/indoubt/queue"
)

// IsUnreadable reports whether a record that an index lists is damaged or gone. A walk over many records
// goes on past it, so that one does not take the rest down; the damage is reported apart.
func IsUnreadable(err error) bool {
	refusal, refused := errors.AsType[*queue.Refusal](err)
	return IsDamaged(err) || refused && refusal.Code == queue.Missing
}
