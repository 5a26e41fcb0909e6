package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/indoubt/indoubt/storage/internal/backend"
	"github.com/indoubt/indoubt/storage/internal/buffered"
)

// statementBytesMax keeps a statement's arrays far below the server's limit of a gigabyte.
const statementBytesMax = 32 << 20

const (
	insertRows = `
		INSERT INTO indoubt.entries (key, long_key, value)
		SELECT unnest($1::bytea[]), unnest($2::bytea[]), unnest($3::bytea[])`
	upsertRows     = insertRows + " ON CONFLICT (key) DO UPDATE SET value = excluded.value"
	deleteRows     = "DELETE FROM indoubt.entries WHERE key = ANY ($1::bytea[])"
	upsertSequence = "INSERT INTO indoubt.sequences VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value"
)

const uniqueViolation = "23505"

// writer is a write transaction. It needs no snapshot: while its term is the latest, no one else commits.
// So nothing is open at the server between its round trips, and beginning or rolling back costs none.
type writer struct{ *Term }

func (w writer) Read(queries []buffered.Query) ([]buffered.Page, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	ctx, cancel := context.WithTimeout(w.alive, callTimeout)
	defer cancel()
	batch := &pgx.Batch{}
	// A transaction that ends up writing nothing still answers its caller by what it read.
	w.queueFence(batch)
	pages, err := w.writer.read(ctx, batch, queries)
	if err != nil && (w.writer.IsClosed() || w.Err() != nil) {
		return nil, w.end(fmt.Errorf("the session for writing was lost: %w", err))
	}
	return pages, err
}

func (w writer) Sequence(table backend.Table) (uint64, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.sequences[table.Name], w.Err()
}

func (w writer) Rollback() {}

func (w writer) Commit(writes buffered.Batch) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	lastID := w.reached.LastID
	for table, value := range writes.Sequences {
		if table.Name == w.replica.options.IDs {
			lastID = max(lastID, int64(value))
		}
	}
	batch := w.startCommit(lastID)
	size := queueRows(batch, writes.Rows)
	for table, value := range writes.Sequences {
		batch.Queue(upsertSequence, table.Name, int64(value))
	}
	if err := w.commit(batch, lastID, callTimeout+time.Duration(size/bytesPerSecond)*time.Second); err != nil {
		return err
	}
	for table, value := range writes.Sequences {
		w.sequences[table.Name] = value
	}
	return nil
}

// rowSet is the arrays for one statement that puts rows.
type rowSet struct{ keys, longKeys, values byteaArray }

func (s *rowSet) add(key, longKey, value []byte) {
	s.keys = append(s.keys, key)
	s.longKeys = append(s.longKeys, longKey)
	s.values = append(s.values, value)
}

// flush queues the statement, unless there are no rows, and empties the set.
func (s *rowSet) flush(batch *pgx.Batch, statement string) {
	if len(s.keys) > 0 {
		batch.Queue(statement, s.keys.parameter(), s.longKeys.parameter(), s.values.parameter())
	}
	*s = rowSet{}
}

// queueRows returns about how many bytes it has added.
func queueRows(batch *pgx.Batch, rows map[backend.Table][]buffered.Row) (size int) {
	var inserted, upserted rowSet
	var deleted byteaArray
	queued := 0
	flush := func() {
		inserted.flush(batch, insertRows)
		upserted.flush(batch, upsertRows)
		if len(deleted) > 0 {
			batch.Queue(deleteRows, deleted.parameter())
		}
		deleted = nil
		queued = size
	}
	byName := func(a, b backend.Table) int { return strings.Compare(a.Name, b.Name) }
	for _, table := range slices.SortedFunc(maps.Keys(rows), byName) {
		for _, row := range rows[table] {
			key, longKey := columnsOf(wholeKey(table, row.Key))
			switch {
			case row.Value == nil:
				deleted = append(deleted, key)
			case row.New:
				inserted.add(key, longKey, row.Value)
			default:
				upserted.add(key, longKey, row.Value)
			}
			// A row costs the server some time however small it is.
			const rowBytes = 100
			size += rowBytes + len(key) + len(longKey) + len(row.Value)
			if size-queued > statementBytesMax {
				flush()
			}
		}
	}
	flush()
	return size
}

// startCommit gives a batch that fails unless this term is the latest. The server runs a batch as one transaction.
func (t *Term) startCommit(lastID int64) *pgx.Batch {
	batch := &pgx.Batch{}
	batch.Queue("SELECT indoubt.advance($1, $2, $3, $4)", t.epoch, t.token, t.reached.Position, lastID)
	return batch
}

// commit returns nil only once the batch is durable and the mark covers it. It needs t.writing.
func (t *Term) commit(batch *pgx.Batch, lastID int64, timeout time.Duration) error {
	if err := t.Err(); err != nil {
		return &backend.CommitError{Outcome: backend.NotApplied, Err: err}
	}
	ctx, cancel := context.WithTimeout(t.alive, timeout)
	defer cancel()
	if err := t.writer.commit(ctx, batch); err != nil {
		return t.explainCommit(err)
	}
	t.reached.Position++
	t.reached.LastID = lastID
	t.position.Store(t.reached.Position)
	if err := t.replica.mark.set(t.reached); err != nil {
		return &backend.CommitError{Outcome: backend.Unknown, Err: t.end(err)}
	}
	return nil
}

// explainCommit ends the term, unless the server has said that it rolled back and is still there.
func (t *Term) explainCommit(err error) error {
	refused, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case !answered || refused.SeverityUnlocalized != "ERROR" || t.writer.IsClosed() || t.writer.warning != "":
		return &backend.CommitError{Outcome: backend.Unknown, Err: t.end(fmt.Errorf("a commit may or may not have gone through: %w", err))}
	case refused.Code == uniqueViolation:
		return &backend.CommitError{Outcome: backend.NotApplied, Err: fmt.Errorf("%w: %w", backend.ErrKeyTaken, err)}
	case refused.Code == deposedCode:
		return &backend.CommitError{Outcome: backend.NotApplied, Err: t.end(errDeposed)}
	}
	return &backend.CommitError{Outcome: backend.NotApplied, Err: err}
}

func (t *Term) loadSequences(ctx context.Context) error {
	rows, err := t.writer.Query(ctx, "SELECT name, value FROM indoubt.sequences")
	if err != nil {
		return err
	}
	var name string
	var value int64
	_, err = pgx.ForEachRow(rows, []any{&name, &value}, func() error {
		t.sequences[name] = uint64(value)
		return nil
	})
	return err
}
