//go:build !headless

package ui

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/look"
)

// welcome stands in for the panes until there is a destination or a write.
func (c *console) welcome() fyne.CanvasObject {
	way := func(icon look.Shape, title, text string, button *look.Button) *look.Box {
		words := look.Grow(look.Line(title, look.Body.Heavy()), look.Paragraph(text, look.Small))
		return look.Row(14, look.NewIcon(icon, look.Accent).Sized(22), words, look.Column(0, button).Wide(110)).Padded(16, 14).Edged(look.Rule).Rounded()
	}
	heading := look.Title
	heading.Size = 24
	page := look.Column(10, look.Line("A request went out. No answer came back.", heading),
		look.Paragraph("indoubt records each write before it leaves, settles the doubtful ones where that can be proved, "+
			"and puts the rest before you with the evidence.", look.Body.In(look.Muted)), look.Column(0).Tall(6))
	if c.options.OpenDemo != nil {
		page.Add(way(look.Play, "Try the demo", "Real writes to a publisher on this machine that really loses answers. It opens in a window of its own.",
			look.NewButton("Start", look.Primary, c.openDemo)))
	}
	page.Add(
		way(look.Plus, "Add a destination", "Say where your writes go, and what the publisher promises about keys.",
			look.NewButton("Add…", look.Plain, func() { c.editDestination(nil) })),
		way(look.Inbound, "Import a file", "Writes that another program left in doubt: CSV, JSON, HAR or a curl command.",
			look.NewButton("Import…", look.Plain, func() { c.importFile("") })))
	return look.Column(0, look.Grow(), look.Row(0, look.Grow(), page.Wide(560), look.Grow()), look.Grow(), look.Column(0).Tall(40))
}

func (c *console) openDemo() {
	c.footer.tell(look.Muted, "Starting the demo…")
	go func() {
		if err := c.options.OpenDemo(); err != nil {
			c.post(func() { c.complain("The demo did not start", err) })
		}
	}()
}

// needDestination reports whether there is no destination yet, and if so offers to add one.
func (c *console) needDestination(why string) bool {
	if len(c.status.Destinations) > 0 {
		return false
	}
	dialog := look.NewDialog("Add a destination first", 480)
	dialog.SetBody(look.Paragraph(why, look.Body))
	dialog.SetButtons(dialog.Dismiss("Back"), look.NewButton("Add a destination…", look.Primary, func() { dialog.Close(); c.editDestination(nil) }))
	dialog.Open(nil)
	return true
}

func (c *console) newWrite() {
	if !c.needDestination("A write goes to a destination: a publisher, an account there, and what it promises.") {
		c.newRequest()
	}
}

// newRequest sends one request as it is typed. Its key is struck when the dialog opens, so pressing Send twice makes one write.
func (c *console) newRequest() {
	dialog, options := look.NewDialog("New request", 620), c.destinationOptions("")
	destination := look.NewSelect(options, options[0].Value, nil)
	destination.Choose(c.list.filter.Destination)
	if destination.Value == "" {
		destination.Choose(options[0].Value)
	}
	const keyChars = 12
	path, key := look.NewEntry("/orders", ""), look.NewEntry("Names the act, such as refund-1182", "console-"+strings.ToLower(rand.Text()[:keyChars]))
	method, body := look.NewEntry("The profile's; POST for most", ""), look.NewEditor(`{"order": 1182}`, 7)
	body.TextStyle.Monospace = true
	send := func() {
		write := service.Write{Destination: destination.Value, Key: key.Text, Method: strings.TrimSpace(method.Text), Path: strings.TrimSpace(path.Text), Body: []byte(body.Text)}
		ask(c, func(ctx context.Context, ops service.Operations) (service.Intent, error) {
			return ops.Submit(ctx, write)
		}, func(intent service.Intent, err error) {
			if err != nil {
				dialog.Tell(look.Danger, explain(err))
				return
			}
			dialog.Close()
			c.list.setFilter(service.Filter{})
			c.footer.tell(look.Good, fmt.Sprintf("Recorded as intent %d", intent.ID))
		})
	}
	dialog.SetBody(append(pairs(look.Field("Destination", destination.Button), look.Field("Key", key), look.Field("Path", path), look.Field("Method", method)),
		look.Field("Body", body))...)
	dialog.SetButtons(dialog.Dismiss("Back"), look.NewButton("Send", look.Primary, send))
	dialog.Open(path)
}
