// Package gateway lets an unchanged SDK write through indoubt: it needs only a new base URL, and a gateway token as its API key.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

const (
	headerBytesMax = 64 << 10
	headerTimeout  = 10 * time.Second
	// transferTimeout bounds the reading of a body and the writing of an answer, which both stay on this machine.
	transferTimeout = 30 * time.Second
	// idleTimeout outlasts the SDKs' own, so that they are not caught writing to a connection that is closing.
	idleTimeout = 5 * time.Minute
	// farewellTimeout is how long callers get to hear their answers once the service has stopped.
	farewellTimeout = 5 * time.Second
)

// Listen opens a loopback address, given as HOST:PORT, :PORT or PORT.
func Listen(address string) (net.Listener, error) {
	if !strings.Contains(address, ":") && strings.Trim(address, "0123456789") == "" {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || port == "" || host != "" && !isLoopback(host) {
		return nil, queue.Refuse(queue.Invalid, "the gateway listens on loopback only, and %q is no such address; give one such as 127.0.0.1:8787", address)
	}
	if _, err := netip.ParseAddr(host); err != nil {
		// A name is not looked up, since the answer could be anything.
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("open the gateway: %w; choose another port", err)
	}
	return listener, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// Serve answers on the listener until the service stops, and closes it.
func Serve(listener net.Listener, proxy service.Proxy) error {
	server := &http.Server{
		Handler: handler{proxy}, MaxHeaderBytes: headerBytesMax, DisableGeneralOptionsHandler: true,
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(fmt.Errorf("the gateway stopped: %w", err), server.Close())
	case <-proxy.Stopping():
	}
	farewell, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		<-proxy.Stopped()
		time.AfterFunc(farewellTimeout, cancel)
	}()
	if server.Shutdown(farewell) != nil {
		return server.Close()
	}
	return nil
}
