// Package storage keeps intents, their bytes and their history in one bbolt file.
package storage

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/indoubt/indoubt/queue"
)

// formatVersion changes whenever an older program could misread the file.
const formatVersion = 1

var (
	// ErrLocked means that another process has the store open.
	ErrLocked = errors.New("another process has the store open")
	// ErrClosed means that the store has been closed.
	ErrClosed = errors.New("the store is closed")
)

var (
	metaBucket     = []byte("meta")
	intentsBucket  = []byte("intents")  // id: the record that changes
	requestsBucket = []byte("requests") // id: the bytes that never do
	answersBucket  = []byte("answers")  // id: the latest answer
	historyBucket  = []byte("history")  // id, version: an event
	shelvesBucket  = []byte("shelves")  // shelf, name: a document

	formatKey = []byte("format")
	saltKey   = []byte("salt")
)

// Options is for tests and simulations. The zero value is what the service uses.
type Options struct {
	// Now dates what the store records by itself. It defaults to the wall clock.
	Now func() queue.Moment
	// NoSync gives up durability against a power cut.
	NoSync bool
	// MaxSize makes a commit fail that would grow the file past so many bytes.
	MaxSize int
	// AroundCommit stands between the writer and each commit. It may fail before it calls commit, or after.
	AroundCommit func(commit func() error) error
}

func (o Options) now() queue.Moment {
	if o.Now == nil {
		return queue.Moment{Wall: time.Now().Round(0)}
	}
	return o.Now()
}

// Store is the open file. It is safe for concurrent use.
type Store struct {
	options Options
	db      *bolt.DB
	salt    []byte

	writes  chan *write
	closing chan struct{}
	closed  chan struct{}
	once    sync.Once

	mutex       sync.Mutex
	subscribers []func([]Change)
	trouble     error
}

// Open opens the store at path, and creates it if there is none.
func Open(path string) (*Store, error) { return OpenWith(path, Options{}) }

// OpenWith is Open with options.
func OpenWith(path string, options Options) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, fmt.Errorf("create the store: %w", err)
		}
	}
	db, err := bolt.Open(path, 0o600, options.bolt())
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	store := &Store{options: options, db: db, writes: make(chan *write), closing: make(chan struct{}), closed: make(chan struct{})}
	if err := db.View(store.readMeta); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	go store.commitLoop()
	return store, nil
}

func (o Options) bolt() *bolt.Options {
	options := &bolt.Options{Timeout: 100 * time.Millisecond, FreelistType: bolt.FreelistMapType, NoStatistics: true}
	options.NoSync, options.NoGrowSync, options.MaxSize = o.NoSync, o.NoSync, o.MaxSize
	// A large mapping spares writers the wait for readers that remapping costs. Windows would grow the file to match.
	if runtime.GOOS != "windows" {
		options.InitialMmapSize = 1 << 30
	}
	return options
}

// create builds the file under another name first, so that a power cut never leaves half a store.
func create(path string) error {
	scratch := path + ".new-" + rand.Text()
	defer func() { _ = os.Remove(scratch) }()
	db, err := bolt.Open(scratch, 0o600, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(initialise), db.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link cannot replace a store that another process has just made.
	if err := os.Link(scratch, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

func initialise(tx *bolt.Tx) error {
	records := [][]byte{metaBucket, intentsBucket, requestsBucket, answersBucket, historyBucket, shelvesBucket}
	for _, name := range slices.Concat(records, indexBuckets) {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	meta := tx.Bucket(metaBucket)
	return errors.Join(
		meta.Put(formatKey, binary.BigEndian.AppendUint64(nil, formatVersion)),
		meta.Put(saltKey, []byte(rand.Text())),
	)
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (s *Store) readMeta(tx *bolt.Tx) error {
	meta := tx.Bucket(metaBucket)
	if meta == nil || len(meta.Get(formatKey)) != 8 {
		return errors.New("this is not an indoubt store, or it has been emptied; restore a backup")
	}
	if version := binary.BigEndian.Uint64(meta.Get(formatKey)); version > formatVersion {
		return fmt.Errorf("a newer indoubt wrote this store (format %d; this program reads up to %d); upgrade indoubt", version, formatVersion)
	}
	s.salt = slices.Clone(meta.Get(saltKey))
	return nil
}

// Salt is random, and fixed for the life of the store.
func (s *Store) Salt() []byte { return s.salt }

// View reads from one snapshot. It must not be held across a wait, since it keeps pages from being reused.
func (s *Store) View(read func(*Tx) error) error {
	err := s.db.View(func(tx *bolt.Tx) error { return read(&Tx{bolt: tx}) })
	if errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		return ErrClosed
	}
	return err
}

// Close waits for the commit that is under way.
func (s *Store) Close() error {
	s.once.Do(func() { close(s.closing) })
	<-s.closed
	return s.db.Close()
}
