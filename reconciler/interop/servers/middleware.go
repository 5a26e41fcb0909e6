package servers

import (
	"encoding/json"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/gofiber/fiber/v3"
	"github.com/gofiber/fiber/v3/middleware/idempotency"
)

// Note is what a handler behind an idempotency middleware made of one run.
type Note struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Fiber is Fiber's idempotency middleware in front of POST /notes. Its header is X-Idempotency-Key, with 36 characters.
//
//nolint:misspell // It is the framework's name.
type Fiber struct {
	URL string

	mutex sync.Mutex
	notes []Note
}

// StartFiber runs in this process, and remembers a key for the lifetime, which it counts in whole seconds.
func StartFiber(t testing.TB, lifetime time.Duration) *Fiber {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := &Fiber{URL: "http://" + listener.Addr().String()}
	app := fiber.New()
	app.Use(idempotency.New(idempotency.Config{Lifetime: lifetime}))
	app.Post("/notes", func(c fiber.Ctx) error {
		var note Note
		if err := json.Unmarshal(c.Body(), &note); err != nil {
			return fiber.ErrBadRequest
		}
		server.mutex.Lock()
		defer server.mutex.Unlock()
		note.ID = "n" + strconv.Itoa(len(server.notes)+1)
		server.notes = append(server.notes, note)
		return c.Status(http.StatusCreated).JSON(note)
	})
	go func() { _ = app.Listener(listener, fiber.ListenConfig{DisableStartupMessage: true}) }()
	t.Cleanup(func() {
		_ = app.ShutdownWithTimeout(time.Second)
		_ = listener.Close()
	})
	return server
}

// Notes has one note for each time that the handler ran.
func (f *Fiber) Notes(testing.TB) []Note {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.notes)
}

// Express is express-idempotency in front of POST /notes.
type Express struct{ URL string }

// StartExpress keeps keys in memory, for good.
func StartExpress(t testing.TB) *Express {
	t.Helper()
	port := freePorts(t, 1)[0]
	launch(t, node(t, "express", port), listens(port))
	return &Express{URL: "http://127.0.0.1:" + port}
}

// Notes has one note for each time that the handler ran.
func (e *Express) Notes(t testing.TB) []Note {
	t.Helper()
	notes, err := call[[]Note](http.MethodGet, e.URL+"/notes", "", "")
	must(t, err)
	return notes
}

// StripeMock is stripe-stateful-mock. It has no events.
type StripeMock struct{ URL, Secret string }

// StartStripeMock keeps everything in memory.
func StartStripeMock(t testing.TB) *StripeMock {
	t.Helper()
	port := freePorts(t, 1)[0]
	launch(t, node(t, "stripe", port), listens(port))
	return &StripeMock{URL: "http://127.0.0.1:" + port, Secret: "sk_test_interop"}
}

// Descriptions gives that of each object in a list such as "charges".
func (s *StripeMock) Descriptions(t testing.TB, list string) []string {
	t.Helper()
	page, err := call[struct {
		Data []struct{ Description string }
	}](http.MethodGet, s.URL+"/v1/"+list+"?limit=100", "Bearer "+s.Secret, "")
	must(t, err)
	var descriptions []string
	for _, object := range page.Data {
		descriptions = append(descriptions, object.Description)
	}
	return descriptions
}
