//go:build linux || darwin

package clock

import (
	"time"

	"golang.org/x/sys/unix"
)

func uptime() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(throughSuspend, &now); err != nil {
		panic("the system has no clock that counts through suspend: " + err.Error())
	}
	return time.Duration(now.Nano())
}
