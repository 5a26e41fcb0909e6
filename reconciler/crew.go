package reconciler

import (
	"context"
	"sync"
)

type job func(context.Context)

// crew runs jobs side by side on goroutines that it keeps, since growing a new stack for each costs a twentieth of a send.
// The lanes' limits bound its size.
type crew struct {
	idle    chan job
	running sync.WaitGroup
}

func (c *crew) give(ctx context.Context, first job) {
	select {
	case c.idle <- first:
	default:
		c.running.Go(func() {
			for next := first; next != nil; next = <-c.idle {
				next(ctx)
			}
		})
	}
}

// dismiss waits for the jobs that are under way.
func (c *crew) dismiss() {
	close(c.idle)
	c.running.Wait()
}
