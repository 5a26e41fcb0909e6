package sandbox

import (
	"net/http"
	"slices"
)

// Fault is what becomes of one write. Calling run performs the write, or recalls it, and gives the answer that
// a healthy publisher would send. A fault that never calls it leaves no record. Nil is OK.
type Fault func(w http.ResponseWriter, r *http.Request, run func() Answer)

// Answer is the healthy answer to a write.
type Answer struct {
	Status int
	// ID is the record's; it is empty when the key was reused with another body.
	ID       string
	Replayed bool
}

// Send writes the answer to the client.
func (a Answer) Send(w http.ResponseWriter) {
	if a.ID == "" {
		sendError(w, a.Status, "the key was used with another body")
		return
	}
	if a.Replayed {
		w.Header().Set("Idempotent-Replayed", "true")
	}
	sendJSON(w, a.Status, append(appendString([]byte(`{"id":`), a.ID), '}'))
}

// OK runs the write and answers.
func OK(w http.ResponseWriter, _ *http.Request, run func() Answer) { run().Send(w) }

// LoseAnswer runs the write and drops the connection.
func LoseAnswer(_ http.ResponseWriter, _ *http.Request, run func() Answer) {
	run()
	panic(http.ErrAbortHandler)
}

// LoseRequest drops the connection without running the write.
func LoseRequest(http.ResponseWriter, *http.Request, func() Answer) { panic(http.ErrAbortHandler) }

// Hang runs the write and stays silent until the client gives up.
func Hang(w http.ResponseWriter, r *http.Request, run func() Answer) {
	run()
	Stall(w, r, run)
}

// Stall stays silent until the client gives up, and never runs the write.
func Stall(_ http.ResponseWriter, r *http.Request, _ func() Answer) {
	<-r.Context().Done()
	panic(http.ErrAbortHandler)
}

// Status answers with a status and does not run the write.
func Status(status int) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ func() Answer) {
		sendError(w, status, http.StatusText(status))
	}
}

// RunThenStatus runs the write and then answers with a status, as a failing proxy in front of a publisher does.
func RunThenStatus(status int) Fault {
	return func(w http.ResponseWriter, _ *http.Request, run func() Answer) {
		run()
		sendError(w, status, http.StatusText(status))
	}
}

// Handle leaves the answer to a handler and does not run the write.
func Handle(handler http.HandlerFunc) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ func() Answer) { handler(w, r) }
}

// After holds a write until release is closed, and then lets a fault have it, even if the client has left.
func After(release <-chan struct{}, fault Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, run func() Answer) {
		<-release
		fault(w, r, run)
	}
}

// Fail queues faults, one for each coming write.
func (p *Publisher) Fail(faults ...Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = slices.Concat(p.faults, faults)
}

// FailWhen decides for the writes that find no queued fault. It is called concurrently, and may call the publisher. Nil ends it.
func (p *Publisher) FailWhen(decide func(Request) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.decide = decide
}
