package host

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// DefaultHome is indoubt's folder in the user's data folder.
func DefaultHome() (string, error) {
	// On Windows the roaming folder may be synchronised, which a store does not survive.
	variable := map[string]string{"windows": "LOCALAPPDATA", "linux": "XDG_DATA_HOME"}[runtime.GOOS]
	if folder := os.Getenv(variable); filepath.IsAbs(folder) {
		return filepath.Join(folder, "indoubt"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a folder with --home or INDOUBT_HOME", err)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(user, "Library", "Application Support", "indoubt"), nil
	}
	return filepath.Join(user, ".local", "share", "indoubt"), nil
}
