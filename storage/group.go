package storage

import (
	"runtime"
	"time"
)

const (
	// groupMax bounds how long the first writer in a commit waits for the last.
	groupMax = 1024
	// lingerMax keeps other work on the processors from holding a commit open. An attempt's time runs from when it is applied.
	lingerMax = 5 * time.Millisecond
)

// group is the writes that share a commit, but for those that failed halfway in a try at it.
type group struct {
	writes  []*write
	failed  int
	callers []chan struct{}
	// clashed means that a try was wrong about a new key, so the next looks before it overwrites an event.
	clashed bool

	// lingers means that it lets the goroutines that are ready to run go first, for as long as that brings more writes.
	// On busy processors, a commit for every few writes would take the time in which the others are being made.
	lingers bool
	// round is closed when those goroutines have had a turn. fruitful means that a write has come during it.
	round    <-chan struct{}
	fruitful bool
	// timeUp is nil until it has begun to linger.
	timeUp <-chan time.Time
}

func (g *group) add(next errand) {
	g.writes = append(g.writes, next.writes...)
	g.callers = append(g.callers, next.done)
}

// admit takes in a write if one is waiting. Those that come while the others are applied thus share their syncs.
func (g *group) admit(from <-chan errand) bool {
	if len(g.writes)+g.failed >= groupMax {
		return false
	}
	select {
	case next := <-from:
		g.add(next)
		return true
	default:
		return g.linger(from)
	}
}

// linger reports whether a write has come. If the processors have nothing else to do, it returns at once.
func (g *group) linger(from <-chan errand) bool {
	if g.lingers && g.timeUp == nil {
		g.timeUp = time.After(lingerMax)
	}
	for g.lingers {
		if g.round == nil {
			g.round = startRound()
			g.fruitful = false
		}
		select {
		case next := <-from:
			g.add(next)
			g.fruitful = true
			return true
		case <-g.round:
			g.round = nil
			g.lingers = g.fruitful
		case <-g.timeUp:
			g.lingers = false
		}
	}
	return false
}

// startRound sends a goroutine to the back of the scheduler's queue, so that the writer is free to apply what comes meanwhile.
func startRound() <-chan struct{} {
	over := make(chan struct{})
	go func() {
		runtime.Gosched()
		close(over)
	}()
	return over
}

// admitAll takes in every write that is waiting.
func (g *group) admitAll(from <-chan errand) {
	for more := true; more; {
		more = g.admit(from)
	}
}
