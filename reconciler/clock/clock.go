// Package clock reads the machine's clocks.
package clock

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/indoubt/indoubt/queue"
)

// Where the system does not name its boot, each process counts as one, which can only cost a lease.
var boot = sync.OnceValue(func() string {
	if id := bootID(); id != "" {
		return id
	}
	return rand.Text()
})

// Now reads the wall clock and a clock that counts through suspend.
func Now() queue.Moment {
	// Round drops Go's monotonic reading, which would hide the jumps that we look for.
	return queue.Moment{Wall: time.Now().Round(0).UTC(), Boot: boot(), Uptime: uptime()}
}
