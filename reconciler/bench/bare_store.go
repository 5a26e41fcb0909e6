package main

import (
	"context"
	"encoding/binary"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/jackc/pgx/v5"
	bolt "go.etcd.io/bbolt"
)

const (
	// groupMax is about as many writes as indoubt lets share a commit.
	groupMax = 1024
	// keysPerIndexing is five times as many random keys as indoubt lets share their pages.
	keysPerIndexing = 10_000
)

// bareStore is a writer that appends whatever is waiting to one table, and keeps the keys unique. It does nothing else.
type bareStore struct {
	commitAll func(keys []string, values [][]byte)
	waiting   chan bareWrite
}

type bareWrite struct {
	// key is empty but for a registration.
	key   string
	value []byte
	done  chan struct{}
}

func startBareStore(commitAll func(keys []string, values [][]byte)) *bareStore {
	store := &bareStore{commitAll: commitAll, waiting: make(chan bareWrite, groupMax)}
	go store.commitLoop()
	return store
}

// openBareStore gives one in a bbolt file.
func openBareStore() (store *bareStore, end func()) {
	folder, remove := scratchFolder()
	db := must(bolt.Open(filepath.Join(folder, "bare.db"), 0o600, &bolt.Options{InitialMmapSize: 1 << 30, NoStatistics: true}))
	unlisted := map[string]bool{}
	store = startBareStore(func(keys []string, values [][]byte) {
		check(db.Update(func(tx *bolt.Tx) error {
			appendAll(tx, values)
			if len(keys) > 0 {
				addKeys(tx, keys, unlisted)
			}
			return nil
		}))
	})
	return store, func() {
		close(store.waiting)
		check(db.Close())
		remove()
	}
}

func appendAll(tx *bolt.Tx, values [][]byte) {
	bucket := must(tx.CreateBucketIfNotExists([]byte("writes")))
	bucket.FillPercent = 1
	for _, value := range values {
		check(bucket.Put(binary.BigEndian.AppendUint64(nil, must(bucket.NextSequence())), value))
	}
}

// addKeys keeps keys in memory until there are many, and then puts them in the file in their order.
func addKeys(tx *bolt.Tx, keys []string, unlisted map[string]bool) {
	bucket := must(tx.CreateBucketIfNotExists([]byte("keys")))
	for _, key := range keys {
		if unlisted[key] || bucket.Get([]byte(key)) != nil {
			panic("the bare store was given a key twice")
		}
		unlisted[key] = true
	}
	if len(unlisted) < keysPerIndexing {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(unlisted)) {
		check(bucket.Put([]byte(key), []byte{1}))
	}
	clear(unlisted)
}

func openBareStoreInPostgres(url string) (store *bareStore, end func()) {
	ctx := context.Background()
	session := must(pgx.Connect(ctx, url))
	must(session.Exec(ctx, "CREATE TABLE writes (id bigserial PRIMARY KEY, value bytea); CREATE TABLE keys (key text PRIMARY KEY)"))
	store = startBareStore(func(keys []string, values [][]byte) {
		batch := &pgx.Batch{}
		batch.Queue("INSERT INTO writes (value) SELECT unnest($1::bytea[])", values)
		if len(keys) > 0 {
			batch.Queue("INSERT INTO keys SELECT unnest($1::text[])", keys)
		}
		check(session.SendBatch(ctx, batch).Close())
	})
	return store, func() {
		close(store.waiting)
		check(session.Close(ctx))
	}
}

func (s *bareStore) commitLoop() {
	crowded := false
	for first := range s.waiting {
		if crowded {
			s.linger()
		}
		group := []bareWrite{first}
		for len(s.waiting) > 0 {
			group = append(group, <-s.waiting)
		}
		s.commitGroup(group)
		crowded = len(group) > 1
	}
}

// linger lets the callers that are ready to run go first, as indoubt's writer does.
func (s *bareStore) linger() {
	for before := -1; before != len(s.waiting); {
		before = len(s.waiting)
		runtime.Gosched()
	}
}

func (s *bareStore) commitGroup(group []bareWrite) {
	var keys []string
	values := make([][]byte, len(group))
	for n, each := range group {
		values[n] = each.value
		if each.key != "" {
			keys = append(keys, each.key)
		}
	}
	s.commitAll(keys, values)
	for _, each := range group {
		close(each.done)
	}
}

// submit returns a channel that is closed once the value is durable.
func (s *bareStore) submit(key string, value []byte) <-chan struct{} {
	done := make(chan struct{})
	s.waiting <- bareWrite{key: key, value: value, done: done}
	return done
}

// commit returns once the value, and all that came before it, is durable.
func (s *bareStore) commit(key string, value []byte) {
	<-s.submit(key, value)
}
