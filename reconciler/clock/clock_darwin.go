package clock

import "golang.org/x/sys/unix"

// Unlike its namesake on Linux, this clock goes on while the machine sleeps.
const throughSuspend = unix.CLOCK_MONOTONIC_RAW

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}
