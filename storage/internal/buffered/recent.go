package buffered

import (
	"bytes"
	"sync"

	"github.com/indoubt/indoubt/storage/internal/backend"
)

const (
	// generationBytes bounds each of the two generations of recent rows. A row counts as rowBytes more than it has.
	generationBytes = 16 << 20
	rowBytes        = 100
	// recentValueMax keeps a few large bodies from pushing out all else.
	recentValueMax = 32 << 10
)

type address struct{ table, key string }

// recent is the rows that were written lately, as of the latest commit. It is right because no one else writes to the database.
// A nil value is a key that is known to be absent.
type recent struct {
	mutex        sync.Mutex
	young, older map[address][]byte
	youngBytes   int
}

func (r *recent) get(table backend.Table, key string) (value []byte, known bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.lookUp(address{table.Name, key})
}

func (r *recent) lookUp(at address) (value []byte, known bool) {
	value, known = r.young[at]
	if !known {
		value, known = r.older[at]
	}
	return value, known
}

// getAll gives the rows of some keys as of one commit, or nothing unless it knows them all.
func (r *recent) getAll(keys []backend.Range) []Row {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	rows := make([]Row, len(keys))
	for n, each := range keys {
		key := string(each.Prefix)
		value, known := r.lookUp(address{each.Table.Name, key})
		if !known {
			return nil
		}
		rows[n] = Row{Key: key, Value: value}
	}
	return rows
}

func (r *recent) add(rows map[backend.Table][]Row) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for table, written := range rows {
		if table.Cold {
			continue
		}
		for _, row := range written {
			r.put(address{table.Name, row.Key}, row.Value)
		}
	}
}

func (r *recent) put(at address, value []byte) {
	if len(value) > recentValueMax {
		delete(r.young, at)
		delete(r.older, at)
		return
	}
	if r.young == nil || r.youngBytes > generationBytes {
		r.older = r.young
		r.young = map[address][]byte{}
		r.youngBytes = 0
	}
	r.young[at] = bytes.Clone(value)
	r.youngBytes += rowBytes + len(at.key) + len(value)
}

func (r *recent) forget() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.young = nil
	r.older = nil
}

// BeginReading implements backend.Recaller.
func (b *Backend) BeginReading(keys []backend.Range) (backend.Txn, error) {
	rows := b.recent.getAll(keys)
	if rows == nil {
		return b.beginAndPrefetch(keys)
	}
	recalled, err := b.begin(false, func() (Session, error) { return &lateSession{database: b.database}, nil })
	if err != nil {
		return nil, err
	}
	for n, row := range rows {
		known := &span{from: row.Key, to: successor(row.Key)}
		if row.Value != nil {
			known.rows = []Row{row}
		}
		recalled.table(keys[n].Table).addSpan(known)
	}
	return recalled, nil
}

func (b *Backend) beginAndPrefetch(keys []backend.Range) (backend.Txn, error) {
	reading, err := b.begin(false, func() (Session, error) { return b.database.Begin(false) })
	if err != nil {
		return nil, err
	}
	if err := reading.Prefetch(keys); err != nil {
		reading.Rollback()
		return nil, err
	}
	return reading, nil
}

// lateSession goes to the database only if it is read from.
type lateSession struct {
	Session
	database Database
}

func (s *lateSession) begin() (err error) {
	if s.Session == nil {
		s.Session, err = s.database.Begin(false)
	}
	return err
}

func (s *lateSession) Read(queries []Query) ([]Page, error) {
	if err := s.begin(); err != nil {
		return nil, err
	}
	return s.Session.Read(queries)
}

func (s *lateSession) Sequence(table backend.Table) (uint64, error) {
	if err := s.begin(); err != nil {
		return 0, err
	}
	return s.Session.Sequence(table)
}

func (s *lateSession) Rollback() {
	if s.Session != nil {
		s.Session.Rollback()
	}
}
