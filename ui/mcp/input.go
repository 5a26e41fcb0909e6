package mcp

import (
	"io"
	"runtime"
	"sync"
)

// heldMax is how many bytes of arguments the calls under way may have before the next message waits.
const heldMax = 16 << 20

// input paces the agent's messages. The SDK reads all that come, and keeps several copies of each until it is answered.
type input struct {
	source io.Reader

	mutex sync.Mutex
	freed *sync.Cond
	held  int
	// behind lasts from a pause until the calls that caused it have ended.
	behind bool
}

func newInput(source io.Reader) *input {
	paced := &input{source: source}
	paced.freed = sync.NewCond(&paced.mutex)
	return paced
}

// Read waits after it has read, since the SDK is already in its next read when a call begins.
func (i *input) Read(into []byte) (int, error) {
	count, err := i.source.Read(into)
	i.mutex.Lock()
	defer i.mutex.Unlock()
	for count > 0 && i.held > heldMax {
		i.behind = true
		i.freed.Wait()
	}
	return count, err
}

// hold counts a call's arguments until release is called.
func (i *input) hold(size int) (release func()) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.held += size
	return func() {
		if size > heldMax {
			// The collector would leave this call's copies until the heap had doubled.
			runtime.GC()
		}
		i.mutex.Lock()
		defer i.mutex.Unlock()
		i.held -= size
		i.behind = i.behind && i.held > largeBody
		i.freed.Broadcast()
	}
}

// isBehind reports whether messages have been kept waiting. One of them may cancel a call that is under way.
func (i *input) isBehind() bool {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return i.behind
}
