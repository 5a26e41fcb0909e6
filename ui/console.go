//go:build !headless

// Package ui is the console: the window in which a person settles doubtful writes.
package ui

import (
	"context"

	"fyne.io/fyne/v2"

	"github.com/indoubt/indoubt/reconciler/service"
)

// Options is what the window needs from the program around it.
type Options struct {
	Home     string
	Connect  func(context.Context) (service.Operations, error)
	Hosting  func() bool
	Banner   func() string
	OpenDemo func() error
}

// Run shows the window until it is closed or ctx ends.
func Run(ctx context.Context, app fyne.App, _ Options) (goOnInBackground bool) {
	defer context.AfterFunc(ctx, func() { fyne.Do(app.Quit) })()
	app.NewWindow("indoubt").ShowAndRun()
	return false
}
