package autostart

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/indoubt/indoubt/queue"
)

// While a window or a command's background service holds the store, serve fails; the restarts take over once that has left.
// The colon keeps systemd from expanding a $ in the paths.
const unitText = `# Written by "indoubt service install". Put changes in a drop-in: systemctl --user edit %s
[Unit]
Description=indoubt, which settles the writes whose answer never came
StartLimitIntervalSec=0

[Service]
ExecStart=%s %s
Restart=on-failure
RestartSec=30
TimeoutStopSec=120

[Install]
WantedBy=default.target
`

func (e *Entry) unitName() string { return "indoubt" + e.suffix + ".service" }

func (e *Entry) unitPath() (string, error) {
	config := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(config) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("find the folder for user units: %w", err)
		}
		config = filepath.Join(home, ".config")
	}
	return filepath.Join(config, "systemd", "user", e.unitName()), nil
}

func unitWord(word string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(word) + `"`
}

func (e *Entry) systemctl(ctx context.Context, args ...string) error {
	return e.run(ctx, "systemctl", append([]string{"--user"}, args...)...)
}

func (e *Entry) installUnit(ctx context.Context) (string, error) {
	if strings.ContainsAny(e.executable, `"'\`) {
		return "", queue.Refuse(queue.Invalid, "systemd runs no program with a quote or a backslash in its path: move %s", e.executable)
	}
	path, err := e.unitPath()
	if err != nil {
		return "", err
	}
	unit := fmt.Sprintf(unitText, e.unitName(), unitWord(":"+e.executable), strings.Join(e.arguments(unitWord), " "))
	err = place(path, unit, func() error {
		err := e.systemctl(ctx, "daemon-reload")
		if err == nil {
			err = e.systemctl(ctx, "enable", e.unitName())
		}
		if err != nil {
			return fmt.Errorf("systemd's user manager did not take the unit (%w): run this in a login session, or %s", err, ownInit)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	if err := e.systemctl(ctx, "restart", e.unitName()); err != nil {
		return "", fmt.Errorf("%s is installed but did not start (%w): see `journalctl --user -u %s`", path, err, e.unitName())
	}
	return fmt.Sprintf("Installed %s. The service starts now and at every login.", path), nil
}

func (e *Entry) uninstallUnit(ctx context.Context) (string, error) {
	path, err := e.unitPath()
	if err != nil {
		return "", err
	}
	if absent(path) {
		return notInstalled, nil
	}
	stopErr := e.systemctl(ctx, "disable", "--now", e.unitName())
	// The link is removed here too, so that uninstalling works where no user manager answers.
	for _, file := range []string{filepath.Join(filepath.Dir(path), "default.target.wants", e.unitName()), path} {
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("remove the login entry: %w", err)
		}
	}
	_ = e.systemctl(ctx, "daemon-reload")
	return removed(path, stopErr), nil
}

func removed(path string, stopErr error) string {
	if stopErr != nil {
		return fmt.Sprintf("Removed %s. If the service still runs, `indoubt stop` ends it (%v).", path, stopErr)
	}
	return fmt.Sprintf("Removed %s and stopped its service.", path)
}
