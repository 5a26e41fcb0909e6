package bolt

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"runtime"
	"sync"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/indoubt/indoubt/storage/internal/backend"
)

var errReplaced = errors.New("its file was removed or replaced while in use; stop the service, and start it again")

// DB is a store's file in use. Its mark follows each commit, and it recovers from those that fail.
type DB struct {
	path    string
	options Options

	// reopenLock is held for reading by every reader, and for writing while the file is opened anew.
	reopenLock sync.RWMutex
	file       File
	handle     *os.File
	// beginLock guards the file's overlays, and stuck, which means that bbolt faulted on its meta pages and so left its own locks held.
	beginLock sync.Mutex
	stuck     bool
	// scanLock is held by whatever reads the whole file.
	scanLock sync.Mutex

	// These belong to the one writer.
	mark    *MarkFile
	opened  fs.FileInfo
	failure *failedCommit
	// entry is the buffer for the journal's next entry, and spareChunk is where its writes go first.
	entry, spareChunk []byte
	// head is the buffer for what bbolt keeps in its first two pages.
	head     []byte
	pageSize int
	// inUse means that ResetMark has been called, so the store above has accepted the file.
	inUse bool
}

var _ interface {
	backend.Backend
	backend.Unchecked
	backend.Backuper
	backend.Compacter
	backend.Verifier
} = (*DB)(nil)

// Open opens a file that exists. If it succeeds, the DB closes the mark when it is closed itself.
// Nothing can be committed until ResetMark has been called, except through File.
func Open(path string, mark *MarkFile, options Options) (*DB, error) {
	db := &DB{path: path, options: options, mark: mark}
	if err := db.attach(); err != nil {
		return nil, err
	}
	return db, nil
}

// File is for the commits that come before ResetMark, while there is no other user.
func (d *DB) File() File { return d.file }

// Mark is the high-water mark. No writer may be under way.
func (d *DB) Mark() *MarkFile { return d.mark }

// ResetMark makes the mark say where the open file stands.
func (d *DB) ResetMark() error {
	stands, err := d.file.mark(d.options)
	if err != nil {
		return err
	}
	stands.VerifiedAt = d.mark.VerifiedAt
	err = d.mark.Set(stands)
	d.inUse = err == nil
	return err
}

// attach opens the file for writing. No reader may be under way.
func (d *DB) attach() error {
	// The array takes the lowest pages that fit. The map would cut up the long runs that the journal needs, and the file would grow.
	options := &bbolt.Options{
		Timeout: lockWait, FreelistType: bbolt.FreelistArrayType, NoStatistics: true,
		NoSync: d.options.NoSync, NoGrowSync: d.options.NoSync, MaxSize: d.options.MaxSize,
	}
	info, err := os.Stat(d.path)
	if err != nil {
		return err
	}
	// A large mapping spares writers the wait for readers that remapping costs. Windows would grow the file to match.
	if runtime.GOOS != "windows" {
		options.InitialMmapSize = int(min(max(1<<30, 2*info.Size()), math.MaxInt/2))
	}
	var handle *os.File
	options.OpenFile = func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		handle, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
		return handle, err
	}
	file, err := openFile(d.path, options)
	if err != nil {
		return err
	}
	opened, err := handle.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	head, err := ReadSnapshot(handle, opened.Size())
	if err == nil {
		file.overlays.current, err = head.readSoundJournal()
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	d.file = file
	d.handle = handle
	d.opened = opened
	d.pageSize = int(head.PageSize)
	d.head = make([]byte, d.pageSize+PageHeaderBytes+metaBytes)
	return nil
}

// detach needs the reopen lock.
func (d *DB) detach() error {
	d.beginLock.Lock()
	defer d.beginLock.Unlock()
	if d.stuck {
		return errors.Join(unlock(d.handle), d.handle.Close())
	}
	return d.file.Close()
}

// Begin implements backend.Backend.
func (d *DB) Begin(write bool) (backend.Txn, error) {
	begin := d.beginRead
	if write {
		begin = d.beginWrite
	}
	txn, err := begin()
	if errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		return nil, backend.ErrClosed
	}
	if err != nil {
		return nil, err
	}
	return txn, nil
}

func (d *DB) beginRead() (*Txn, error) {
	d.reopenLock.RLock()
	tx, over, err := d.beginBolt(false)
	if err != nil {
		d.reopenLock.RUnlock()
		return nil, err
	}
	return newTxn(tx, d, over), nil
}

// beginWrite requires that the file is still the one that was opened, and stands where the last commit left it.
func (d *DB) beginWrite() (*Txn, error) {
	if d.mark.closed {
		return nil, backend.ErrClosed
	}
	if err := d.requireInPlace(); err != nil {
		return nil, err
	}
	if err := d.recover(); err != nil {
		return nil, err
	}
	tx, over, err := d.beginBolt(true)
	if err != nil {
		return nil, err
	}
	txn := newTxn(tx, d, over.fork())
	txn.draft = &draft{entry: entryBuilder{chunk: d.spareChunk}, folds: over.isFull()}
	return txn, nil
}

// beginBolt also gives the overlay of the commit that the transaction starts from.
func (d *DB) beginBolt(write bool) (tx *bbolt.Tx, over *overlay, err error) {
	d.beginLock.Lock()
	defer d.beginLock.Unlock()
	if !d.stuck {
		err = Guard(func() (err error) {
			tx, err = d.file.db.Begin(write)
			return err
		})
		d.stuck = backend.IsStructural(err)
	}
	if d.stuck {
		return nil, nil, &backend.StructureError{Fault: errReplaced.Error()}
	}
	if err != nil {
		return nil, nil, err
	}
	commit := uint64(tx.ID())
	if write {
		commit--
	}
	over = d.file.overlays.at(commit)
	if over == nil {
		_ = tx.Rollback()
		return nil, nil, &backend.StructureError{Fault: errReplaced.Error()}
	}
	return tx, over, nil
}

// setOverlays is for the writer, which names a commit's overlay before any reader can have its snapshot.
func (d *DB) setOverlays(current, next *overlay) {
	d.beginLock.Lock()
	defer d.beginLock.Unlock()
	*d.file.overlays = overlays{current: current, next: next}
}

// requireInPlace keeps commits from going to a file that has lost its name, or that was overwritten under us.
func (d *DB) requireInPlace() error {
	info, err := os.Stat(d.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(info, d.opened) {
		return errReplaced
	}
	if err != nil || d.failure != nil {
		return err
	}
	// bbolt would panic with its locks held, so the file is asked directly.
	if _, err := d.handle.ReadAt(d.head, 0); err != nil {
		return errReplaced
	}
	head, err := ReadSnapshot(bytes.NewReader(d.head), info.Size())
	if err != nil || head.Commit != d.mark.Commit || head.isCutShort() {
		return errReplaced
	}
	return nil
}

// Unchecked implements backend.Unchecked.
func (d *DB) Unchecked() {}

// Close implements backend.Backend.
func (d *DB) Close() error {
	d.foldAtClose()
	d.reopenLock.Lock()
	defer d.reopenLock.Unlock()
	return errors.Join(d.detach(), d.mark.Close())
}

// foldAtClose leaves a file at rest with no journal, where one damaged byte costs one record and not the use of the store.
// If that fails, the journal is as good.
func (d *DB) foldAtClose() {
	if !d.inUse || d.mark.Suspect || d.file.overlays.current.entries == 0 {
		return
	}
	txn, err := d.beginWrite()
	if err != nil {
		return
	}
	txn.Fold()
	_ = txn.Commit()
}
