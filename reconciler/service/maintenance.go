package service

import (
	"path/filepath"

	"github.com/indoubt/indoubt/storage"
)

const storeFile = "indoubt.db"

// Maintenance looks after the store.
type Maintenance interface{}

type upkeepState struct{}

func (s *Service) openStore() (*storage.Store, error) {
	return storage.Open(filepath.Join(s.options.Home, storeFile))
}

func (s *Service) startUpkeep() {}
