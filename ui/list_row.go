//go:build !headless

package ui

import (
	"strings"
	"time"

	"fyne.io/fyne/v2"

	"github.com/indoubt/indoubt/ui/display"
	"github.com/indoubt/indoubt/ui/look"
	"github.com/indoubt/indoubt/ui/triage"
)

const (
	headerHeight = 38
	rowHeight    = 54
	// gutterWidth is the strip at the left in which a click selects a row, or opens a group.
	gutterWidth    = 40
	shortHash      = 8
	sampleCharsMax = 60
)

// rowLook is all that a row shows.
type rowLook struct {
	spot               triage.Spot
	mark               mark
	title, meta, aside string
	lease              lease
	open, gone         bool
	cursor, selected   bool
}

func (p *listPane) describe(n int) rowLook {
	row, now := p.shown[n], time.Now()
	cursor, hasCursor := p.model.Cursor()
	r := rowLook{spot: row.Spot(), selected: p.model.Selected(row), cursor: hasCursor && cursor.Spot() == row.Spot()}
	if row.Entry == nil {
		count := row.Group.Count()
		r.title, r.aside, r.open, r.gone = row.Group.Name, display.Number(count), row.Group.Open, count == 0
		if first, found := row.Group.First(now); found {
			r.meta, r.lease = summaryOf(first), leaseOf(first, now)
		}
		if count > 1 {
			r.meta = shorten(r.meta, sampleCharsMax) + ", and " + display.Number(count-1) + " more"
		}
		if row.Group.Alarming() {
			r.mark = mark{"", look.Alarm, look.Danger}
		}
		return r
	}
	intent := row.Entry.Intent
	meta := []string{intent.Destination, intent.BodySHA256[:min(shortHash, len(intent.BodySHA256))]}
	switch {
	case row.Entry.Gone:
		meta = append(meta, "now "+intent.Cause)
	case !strings.HasSuffix(row.Group.Name, intent.Cause):
		meta = append(meta, intent.Cause)
	case intent.Owner == p.c.status.User:
		meta = append(meta, "yours")
	}
	r.mark, r.title, r.meta, r.gone = markOf(intent), summaryOf(intent), strings.Join(meta, " · "), row.Entry.Gone
	r.aside, r.lease = display.When(intent.When(), now), leaseOf(intent, now)
	return r
}

func (r rowLook) build() fyne.CanvasObject {
	content := r.intent
	if r.spot.ID == 0 {
		content = r.header
	}
	title := look.Body
	if r.gone {
		title.Ink = look.Muted
	}
	edge := look.Column(0).Wide(3).Tall(rowHeight - 1)
	line := look.Row(0, edge, content(title).Growing()).Growing()
	if r.open {
		edge.Tall(headerHeight - 1)
	}
	if r.spot.ID == 0 {
		line.Filled(look.Hover)
	}
	if r.cursor || r.selected {
		line.Filled(look.AccentWash)
	}
	if r.cursor {
		edge.Filled(look.Accent)
	}
	return look.Column(0, line, look.Divider())
}

// header is one line above a group's rows. In their place, it has a second that tells of the most pressing of them.
func (r rowLook) header(title look.Style) *look.Box {
	line := look.Row(8)
	if r.selected {
		line.Add(look.NewIcon(look.Ticked, look.Accent))
	}
	if line.Add(look.Grow(look.Line(r.title, title.Heavy()))); r.mark.shape != "" {
		line.Add(r.mark.icon())
	}
	if line.Add(look.Line(r.aside, title.Heavy())); r.open {
		return beside(look.NewIcon(look.Down, look.Muted), line)
	}
	return beside(look.NewIcon(look.Right, look.Muted), line, r.secondLine())
}

func (r rowLook) intent(title look.Style) *look.Box {
	icon := r.mark.icon()
	if r.selected {
		icon = look.NewIcon(look.Ticked, look.Accent)
	}
	return beside(icon, look.Row(10, look.Grow(look.Line(r.title, title)), look.Line(r.aside, look.Small)), r.secondLine())
}

func (r rowLook) secondLine() *look.Box {
	line := look.Row(8, look.Grow(look.Line(r.meta, look.Small)))
	if r.lease.percent > 0 {
		line.Add(look.NewMeter(float32(r.lease.percent)/100, r.lease.ink))
	}
	return line.Add(look.Line(r.lease.text, look.Small.In(r.lease.ink)))
}

func beside(icon *look.Icon, lines ...fyne.CanvasObject) *look.Box {
	return look.Row(9, look.Beside(icon), look.Column(1, lines...).Growing()).AtTop().Padded(12, 0)
}
