package api

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

// socketPathMax is under the limit of every system; macOS has the lowest, at 103 bytes.
const socketPathMax = 100

// SocketPath is where the service of a home listens: inside it, unless that path would be too long for a socket.
func SocketPath(home string) string {
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	if path := filepath.Join(home, "run", "socket"); len(path) <= socketPathMax {
		return path
	}
	// Not TMPDIR, on which a service and a command may disagree.
	shared := "/tmp"
	if runtime.GOOS == "windows" {
		shared = os.TempDir()
	}
	sum := sha256.Sum256([]byte(home))
	return filepath.Join(shared, fmt.Sprintf("indoubt-%d", os.Getuid()), fmt.Sprintf("%x", sum[:12]))
}

// Listen opens a home's socket. Only the process that holds the store may call it, since it replaces any other.
func Listen(home string) (net.Listener, error) {
	path := SocketPath(home)
	folder := filepath.Dir(path)
	// The folder keeps others out during the instant before the socket has its own mode.
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	if err := requireOwn(folder); err != nil {
		return nil, err
	}
	if err := os.Chmod(folder, 0o700); err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil && runtime.GOOS != "windows" {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}
