package secrets

import (
	"errors"
	"strings"

	"github.com/zalando/go-keyring"
)

const keyringService = "indoubt"

// systemKeyring is the Secret Service, the macOS keychain or the Windows credential manager.
type systemKeyring struct{}

func (systemKeyring) Get(entry string) (string, error) {
	if !reachable() {
		return "", errAbsent
	}
	value, err := keyring.Get(keyringService, entry)
	return value, classify(err)
}

func (systemKeyring) Set(entry, value string) error {
	if !reachable() {
		return errAbsent
	}
	return classify(keyring.Set(keyringService, entry, value))
}

// classify reads go-keyring's errors, most of which have no type.
func classify(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, keyring.ErrNotFound):
		return ErrNotFound
	case errors.Is(err, keyring.ErrUnsupportedPlatform), strings.Contains(err.Error(), "was not provided by any"):
		return errAbsent
	case strings.Contains(err.Error(), "failed to unlock"):
		return errLocked
	}
	return err
}
