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
	// hasPaused never returns to false, since nothing tells when the last message that waited has been read.
	hasPaused bool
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
		i.hasPaused = true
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
		i.freed.Broadcast()
	}
}

// mayBeBehind reports whether messages have ever been kept waiting. One that still waits may cancel a call that is under way.
func (i *input) mayBeBehind() bool {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return i.hasPaused
}
