package mimic

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

const matrixUser = "@writer:example.org"

// Message is an event in a room.
type Message struct {
	ID, Room, Type, Body string
	Device, Transaction  string

	content object
	at      time.Time
}

// Matrix is one user on a homeserver.
type Matrix struct {
	base
	window   time.Duration
	devices  map[string]string
	messages []Message
}

// NewMatrix remembers a device's transaction ids for the window, or for 24 hours if that is zero. Token is the device FIRST.
func NewMatrix(window time.Duration) *Matrix {
	m := &Matrix{window: cmp.Or(window, 24*time.Hour), devices: map[string]string{Token: "FIRST"}}
	route := func(pattern string, handler func(w http.ResponseWriter, r *http.Request, device string)) {
		m.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if device := m.devices[bearer(r)]; device != "" {
				handler(w, r, device)
				return
			}
			answer(w, http.StatusUnauthorized, object{"errcode": "M_UNKNOWN_TOKEN", "error": "Invalid access token passed."})
		})
	}
	route("GET /_matrix/client/v3/account/whoami", func(w http.ResponseWriter, _ *http.Request, device string) {
		answer(w, http.StatusOK, object{"user_id": matrixUser, "device_id": device})
	})
	route("PUT /_matrix/client/v3/rooms/{room}/send/{type}/{transaction}", m.send)
	route("GET /_matrix/client/v3/rooms/{room}/messages", m.history)
	return m
}

// Login accepts another token, for the same device or a new one.
func (m *Matrix) Login(token, device string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.devices[token] = device
}

// Messages lists every room's events, oldest first.
func (m *Matrix) Messages() []Message {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.messages)
}

func (m *Matrix) send(w http.ResponseWriter, r *http.Request, device string) {
	content := parameters(r)
	if content == nil {
		answer(w, http.StatusBadRequest, object{"errcode": "M_NOT_JSON", "error": "Content not JSON."})
		return
	}
	message := Message{
		ID: "$event" + strconv.Itoa(len(m.messages)+1), Room: r.PathValue("room"), Type: r.PathValue("type"), Body: selector.Scalar(content["body"]),
		Device: device, Transaction: r.PathValue("transaction"), content: content, at: m.now(),
	}
	n := slices.IndexFunc(m.messages, func(old Message) bool {
		return old.Device == device && old.Room == message.Room && old.Type == message.Type && old.Transaction == message.Transaction &&
			m.now().Sub(old.at) < m.window
	})
	if n < 0 {
		n, m.messages = len(m.messages), append(m.messages, message)
	}
	answer(w, http.StatusOK, object{"event_id": m.messages[n].ID})
}

// history runs backwards. A page may be empty while there is more, and the last one has no end.
func (m *Matrix) history(w http.ResponseWriter, r *http.Request, device string) {
	from := pageSize(r, "from", len(m.messages), len(m.messages))
	end := max(0, from-pageSize(r, "limit", 10, 100))
	chunk := []object{}
	for _, message := range slices.Backward(m.messages[end:from]) {
		unsigned := object{}
		if message.Device == device {
			unsigned["transaction_id"] = message.Transaction
		}
		if message.Room == r.PathValue("room") {
			chunk = append(chunk, object{
				"event_id": message.ID, "type": message.Type, "sender": matrixUser, "content": message.content,
				"origin_server_ts": message.at.UnixMilli(), "unsigned": unsigned,
			})
		}
	}
	page := object{"chunk": chunk, "start": strconv.Itoa(from)}
	if end > 0 {
		page["end"] = strconv.Itoa(end)
	}
	answer(w, http.StatusOK, page)
}
