//go:build unix

package host

import "syscall"

// detached keeps the terminal's Ctrl-C and hang-up from reaching the service.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
