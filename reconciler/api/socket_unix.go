//go:build unix

package api

import (
	"fmt"
	"os"
	"syscall"
)

// requireOwn keeps writes and secrets from going to a socket that another user has set up.
func requireOwn(folder string) error {
	info, err := os.Lstat(folder)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(owner.Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a folder of this user's; run as its owner, or remove it", folder)
	}
	return nil
}
