package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	bolterrors "go.etcd.io/bbolt/errors"
)

// probeBytes is the room that counts as a disk that is no longer full. A smaller write may fit in pages that the file has already.
const probeBytes = 1 << 20

var (
	probeKey = []byte("probe")

	errReplaced = errors.New("its file was removed or replaced while in use; stop the service, and start it again")
)

// failedCommit is what must be put right before the next commit.
type failedCommit struct {
	// through is where the store stands if the commit took effect in spite of its error.
	through *mark
	// reopen means that what bbolt holds in memory, such as its list of free pages, can no longer be trusted.
	reopen bool
}

func unwritable(err error) error {
	return fmt.Errorf("the store cannot be written: %w%s", err, mendFor(err))
}

func mendFor(err error) string {
	// bbolt does not wrap every error, so this goes by the words.
	is := func(code syscall.Errno) bool { return strings.Contains(err.Error(), code.Error()) }
	switch {
	case is(syscall.ENOSPC), is(syscall.EDQUOT):
		return "; free some space on its disk"
	case is(syscall.EFBIG), errors.Is(err, bolterrors.ErrMaxSizeReached):
		return "; raise the limit on the size of its file"
	case is(syscall.EROFS), errors.Is(err, fs.ErrPermission):
		return "; make the home and its files writable"
	case is(syscall.EIO):
		return "; check its disk"
	}
	return ""
}

// begin starts a write, if the file is still the one that was opened and stands where the last commit left it.
func (s *Store) begin() (*Tx, error) {
	if err := s.ready(); err != nil {
		return nil, err
	}
	tx, err := s.beginBolt(true)
	if err != nil {
		return nil, err
	}
	return &Tx{bolt: tx, outgoing: &s.outgoing}, nil
}

func (s *Store) ready() error {
	if s.halted != nil {
		return s.halted
	}
	if err := s.requireInPlace(); err != nil {
		return err
	}
	return s.settle()
}

// requireInPlace keeps commits from going to a file that has lost its name, or that was overwritten under us.
func (s *Store) requireInPlace() error {
	info, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(info, s.opened) {
		return errReplaced
	}
	if err != nil || s.failure != nil {
		return err
	}
	// bbolt would panic with its locks held, so the file is asked directly.
	if head, err := readSnapshot(s.file, info.Size()); err != nil || head.commit != s.mark.Commit || head.isCutShort() {
		return errReplaced
	}
	return nil
}

// fail deals with a commit that gave an error, and reports whether readers can see it nonetheless.
func (s *Store) fail(tx *Tx, reached mark, cause error) (through bool) {
	_ = tx.bolt.Rollback()
	err := s.view(func(now *Tx) error {
		through = uint64(now.bolt.ID()) == reached.Commit
		return nil
	})
	s.failure = &failedCommit{reopen: through || err != nil || isStructural(cause)}
	if through {
		s.failure.through = &reached
		s.outgoing.follow(tx)
	} else if err == nil {
		s.outgoing.undo(tx)
	}
	// If this fails too, it is tried again before the next commit.
	_ = s.settle()
	return through
}

// settle makes the disk agree with what readers see after a failed commit, whichever way that went.
func (s *Store) settle() error {
	if s.failure == nil {
		return nil
	}
	if err := s.rewriteHead(); err != nil {
		return err
	}
	if through := s.failure.through; through != nil {
		s.mark.advance(through.Commit, through.LastID)
	}
	if s.failure.reopen {
		// Waiting for a backup here, and not at the gate, lets other readers go on meanwhile.
		s.chore.Lock()
		defer s.chore.Unlock()
		s.gate.Lock()
		defer s.gate.Unlock()
		_ = s.detach()
		if err := s.attach(); err != nil {
			return err
		}
	}
	s.failure = nil
	return nil
}

// rewriteHead writes bbolt's two meta pages again. After a failed sync the kernel counts them as clean,
// so another sync alone would report success and write nothing.
func (s *Store) rewriteHead() error {
	file, err := os.OpenFile(s.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	head, err := snapshotOf(file)
	if err != nil {
		return err
	}
	pages := make([]byte, 2*head.pageSize)
	if _, err := file.ReadAt(pages, 0); err != nil {
		return err
	}
	if _, err := file.WriteAt(pages, 0); err != nil || s.options.NoSync {
		return err
	}
	return file.Sync()
}

// Mend finds out whether Trouble is over when nothing else is being written.
func (s *Store) Mend() error {
	if s.Trouble() == nil {
		return nil
	}
	if err := s.Update(func(tx *Tx) error { return tx.put(metaBucket, probeKey, make([]byte, probeBytes)) }); err != nil {
		return err
	}
	return s.Update(func(tx *Tx) error { return tx.delete(metaBucket, probeKey) })
}
