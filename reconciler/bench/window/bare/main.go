// Command bare is the reference for the console: a Fyne window of the same size with a list of 100 rows.
package main

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"
	"fyne.io/fyne/v2/widget"

	"github.com/indoubt/indoubt/reconciler/bench/window"
)

func main() {
	app.SetMetadata(fyne.AppMetadata{Name: "bare", Migrations: map[string]bool{"fyneDo": true}})
	application := app.NewWithID("")
	shown := application.NewWindow("bare")
	shown.SetContent(widget.NewList(
		func() int { return 100 },
		func() fyne.CanvasObject { return widget.NewLabel("") },
		func(row widget.ListItemID, label fyne.CanvasObject) {
			label.(*widget.Label).SetText(fmt.Sprint("Refund of order ", 5_000_000+row))
		}))
	shown.Resize(fyne.NewSize(1240, 760))
	window.Follow(application, func() bool { return true }, nil)
	shown.ShowAndRun()
}
