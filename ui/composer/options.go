//go:build !headless

package composer

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/display"
	"github.com/indoubt/indoubt/ui/look"
)

const timeLayout = "2006-01-02 15:04"

var visibilities = []look.Option[queue.Visibility]{
	{Value: "", Label: "Usual audience"}, {Value: queue.Public, Label: "Public"}, {Value: queue.Unlisted, Label: "Quiet public"},
	{Value: queue.Followers, Label: "Followers only"}, {Value: queue.Mentioned, Label: "Only those mentioned"},
}

// options is what most posts do without: who sees it, a warning, and its times. Each is offered where a destination has it.
type options struct {
	e                *editor
	box              *look.Box
	visibility       *look.Select[queue.Visibility]
	warning          *look.Entry
	sendAt, notAfter *timeField
	// These are made once, since one may have the keyboard while the rest is drawn again.
	addWarning, addTimes *look.Button
	warns, times         bool
}

func newOptions(e *editor) *options {
	content := &e.content
	o := &options{e: e, box: look.Column(10), warning: e.field("What readers see first", &content.Warning)}
	o.warns, o.times = content.Warning != "", !content.SendAt.IsZero() || !content.NotAfter.IsZero()
	o.sendAt, o.notAfter = e.newTimeField("Send at", "As soon as possible", &content.SendAt), e.newTimeField("Not after", "Asks you after four hours", &content.NotAfter)
	o.visibility = look.NewSelect(visibilities, content.Visibility, func(chosen queue.Visibility) {
		content.Visibility = chosen
		e.changed()
	})
	o.addWarning = look.NewButton("Content warning", look.Quiet, func() { o.reveal(&o.warns, o.warning) }).WithIcon(look.Alarm)
	o.addTimes = look.NewButton("Send later", look.Quiet, func() { o.reveal(&o.times, o.sendAt.entry) }).WithIcon(look.Clock)
	return o
}

func (o *options) reveal(shown *bool, entry *look.Entry) {
	*shown = true
	o.draw()
	o.e.box.Refresh()
	look.Focus(entry)
	o.e.sheet.reveal(o.box, 0, o.box.Size().Height)
}

func (o *options) draw() {
	offers := look.Flow(6)
	parts := []fyne.CanvasObject{look.Divider(), offers}
	if o.e.goesTo(service.Mastodon) || o.e.content.Visibility != "" {
		offers.Add(look.Column(0, o.visibility.Button).Wide(180))
	}
	if o.warns {
		parts = append(parts, look.Field("Content warning", o.warning))
	} else if o.e.goesTo(service.Mastodon, service.Nostr) {
		offers.Add(o.addWarning)
	}
	if o.times {
		parts = append(parts, look.Row(12, o.sendAt.box, o.notAfter.box).AtTop())
	} else {
		offers.Add(o.addTimes)
	}
	o.box.Set(parts...)
}

func (o *options) scheduled() bool { return o.e.content.SendAt.After(time.Now()) }

func (o *options) problem() string {
	for _, field := range []*timeField{o.sendAt, o.notAfter} {
		if field.err != nil {
			return field.err.Error()
		}
	}
	return ""
}

// timeField takes a time in a few forms, and says below itself what it understood.
type timeField struct {
	box   *look.Box
	entry *look.Entry
	err   error
}

func (e *editor) newTimeField(label, unset string, value *time.Time) *timeField {
	f, understood := &timeField{entry: look.NewEntry("18:00, tomorrow 9:00 or 2h", "")}, look.Line(unset, look.Small)
	tell := func() {
		understood.SetInk(look.Muted)
		switch left := time.Until(*value); {
		case f.err != nil:
			understood.SetInk(look.Danger)
			understood.Set("Not a time to come")
		case value.IsZero():
			understood.Set(unset)
		case left <= 0:
			understood.Set("That time has passed")
		default:
			// The second keeps 2h from reading as 119 min.
			understood.Set(value.Local().Format("Mon 2 Jan 2006, 15:04") + ", in " + display.Span(left+time.Second))
		}
	}
	if tell(); !value.IsZero() {
		f.entry.Text = value.Local().Format(timeLayout)
	}
	f.entry.OnChanged = func(text string) {
		*value, f.err = parseFuture(text, time.Now())
		tell()
		e.changed()
	}
	f.box = look.Field(label, f.entry, understood).Growing()
	return f
}

// parseFuture reads a time of day, a date with one, or a length of time from now. Nothing gives the zero time.
func parseFuture(typed string, now time.Time) (time.Time, error) {
	text := strings.TrimPrefix(strings.ToLower(strings.Join(strings.Fields(typed), " ")), "in ")
	if text == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 12); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, int(days)), nil
	}
	if length, err := time.ParseDuration(text); err == nil && length > 0 {
		return now.Add(length), nil
	}
	clock, tomorrow := strings.CutPrefix(text, "tomorrow ")
	if at, err := time.Parse("15:04", clock); err == nil {
		on := func(days int) time.Time {
			return time.Date(now.Year(), now.Month(), now.Day()+days, at.Hour(), at.Minute(), 0, 0, now.Location())
		}
		if tomorrow || !on(0).After(now) {
			return on(1), nil
		}
		return on(0), nil
	}
	at, err := time.ParseInLocation(timeLayout, text, now.Location())
	switch {
	case err != nil:
		return time.Time{}, fmt.Errorf("%q is not a time; write 18:00, tomorrow 9:00, 2h or %s", queue.Shorten(typed, 40), now.AddDate(0, 0, 2).Format(timeLayout))
	case !at.After(now):
		// A slip in the date must not publish at once.
		return time.Time{}, fmt.Errorf("%s has passed; give a later time, or none", text)
	}
	return at, nil
}
