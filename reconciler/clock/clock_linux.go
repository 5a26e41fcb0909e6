package clock

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const throughSuspend = unix.CLOCK_BOOTTIME

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
