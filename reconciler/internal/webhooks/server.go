package webhooks

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/internal/signature"
)

const (
	headerBytesMax = 16 << 10
	connectionsMax = 1024
	// headerTimeout and readTimeout both count from a request's start, so a sender gains nothing by trickling.
	headerTimeout = 5 * time.Second
	readTimeout   = 10 * time.Second
	// applyTimeout is longer than any sender waits.
	applyTimeout = 30 * time.Second
	farewellMax  = 2 * time.Second
)

// ParseAddress reads IP:PORT. Without an IP it means loopback, so that nothing is opened to the network unasked.
func ParseAddress(text string) (netip.AddrPort, error) {
	whole := text
	if !strings.Contains(text, ":") {
		whole = ":" + text
	}
	host, digits, _ := net.SplitHostPort(whole)
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	ip, ipErr := netip.ParseAddr(host)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	if ipErr != nil || portErr != nil || ip.Zone() != "" {
		return netip.AddrPort{}, queue.Refuse(queue.Invalid,
			"%q is no address for --webhooks; give one such as 127.0.0.1:8788, or 0.0.0.0:8788 for every interface", queue.Shorten(text, 80))
	}
	return netip.AddrPortFrom(ip, uint16(port)), nil
}

// Address is where deliveries are taken, and empty if they are not.
func (r *Receiver) Address() string {
	address := r.address.Load()
	if address == nil {
		return ""
	}
	return *address
}

// Announce sets Address.
func (r *Receiver) Announce(address string) { r.address.Store(&address) }

// Serve answers on the listener in the background until the service stops, and closes it.
func (r *Receiver) Serve(listener net.Listener) {
	r.Announce(listener.Addr().String())
	started := r.Tasks.Go(func(ctx context.Context) { ServeUntil(ctx, listener, r, r.Log) })
	if !started {
		_ = listener.Close()
	}
}

// ServeUntil answers within the limits of a port that is open to anyone. It returns once ctx has ended, and closes the listener.
func ServeUntil(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) {
	server := &http.Server{
		Handler:                      handler,
		MaxHeaderBytes:               headerBytesMax,
		ReadHeaderTimeout:            headerTimeout,
		ReadTimeout:                  readTimeout,
		WriteTimeout:                 readTimeout + placeTimeout + readTimeout + applyTimeout,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     slog.NewLogLogger(log.Handler(), slog.LevelError),
	}
	go func() { _ = server.Serve(netutil.LimitListener(listener, connectionsMax)) }()
	<-ctx.Done()
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellMax)
	defer cancel()
	_ = server.Shutdown(farewell)
	_ = server.Close()
	_ = listener.Close()
}

// ServeHTTP takes a delivery at POST /DEST.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if request.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, "deliveries come by POST")
		return
	}
	name := strings.TrimSuffix(strings.TrimPrefix(request.URL.Path, "/"), "/")
	reply, err := r.take(name, w, request)
	if err == nil {
		_, _ = io.WriteString(w, reply)
		return
	}
	status := statusOf(err)
	shownName := queue.Shorten(name, 80)
	if status == http.StatusServiceUnavailable {
		r.faults.Do(func() { r.Log.Error("take a webhook delivery", "name", shownName, "error", err) })
		// The cause names files and variables, and the sender may be anyone.
		refuse(w, status, "the delivery could not be recorded; send it again")
		return
	}
	r.refusals.Do(func() { r.Log.Warn("webhook delivery refused", "name", shownName, "error", err) })
	refuse(w, status, err.Error())
}

// refuse ends the connection, so that the rest of a body is not waited for.
func refuse(w http.ResponseWriter, status int, cause string) {
	w.Header().Set("Connection", "close")
	http.Error(w, cause, status)
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errNoWebhook):
		return http.StatusNotFound
	case errors.Is(err, signature.ErrWrong), errors.Is(err, signature.ErrStale):
		return http.StatusUnauthorized
	case errors.Is(err, errTooLarge), errors.Is(err, errTooManyRecords):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, errUnfinished):
		return http.StatusRequestTimeout
	}
	return http.StatusServiceUnavailable
}

func (r *Receiver) take(name string, w http.ResponseWriter, request *http.Request) (reply string, err error) {
	if request.ContentLength > bodyMax {
		return "", errTooLarge
	}
	found, err := r.find(name)
	if err != nil {
		return "", err
	}
	body, leave, err := r.readBody(w, request)
	if err != nil {
		return "", err
	}
	defer leave()
	// A sender that has stopped waiting has still told us something.
	ctx, cancel := context.WithTimeout(r.Tasks.Context(), applyTimeout)
	defer cancel()
	return r.receive(ctx, found, signature.Delivery{Header: request.Header, Query: request.URL.RawQuery, Body: body})
}
