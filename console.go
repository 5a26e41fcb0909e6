//go:build !headless

package main

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"
	"github.com/pelletier/go-toml/v2"

	"github.com/indoubt/indoubt/assets"
	"github.com/indoubt/indoubt/ui"
	"github.com/indoubt/indoubt/ui/desktop"
)

// Fyne reads this file only from beside the executable, where go install does not put it.
//
//go:embed FyneApp.toml
var appFile []byte

// displayProblem says why no window can open, or nothing if one can. It must run on the main goroutine.
func displayProblem() error { return desktop.DisplayProblem() }

// runConsole shows the window until it is closed or ctx ends. It must run on the main goroutine.
func runConsole(ctx context.Context, options consoleOptions) (goOnInBackground bool, err error) {
	if err := displayProblem(); err != nil {
		return false, err
	}
	var file struct {
		Details    struct{ ID, Name, Version string }
		Migrations map[string]bool
	}
	if err := toml.Unmarshal(appFile, &file); err != nil {
		return false, fmt.Errorf("read the embedded FyneApp.toml: %w", err)
	}
	about := fyne.AppMetadata{
		Name: file.Details.Name, Version: cmp.Or(options.Version, file.Details.Version),
		Icon: fyne.NewStaticResource("icon.png", assets.Icon), Migrations: file.Migrations,
	}
	desktop.IndexFonts(options.Home)
	// Given its id before it starts, Fyne would write a preferences file outside the home.
	app.SetMetadata(about)
	application := app.NewWithID("")
	about.ID = file.Details.ID
	app.SetMetadata(about)
	return ui.Run(ctx, application, ui.Options{
		Home: options.Home, Connect: options.Connect, Hosting: options.Hosting, Banner: options.Banner, OpenDemo: options.OpenDemo,
	}), nil
}
