// Package host runs a home's service in this process, or finds or starts it in another.
package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/indoubt/indoubt/reconciler/api"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/storage"
)

const (
	// handoverMax is how long a service that is finishing its attempts is given to let go of the store.
	handoverMax = 2 * time.Minute
	// farewellMax is how long the callers of a stopped service get to read their answers.
	farewellMax = 2 * time.Second
)

// ErrRunning means that another process is this home's service.
var ErrRunning = errors.New("a service is running for this home already; `indoubt stop` stops it")

// Options is the service's, and how it is hosted.
type Options = service.Options

// Host is a service with its socket.
type Host struct {
	service  *service.Service
	server   *http.Server
	listener net.Listener
	closeLog func()
	done     chan struct{}
	err      error

	mutex     sync.Mutex
	clients   int
	idleSince time.Time
}

// Start takes over a home and listens on its socket. It gives ErrRunning if another service answers there.
func Start(options Options) (*Host, error) {
	var err error
	if options.Home, err = filepath.Abs(options.Home); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Home, 0o700); err != nil {
		return nil, fmt.Errorf("create the home: %w", err)
	}
	h := &Host{done: make(chan struct{}), idleSince: time.Now(), closeLog: func() {}}
	if options.Log == nil {
		options.Log, h.closeLog = openLog(options.Home)
	}
	if h.service, err = takeOver(options); err != nil {
		h.closeLog()
		return nil, err
	}
	if h.listener, err = api.Listen(options.Home); err != nil {
		defer h.closeLog()
		return nil, errors.Join(fmt.Errorf("open the socket: %w", err), h.service.Close())
	}
	h.server = &http.Server{
		Handler: api.Handler(h.service), ConnState: h.countClient, ReadHeaderTimeout: time.Minute,
		ErrorLog: slog.NewLogLogger(options.Log.Handler(), slog.LevelError),
	}
	options.Log.Info("started", "version", options.Version, "pid", os.Getpid())
	go func() { _ = h.server.Serve(h.listener) }()
	go h.closeWhenStopped(options.Log)
	return h, nil
}

// takeOver waits for a service that has closed its socket and still holds the store.
func takeOver(options Options) (*service.Service, error) {
	client := api.NewClient(options.Home)
	defer client.Close()
	for deadline := time.Now().Add(handoverMax); ; {
		opened, err := service.Open(options)
		if !errors.Is(err, storage.ErrLocked) {
			return opened, err
		}
		if _, statusErr := quickStatus(context.Background(), client); statusErr == nil {
			return nil, ErrRunning
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("%w, and does not answer on its socket; end that process", err)
		}
	}
}

// Operations calls the service without the socket.
func (h *Host) Operations() service.Operations { return h.service }

// Service is for what runs only in the service's own process, such as the gateway.
func (h *Host) Service() *service.Service { return h.service }

// Done is closed once the service has stopped and let go of its store.
func (h *Host) Done() <-chan struct{} { return h.done }

// Close stops the service and waits for the attempts that are in flight.
func (h *Host) Close() error {
	_ = h.service.Stop(context.Background())
	<-h.done
	return h.err
}

func (h *Host) closeWhenStopped(log *slog.Logger) {
	defer close(h.done)
	defer h.closeLog()
	<-h.service.Stopping()
	// New callers start the next service, while those that wait for an outcome still get it from this one.
	_ = h.listener.Close()
	<-h.service.Stopped()
	h.err = h.service.Close()
	log.Info("stopped")
	ctx, cancel := context.WithTimeout(context.Background(), farewellMax)
	defer cancel()
	_ = h.server.Shutdown(ctx)
	_ = h.server.Close()
}

func (h *Host) countClient(_ net.Conn, state http.ConnState) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch state {
	case http.StateNew:
		h.clients++
	case http.StateClosed, http.StateHijacked:
		h.clients--
		h.idleSince = time.Now()
	default:
	}
}

// LeaveWhenIdle stops the service once it has had no client and nothing scheduled for that long.
func (h *Host) LeaveWhenIdle(idle time.Duration) {
	for wait := idle; ; {
		select {
		case <-h.service.Stopping():
			return
		case <-time.After(wait):
		}
		h.mutex.Lock()
		if h.clients > 0 || h.service.Busy() {
			h.idleSince = time.Now()
		}
		wait = idle - time.Since(h.idleSince)
		h.mutex.Unlock()
		if wait <= 0 {
			_ = h.service.Stop(context.Background())
		}
	}
}
