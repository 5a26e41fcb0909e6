package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"

	"github.com/indoubt/indoubt/queue"
)

const (
	scratchInfix = ".unfinished-"
	// copyChunkBytes bounds the memory that a copy takes.
	copyChunkBytes = 8 << 20
)

// scratchFile is a store being built under another name, so that a crash never leaves half of one under its own.
type scratchFile struct {
	path    string
	db      *bolt.DB
	options Options
}

func newScratch(beside string, options Options) (*scratchFile, error) {
	file, err := os.CreateTemp(filepath.Dir(beside), filepath.Base(beside)+scratchInfix)
	if err != nil {
		return nil, err
	}
	fresh := &scratchFile{path: file.Name(), options: options}
	if err = file.Close(); err == nil {
		fresh.db, err = openBolt(fresh.path, &bolt.Options{NoSync: true, NoGrowSync: true, NoStatistics: true, FreelistType: bolt.FreelistMapType})
	}
	if err != nil {
		_ = os.Remove(fresh.path)
		return nil, err
	}
	return fresh, nil
}

// removeScratches clears away what a crash left. It needs the claim to the store.
func removeScratches(store string) {
	files, _ := os.ReadDir(filepath.Dir(store))
	for _, file := range files {
		if strings.HasPrefix(file.Name(), filepath.Base(store)+scratchInfix) {
			_ = os.Remove(filepath.Join(filepath.Dir(store), file.Name()))
		}
	}
}

func (s *scratchFile) discard() {
	_ = s.db.Close()
	_ = os.Remove(s.path)
}

// loader writes to a scratch file in commits of bounded size.
type loader struct {
	db      *bolt.DB
	tx      *Tx
	pending int
}

func (s *scratchFile) load(work func(*loader) error) error {
	into := &loader{db: s.db}
	if err := into.begin(); err != nil {
		return err
	}
	defer func() { _ = into.tx.bolt.Rollback() }()
	if err := work(into); err != nil {
		return err
	}
	return into.tx.bolt.Commit()
}

func (l *loader) begin() error {
	tx, err := l.db.Begin(true)
	if err == nil {
		l.tx, l.pending = &Tx{bolt: tx}, 0
	}
	return err
}

// spent may end the transaction, and with it all that was read from it.
func (l *loader) spent(bytes int) error {
	if l.pending += bytes + 64; l.pending < copyChunkBytes {
		return nil
	}
	if err := l.tx.bolt.Commit(); err != nil {
		return err
	}
	return l.begin()
}

func (l *loader) bucket(path [][]byte) (bucket *bolt.Bucket, err error) {
	if bucket = l.tx.bolt.Bucket(path[0]); bucket == nil {
		bucket, err = l.tx.bolt.CreateBucket(path[0])
	}
	for _, name := range path[1:] {
		if err == nil {
			bucket, err = bucket.CreateBucketIfNotExists(name)
		}
	}
	return bucket, err
}

func (l *loader) putBucket(path [][]byte, sequence uint64) error {
	bucket, err := l.bucket(path)
	if err != nil {
		return err
	}
	return bucket.SetSequence(sequence)
}

func (l *loader) putRecord(path [][]byte, key, value []byte) error {
	bucket, err := l.bucket(path)
	if err != nil {
		return err
	}
	bucket.FillPercent = appendFill
	if err := bucket.Put(key, value); err != nil {
		return err
	}
	return l.spent(len(key) + len(value))
}

// fill copies every bucket of a sound snapshot, known or not, and leaves its free pages behind.
func (s *scratchFile) fill(ctx context.Context, from snapshot) error {
	var found Survey
	err := s.load(func(into *loader) error {
		return (&walker{snapshot: from, fault: found.broken, onBucket: into.putBucket, onRecord: into.putRecord}).walk(ctx)
	})
	if found.Unusable {
		return &structureError{found.firstFault()}
	}
	return err
}

func (s *scratchFile) verify(ctx context.Context) (found Survey, err error) {
	err = view(s.db, func(tx *Tx) error { return found.readContent(ctx, tx, nil, true) })
	return found, err
}

// finish makes the file durable, and says where it stands.
func (s *scratchFile) finish() (stands mark, err error) {
	err = view(s.db, func(tx *Tx) (err error) {
		stands, err = markOf(tx)
		return err
	})
	if err == nil && !s.options.NoSync {
		err = s.db.Sync()
	}
	return stands, errors.Join(err, s.db.Close())
}

// replace puts the file in the store's place. The mark expects it first, so that a crash in between raises no alarm.
func (s *scratchFile) replace(store string, held *markFile) error {
	stands, err := s.finish()
	if err != nil {
		return err
	}
	expecting := held.mark
	expecting.Successor = stands.Generation
	if err := held.set(expecting); err != nil {
		return err
	}
	if err := os.Rename(s.path, store); err != nil {
		return err
	}
	if err := s.syncFolder(store); err != nil {
		return err
	}
	return held.set(stands)
}

// publish gives the file a name that no other has.
func (s *scratchFile) publish(path string) error {
	if _, err := s.finish(); err != nil {
		return err
	}
	// Unlike a rename, a link cannot replace a file.
	err := os.Link(s.path, path)
	if _, absent := os.Lstat(path); err != nil && errors.Is(absent, fs.ErrNotExist) {
		// Some file systems, such as that of a memory stick, have no links.
		err = os.Rename(s.path, path)
	}
	if err != nil {
		return err
	}
	return s.syncFolder(path)
}

func (s *scratchFile) syncFolder(of string) error {
	if s.options.NoSync {
		return nil
	}
	return syncFolder(filepath.Dir(of))
}

// keptName is a free name beside the store, for a file that is kept for a person to look at or delete.
func keptName(store, why string, now queue.Moment) string {
	base := fmt.Sprintf("%s.%s-%s", store, why, now.Wall.UTC().Format("20060102T150405Z"))
	for name, n := base, 2; ; name, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if _, err := os.Lstat(name); err != nil {
			return name
		}
	}
}

// supplant replaces the store, and keeps the file that was there under another name.
func (s *scratchFile) supplant(store, kept string, held *markFile) error {
	if kept != "" && os.Link(store, kept) != nil {
		if err := os.Rename(store, kept); err != nil {
			return err
		}
	}
	return s.replace(store, held)
}

func isOneOf(buckets [][]byte, name []byte) bool {
	return slices.ContainsFunc(buckets, func(each []byte) bool { return bytes.Equal(each, name) })
}
