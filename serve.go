package main

import (
	"context"
	"errors"
	"time"

	"github.com/indoubt/indoubt/reconciler/host"
	"github.com/indoubt/indoubt/ui/cli"
)

// backgroundIdle is how long a service that a command started stays with no client and nothing scheduled.
const backgroundIdle = 10 * time.Minute

func serve(ctx context.Context, serving cli.Serving) error {
	hosted, err := host.Start(host.Options{Home: serving.Home, Version: version(), Gateway: serving.Gateway})
	if serving.Background && errors.Is(err, host.ErrRunning) {
		return nil
	}
	if err != nil {
		return err
	}
	serving.Notice("serving " + serving.Home)
	if serving.Background && serving.Gateway == "" {
		go hosted.LeaveWhenIdle(backgroundIdle)
	}
	select {
	case <-ctx.Done():
	case <-hosted.Done():
	}
	return hosted.Close()
}
