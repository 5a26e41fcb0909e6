package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"runtime"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	// smallStoreBytes is as much as can be verified at each start without being felt.
	smallStoreBytes = 8 << 20
	lockWait        = 100 * time.Millisecond
)

// Open opens the store at path, and creates it if there has never been one.
// A store that has gone back in time is treated as restored. One whose structure is damaged gives an *UnusableError.
func Open(path string) (*Store, error) { return OpenWith(path, Options{}) }

// OpenWith is Open with options.
func OpenWith(path string, options Options) (*Store, error) {
	mark, err := holdMark(path, options)
	if err != nil {
		return nil, err
	}
	s := &Store{
		path: path, options: options, mark: mark,
		writes: make(chan *write), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	if err := s.takeOver(); err != nil {
		if s.db != nil {
			_ = s.db.Close()
		}
		return nil, errors.Join(err, mark.close())
	}
	go s.commitLoop()
	return s, nil
}

func (s *Store) takeOver() error {
	removeScratches(s.path)
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) && s.mark.isBlank() {
		if err := s.create(); err != nil {
			return fmt.Errorf("create the store: %w", err)
		}
	}
	depth := wholeIfSmall
	if s.mark.Suspect {
		depth = whole
	} else if s.options.SkipVerify {
		depth = headOnly
	}
	found, err := surveyFile(context.Background(), s.path, &s.mark.mark, depth)
	if err != nil {
		return err
	}
	if found.Unusable || found.FaultCount > 0 && found.WentBack != "" {
		return &UnusableError{Path: s.path, Fault: found.Faults[0]}
	}
	if found.complete && found.FaultCount == 0 {
		s.mark.VerifiedAt = s.options.now().Wall.Unix()
	}
	s.damage, s.salt = found.Summary(), []byte(found.identity.Salt)
	if err := s.attach(); err != nil {
		return err
	}
	if err := s.migrate(found.identity.Format); err != nil {
		return err
	}
	if found.WentBack != "" {
		if err := s.actAsRestored(found.WentBack); err != nil {
			return fmt.Errorf("%s: %s, and that cannot be recorded: %w", s.path, found.WentBack, err)
		}
	}
	if err := view(s.db, s.outgoing.load); err != nil {
		if damage, found := errors.AsType[*structureError](err); found {
			return &UnusableError{Path: s.path, Fault: damage.fault}
		}
		return err
	}
	return s.markAnew()
}

func (s *Store) create() error {
	fresh, err := newScratch(s.path, s.options)
	if err != nil {
		return err
	}
	defer fresh.discard()
	if err := update(fresh.db, func(tx *Tx) error { return initialise(tx, rand.Text()) }); err != nil {
		return err
	}
	return fresh.replace(s.path, s.mark)
}

// attach opens the file for writing. No reader may be under way.
func (s *Store) attach() error {
	options := &bolt.Options{
		Timeout: lockWait, FreelistType: bolt.FreelistMapType, NoStatistics: true,
		NoSync: s.options.NoSync, NoGrowSync: s.options.NoSync, MaxSize: s.options.MaxSize,
	}
	info, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	// A large mapping spares writers the wait for readers that remapping costs. Windows would grow the file to match.
	if runtime.GOOS != "windows" {
		options.InitialMmapSize = int(min(max(1<<30, 2*info.Size()), math.MaxInt/2))
	}
	var file *os.File
	options.OpenFile = func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		file, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
		return file, err
	}
	db, err := openBolt(s.path, options)
	if err != nil {
		return err
	}
	s.db, s.file = db, file
	s.opened, err = file.Stat()
	return err
}

func openBolt(path string, options *bolt.Options) (db *bolt.DB, err error) {
	err = guard(func() (err error) {
		db, err = bolt.Open(path, 0o600, options)
		return err
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	return db, nil
}

// markAnew makes the mark say where the open file stands.
func (s *Store) markAnew() error {
	return view(s.db, func(tx *Tx) error {
		current, err := markOf(tx)
		if err != nil {
			return err
		}
		current.VerifiedAt = s.mark.VerifiedAt
		return s.mark.set(current)
	})
}

// Exists reports whether there is a store at path, or has been one.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	marked, unmarked := os.Stat(path + markSuffix)
	return !errors.Is(err, fs.ErrNotExist) || unmarked == nil && marked.Size() > 0
}
