package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/indoubt/indoubt/storage/internal/buffered"
)

// pageBytesMax bounds the values of a page, unless it has only one.
const pageBytesMax = 16 << 20

// rangesQuery answers many queries of one direction. It withholds a value that is more than its share of a page.
func rangesQuery(direction string) string {
	return fmt.Sprintf(`
		SELECT q.number, e.key, CASE WHEN q.most = 1 OR octet_length(e.value) <= %d / q.most THEN e.value END
		FROM ROWS FROM (unnest($1::integer[]), unnest($2::bytea[]), unnest($3::bytea[]), unnest($4::integer[])) q (number, low, high, most),
		LATERAL (SELECT key, value FROM indoubt.entries WHERE key >= q.low AND key < q.high ORDER BY key %s LIMIT q.most) e`,
		pageBytesMax, direction)
}

// exactQuery answers one query, whatever the length of its keys: it takes the nearest heads, and sorts all that share them.
func exactQuery(direction string) string {
	return fmt.Sprintf(`
		WITH nearest AS (
			SELECT substring(key FOR %[1]d) AS head FROM indoubt.entries
			WHERE key >= $1 AND key < $2 AND coalesce(long_key, key) >= $3 AND coalesce(long_key, key) < $4
			ORDER BY key %[2]s LIMIT $5
		), sorted AS (
			SELECT coalesce(e.long_key, e.key) AS whole, e.value
			FROM (SELECT DISTINCT head FROM nearest) h
			JOIN indoubt.entries e ON e.key >= h.head AND e.key <= CASE WHEN length(h.head) = %[1]d THEN h.head || $6 ELSE h.head END
			WHERE coalesce(e.long_key, e.key) >= $3 AND coalesce(e.long_key, e.key) < $4
			ORDER BY 1 %[2]s LIMIT $5
		)
		SELECT whole, CASE WHEN sum(octet_length(value)) OVER (ORDER BY whole %[2]s) - octet_length(value) < %[3]d THEN value END
		FROM sorted ORDER BY whole %[2]s`,
		headBytes, direction, pageBytesMax)
}

// The queries, by whether they run in reverse.
var (
	rangesQueries = map[bool]string{false: rangesQuery("ASC"), true: rangesQuery("DESC")}
	exactQueries  = map[bool]string{false: exactQuery("ASC"), true: exactQuery("DESC")}
)

// reading is one call of Read. It takes one round trip, and a second if it meets long keys or large values.
type reading struct {
	queries []buffered.Query
	pages   []buffered.Page
	// inexact marks the queries that are left for the second.
	inexact []bool
}

// read adds its statements to a batch, which may hold others.
func (c *connection) read(ctx context.Context, batch *pgx.Batch, queries []buffered.Query) ([]buffered.Page, error) {
	r := reading{queries: queries, pages: make([]buffered.Page, len(queries)), inexact: make([]bool, len(queries))}
	r.queueRanges(batch, false)
	r.queueRanges(batch, true)
	if err := c.SendBatch(ctx, batch).Close(); err != nil {
		return nil, err
	}
	batch = &pgx.Batch{}
	for n := range queries {
		if r.inexact[n] {
			r.queueExact(batch, n)
		}
	}
	if batch.Len() == 0 {
		return r.pages, nil
	}
	return r.pages, c.SendBatch(ctx, batch).Close()
}

func (r *reading) queueRanges(batch *pgx.Batch, reverse bool) {
	var numbers, limits []int32
	var lows, highs byteaArray
	for n, query := range r.queries {
		if query.Reverse != reverse {
			continue
		}
		from, to := boundsOf(query)
		if len(from) > headBytes || len(to) > headBytes {
			r.inexact[n] = true
			continue
		}
		numbers = append(numbers, int32(n))
		limits = append(limits, int32(query.Limit))
		lows = append(lows, from)
		highs = append(highs, to)
	}
	if len(numbers) > 0 {
		batch.Queue(rangesQueries[reverse], numbers, lows.parameter(), highs.parameter(), limits).Query(r.takeRanges)
	}
}

func (r *reading) takeRanges(rows pgx.Rows) error {
	for rows.Next() {
		var n int32
		var key, value []byte
		if err := rows.Scan(&n, &key, &value); err != nil {
			return err
		}
		if len(key) > headBytes || value == nil {
			r.inexact[n] = true
		}
		if !r.inexact[n] {
			r.add(int(n), key, value)
		}
	}
	return rows.Err()
}

func (r *reading) add(n int, whole, value []byte) {
	page, query := &r.pages[n], r.queries[n]
	page.Rows = append(page.Rows, buffered.Row{Key: string(whole[len(query.Table.Name)+1:]), Value: value})
	page.More = len(page.Rows) == query.Limit
}

func (r *reading) queueExact(batch *pgx.Batch, n int) {
	query := r.queries[n]
	from, to := boundsOf(query)
	low, high := widen(from, to)
	r.pages[n] = buffered.Page{}
	batch.Queue(exactQueries[query.Reverse], low, high, from, to, query.Limit, pastEveryHash).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			var whole, value []byte
			if err := rows.Scan(&whole, &value); err != nil {
				return err
			}
			if value == nil {
				r.pages[n].More = true
			} else {
				r.add(n, whole, value)
			}
		}
		return rows.Err()
	})
}
