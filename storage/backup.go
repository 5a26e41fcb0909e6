package storage

import (
	"errors"
	"os"

	"github.com/indoubt/indoubt/queue"
)

// Backup writes one snapshot to a new, private file.
func (s *Store) Backup(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = s.View(func(tx *Tx) error {
		_, err := tx.bolt.WriteTo(file)
		return err
	})
	return errors.Join(err, file.Sync(), file.Close())
}

// Recovery is what was done to a store that went back in time.
type Recovery struct {
	// Reviewed counts the intents that went to review.
	Reviewed int `json:"reviewed"`
}

// Restore replaces the closed store at path with a backup, in which every unsettled intent goes to review.
func Restore(path, backup string, options Options) (recovery Recovery, err error) {
	content, err := os.ReadFile(backup)
	if err == nil {
		err = os.WriteFile(path, content, 0o600)
	}
	if err != nil {
		return recovery, err
	}
	store, err := OpenWith(path, Options{NoSync: options.NoSync})
	if err != nil {
		return recovery, err
	}
	err = store.Update(func(tx *Tx) error {
		for id := range queue.ID(tx.bolt.Bucket(intentsBucket).Sequence()) {
			if tx.bolt.Bucket(intentsBucket).Get(idKey(id+1)) == nil {
				continue
			}
			intent, err := tx.Intent(id + 1)
			if err == nil && intent.Restore("", options.now()) {
				recovery.Reviewed++
				err = tx.Save(intent)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return recovery, errors.Join(err, store.Close())
}
