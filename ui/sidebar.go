//go:build !headless

package ui

import (
	"fyne.io/fyne/v2"

	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/display"
	"github.com/indoubt/indoubt/ui/look"
)

const barHeight = 52

// sidebar lists the views and the destinations.
type sidebar struct {
	c     *console
	box   *look.Box
	rows  *look.Rows[place]
	items []place
	more  *look.Button
}

// place is one line of the sidebar: a view, the posts, a destination, or the heading between them.
type place struct {
	mark
	view           service.View
	destination    string
	note, count    string
	current, due   bool
	heading, posts bool
}

func newSidebar(c *console) *sidebar {
	s := &sidebar{c: c}
	s.rows = look.NewRows(func(n int) place { return s.items[n] }, place.build)
	s.rows.OnPress = func(n int, _ float32, _ fyne.KeyModifier) {
		switch item := s.items[n]; {
		case item.heading:
			c.editDestination(nil)
		case item.posts:
			c.compose(true)
		case item.destination != "":
			c.list.showDestination(item.destination)
		default:
			c.list.showView(item.view)
		}
	}
	s.more = look.NewButton("", look.Quiet, s.showMenu).WithIcon(look.More)
	compose := look.NewButton("New write", look.Plain, c.newWrite).WithIcon(look.Plus)
	s.box = look.Column(0, look.Row(4, look.Grow(compose), s.more).Padded(10, 0).Tall(barHeight), s.rows).Filled(look.Panel)
	return s
}

func (s *sidebar) showMenu() {
	c := s.c
	scheme := func(label, value string) look.MenuItem {
		return look.MenuItem{Label: label, Ticked: c.settings.Scheme == value, Action: func() { c.setScheme(value) }}
	}
	look.ShowMenu(s.more,
		look.MenuItem{Label: "Import…", Key: "Ctrl+I", Action: func() { c.importFile("") }},
		look.MenuItem{Label: "Export this list…", Key: "Ctrl+E", Action: c.export},
		look.MenuItem{Label: "Bulk actions…", Key: "B", Action: c.showBulks},
		look.MenuItem{Label: "Add a destination…", Key: "+", Action: func() { c.editDestination(nil) }},
		look.MenuItem{}, scheme("As the desktop", ""), scheme("Light", "light"), scheme("Dark", "dark"), look.MenuItem{},
		look.MenuItem{Label: "Keys", Key: "?", Action: c.showKeys},
		look.MenuItem{Label: "Close the window", Key: "Ctrl+Q", Action: c.quit})
}

func badge(count int) string {
	if count == 0 {
		return ""
	}
	return display.Badge(count)
}

func (s *sidebar) redraw() {
	filter, listing := s.c.list.filter, !s.c.composing
	s.items = s.items[:0]
	for _, pile := range piles {
		count := s.c.count(pile.view)
		s.items = append(s.items, place{
			mark: pile.mark, view: pile.view, count: badge(count), current: listing && filter.View == pile.view, due: pile.view == service.NeedsYou && count > 0,
		})
	}
	posts, due := s.c.posts.Badge()
	s.items = append(s.items, place{mark: mark{"Posts", look.Sheet, look.Muted}, posts: true, count: badge(posts), current: !listing, due: due}, place{heading: true})
	for _, destination := range s.c.status.Destinations {
		item := place{mark: healthMarks[destination.Health], destination: destination.Name, count: badge(destination.Unsettled)}
		if destination.Health != service.Healthy {
			item.note = item.label
		}
		item.label, item.current = destination.Name, listing && filter.Destination == destination.Name
		s.items = append(s.items, item)
	}
	s.rows.Reset(len(s.items), func(n int) float32 {
		if s.items[n].heading || s.items[n].note != "" {
			return 46
		}
		return 32
	})
	s.rows.Scroll(s.rows.Offset())
}

func (p place) build() fyne.CanvasObject {
	if p.heading {
		return look.Column(0, look.Grow(), look.Row(0, look.Grow(look.Heading("Destinations")), look.NewIcon(look.Plus, look.Muted).Sized(14))).Padded(18, 6)
	}
	name := look.Body
	name.Bold = p.current || p.due
	words := look.Grow(look.Line(p.label, name))
	if p.note != "" {
		words.Add(look.Line(p.note, look.Small.In(p.ink)))
	}
	count := look.Small
	if p.due {
		count = count.In(look.Warn).Heavy()
	}
	line := look.Row(8, p.icon(), words, look.Line(p.count, count)).Padded(10, 0).Rounded().Growing()
	if p.current {
		line.Filled(look.AccentWash)
	}
	return look.Column(0, line).Padded(8, 1)
}
