package servers

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/publisher/nostr"
)

// Relay is the relay of the npm packages @nostr-relay, on SQLite.
type Relay struct {
	// URL begins with ws://.
	URL string
	// Secret is a fresh private key in hex. The relay admits any.
	Secret string

	lookups atomic.Int64
}

// StartRelay keeps the relay's caches as they come.
func StartRelay(t testing.TB) *Relay {
	t.Helper()
	port := freePorts(t, 1)[0]
	launch(t, node(t, "relay", port), listens(port))
	return &Relay{URL: "ws://127.0.0.1:" + port, Secret: queue.HashBody([]byte(rand.Text()))}
}

// Events lists what the relay holds, oldest first.
func (r *Relay) Events(t testing.TB) []nostr.Event {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, r.URL, nil) //nolint:bodyclose // Dial owns the body.
	must(t, err)
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(-1)
	// The relay caches each filter's result, so no two are the same.
	must(t, socket.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `["REQ","all",{"since":%d,"limit":1000}]`, r.lookups.Add(1))))
	var events []nostr.Event
	for {
		_, text, err := socket.Read(ctx)
		must(t, err)
		var frame []json.RawMessage
		must(t, json.Unmarshal(text, &frame))
		switch string(frame[0]) {
		case `"EVENT"`:
			events = append(events, nostr.Event{})
			must(t, json.Unmarshal(frame[2], &events[len(events)-1]))
		case `"EOSE"`:
			slices.SortStableFunc(events, func(a, b nostr.Event) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
			return events
		default:
			t.Fatalf("the relay said %s", text)
		}
	}
}
