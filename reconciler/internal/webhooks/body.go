package webhooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/indoubt/indoubt/reconciler/internal/budget"
)

const (
	bodyMax = 1 << 20
	// placesMax is how many bodies over budget.Small may be in memory. The number of connections bounds the smaller ones.
	placesMax = 64
	// placeTimeout is as long as the most patient senders wait for an answer.
	placeTimeout = 30 * time.Second
)

var (
	errTooLarge   = fmt.Errorf("a delivery may have %d MiB", bodyMax>>20)
	errUnfinished = errors.New("the body was cut short, or came too slowly")
	errBusy       = errors.New("too many large deliveries are under way")
)

// readBody goes by the bytes that have come, and not those that were announced, so an idle sender takes no one's place.
// A body that waits stays in its connection and not in a file, since anyone may send one.
// Unless it fails, the caller must call leave.
func (r *Receiver) readBody(w http.ResponseWriter, request *http.Request) (body []byte, leave func(), err error) {
	start, err := io.ReadAll(io.LimitReader(request.Body, budget.Small+1))
	if err != nil {
		return nil, nil, errUnfinished
	}
	if len(start) <= budget.Small {
		return start, func() {}, nil
	}
	if err := r.takePlace(w); err != nil {
		return nil, nil, err
	}
	leave = func() { <-r.places }
	body, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), request.Body), bodyMax+1))
	switch {
	case len(body) > bodyMax:
		leave()
		return nil, nil, errTooLarge
	case err != nil:
		leave()
		return nil, nil, errUnfinished
	}
	return body, leave, nil
}

// takePlace gives a sender that had to wait its time for the body anew.
func (r *Receiver) takePlace(w http.ResponseWriter) error {
	select {
	case r.places <- struct{}{}:
		return nil
	default:
	}
	ctx, cancel := context.WithTimeout(r.Tasks.Context(), placeTimeout)
	defer cancel()
	select {
	case r.places <- struct{}{}:
		// If this fails the first deadline stands, and the sender gets a 408.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout))
		return nil
	case <-ctx.Done():
		return errBusy
	}
}
