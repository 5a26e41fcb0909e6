package host

import (
	"log/slog"
	"os"
	"path/filepath"
)

// openLog never fails: a service that cannot keep a log must still keep its promises.
func openLog(home string) (*slog.Logger, func()) {
	file, err := os.OpenFile(filepath.Join(home, "indoubt.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return slog.Default(), func() {}
	}
	return slog.New(slog.NewJSONHandler(file, nil)), func() { _ = file.Close() }
}
