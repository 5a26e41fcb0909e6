//go:build !headless

package ui

import (
	"time"

	"fyne.io/fyne/v2"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/look"
	"github.com/indoubt/indoubt/ui/triage"
)

const (
	// pointerPatience is how long a pointer that lies still over the list goes on holding its rows in place.
	pointerPatience = 6 * time.Second
	// reactionTime is how long after a row has moved a click may still be meant for what was there before.
	reactionTime = 600 * time.Millisecond
	// searchDelay lets a word be typed before the store is searched for it.
	searchDelay = 150 * time.Millisecond
)

// listPane is the middle pane: search, a line of notice, and the rows.
type listPane struct {
	c      *console
	filter service.Filter
	feed   *feed
	model  *triage.List
	// shown is the rows as they are on screen.
	shown []triage.Row
	// former is the rows as they were until shiftedAt, when a live change moved them.
	former    []triage.Row
	shiftedAt time.Time
	// pointedAt is when the pointer last moved over the rows, and zero once it has left or a key has been pressed.
	pointedAt time.Time
	// onDestination means that the detail shows the filter's destination, and the cursor is nowhere.
	onDestination bool
	// allMatching means that the selection goes beyond the rows that are loaded.
	allMatching bool
	// leaving means that the cursor moves on as soon as a bulk action has emptied its row.
	leaving bool
	ahead   typeahead
	// keysWait means that ahead keeps keys for the list's first rows.
	keysWait bool
	// limit is the most writes that a list reads.
	limit int

	box, body   *look.Box
	search      *look.Entry
	groupBy     *look.Select[triage.Grouping]
	notice      *noticeLine
	rows        *look.Rows[rowLook]
	vacancy     vacancy
	headings    *headings
	arrangement *look.Tile
}

func newListPane(c *console) *listPane {
	p := &listPane{c: c, filter: service.Filter{View: service.NeedsYou}, body: look.Grow(), limit: listedMax}
	p.rows = look.NewRows(p.describe, rowLook.build)
	p.headings = newHeadings(p)
	p.rows.OnPress, p.rows.OnNearEnd = p.press, func() { p.feed.more() }
	p.rows.OnPointer = func(over bool) {
		if p.pointedAt = (time.Time{}); over {
			p.pointedAt = time.Now()
		}
	}
	p.search = look.NewEntry("Search key, id or text", "")
	p.search.OnChanged = func(string) { time.AfterFunc(searchDelay, func() { c.post(p.applySearch) }) }
	p.search.OnKey = p.searchKey
	var groupings []look.Option[triage.Grouping]
	for _, grouping := range triage.Groupings() {
		groupings = append(groupings, look.Option[triage.Grouping]{Value: grouping, Label: "Group: " + string(grouping)})
	}
	p.groupBy = look.NewSelect(groupings, c.settings.Grouping, p.regroup)
	p.notice = newNoticeLine(p)
	p.arrangement = look.NewTile(p.showArrangements, look.NewIcon(tableShape, look.Strong)).Inset(7, 7)
	filter := look.NewButton("", look.Plain, c.editFilter).WithIcon(look.Funnel).WithTip("Filter (F)")
	tools := look.Row(6, look.Grow(p.search), filter, p.arrangement, p.groupBy.Button)
	p.box = look.Column(0, tools.Padded(12, 0).Tall(barHeight), look.Divider(), c.asking.box,
		p.notice.box, look.Divider(), p.headings.box, p.body)
	p.reload()
	return p
}

// reload starts a new list for the filter.
func (p *listPane) reload() {
	if p.feed != nil {
		p.feed.stop()
	}
	p.releaseKeys(false)
	p.feed = newFeed(p.c, p.filter, p.limit, func(awaited bool) {
		if awaited {
			p.arrange()
		}
		p.c.redraw()
		p.releaseKeys(len(p.shown) > 0)
	})
	p.model, p.shown, p.allMatching = p.feed.list, nil, false
	p.rows.Fill(0, 0)
	if p.groupBy.Hidden != history(p.filter.View) {
		p.groupBy.Hidden = history(p.filter.View)
		p.box.Refresh()
	}
	p.feed.step()
}

func (p *listPane) setFilter(filter service.Filter) {
	p.filter = filter
	if p.search.Text != filter.Search {
		p.search.SetText(filter.Search)
	}
	p.onDestination = p.onDestination && filter.Destination != ""
	p.reload()
	p.c.compose(false)
	p.c.redraw()
}

// showView keeps the search, so that a write can be looked for in one view after another.
func (p *listPane) showView(view service.View) {
	p.setFilter(service.Filter{View: view, Search: p.search.Text})
}

func (p *listPane) showDestination(name string) {
	filter := p.filter
	filter.Destination, p.onDestination = name, true
	p.setFilter(filter)
}

// showOnly goes to one write, in whichever view it is.
func (p *listPane) showOnly(id queue.ID) { p.setFilter(service.Filter{IDs: []queue.ID{id}}) }

// learn takes in what the service has just told this window, so that the next key does not wait for the news.
func (p *listPane) learn(intents ...service.Intent) {
	for _, intent := range intents {
		if p.model.Behind(intent) {
			p.model.Put(intent, p.filter.Matches(intent))
		}
	}
}

func (p *listPane) applySearch() {
	if filter := p.filter; filter.Search != p.search.Text {
		filter.Search = p.search.Text
		p.setFilter(filter)
	}
}

func (p *listPane) searchKey(key look.Key) bool {
	switch fyne.KeyName(key.Name) {
	case fyne.KeyEscape:
		p.search.SetText("")
	case fyne.KeyReturn, fyne.KeyDown:
	default:
		return false
	}
	p.applySearch()
	look.Focus(nil)
	return true
}

func (p *listPane) regroup(grouping triage.Grouping) {
	if history(p.filter.View) {
		return
	}
	p.c.settings.Grouping, p.shown = grouping, nil
	p.groupBy.Choose(grouping)
	p.box.Refresh()
	p.model.Regroup(grouping, time.Now())
	p.moved()
}

func (p *listPane) take(change service.Change) { p.feed.take(change) }

// held reports whether rows must stay where they are, because the pointer is over them.
func (p *listPane) held() bool { return len(p.shown) > 0 && time.Since(p.pointedAt) < pointerPatience }

func (p *listPane) arrange() {
	p.model.Arrange(time.Now())
	p.show()
}

// show hands the model's rows to the screen, scrolling so that the cursor, or else the first row in view, stays where it is.
func (p *listPane) show() {
	if !p.onDestination {
		p.model.Start()
	}
	cursor, hasCursor := p.model.Cursor()
	offset, anchor, anchorY := p.rows.Offset(), -1, float32(0)
	first, end := p.rows.InView()
	for n := first; n < min(end, len(p.shown)) && offset > 0; n++ {
		spot := p.shown[n].Spot()
		if at, stays := p.model.Find(spot); stays && (anchor < 0 || hasCursor && spot == cursor.Spot()) {
			anchor, anchorY = at, p.rows.Top(n)-offset
		}
	}
	p.shown = p.model.Rows()
	p.rows.Reset(len(p.shown), func(n int) float32 {
		switch row := p.shown[n]; {
		case p.c.settings.Table:
			return compactHeight
		case row.Entry == nil && row.Group.Open:
			return headerHeight
		}
		return rowHeight
	})
	if anchor >= 0 {
		offset = p.rows.Top(anchor) - anchorY
	}
	p.rows.Scroll(offset)
}

// leaveWhenDone follows the start of a bulk action.
func (p *listPane) leaveWhenDone() {
	p.clearSelection()
	p.pointedAt, p.leaving = time.Time{}, true
}

func (p *listPane) redraw() {
	if p.leaving && p.model.AdvanceIfGone() {
		p.moved()
		return
	}
	// A lease that runs out moves its row to another group with no change in the store.
	if (p.model.Unplaced() > 0 || p.model.Grouping() == triage.ByLease) && !p.held() {
		if !p.pointedAt.IsZero() {
			p.former, p.shiftedAt = p.shown, time.Now()
		}
		p.arrange()
	}
	p.showVacancy()
	p.rows.Redraw()
	p.notice.redraw()
}

// moved follows a change of cursor or selection that the person made.
func (p *listPane) moved() {
	p.leaving, p.c.detail.drawnAt = false, time.Time{}
	if _, found := p.model.Cursor(); found {
		p.onDestination = false
	}
	if !p.held() {
		p.model.Tidy(time.Now())
	}
	p.show()
	if row, found := p.model.Cursor(); found {
		n, _ := p.model.Find(row.Spot())
		p.rows.Reveal(n)
	}
	p.c.redraw()
}

// decided takes in the result of the person's own action at once, and moves on from it if told to.
func (p *listPane) decided(intent service.Intent, advance bool) {
	p.model.Put(intent, p.filter.Matches(intent))
	if row, found := p.model.Cursor(); advance && found && row.Spot().ID == intent.ID {
		p.model.Advance()
	}
	p.pointedAt = time.Time{}
	p.moved()
}

func (p *listPane) press(n int, x float32, modifiers fyne.KeyModifier) {
	look.Focus(nil)
	p.pointedAt = time.Now()
	row := p.shown[n]
	if time.Since(p.shiftedAt) < reactionTime && (n >= len(p.former) || p.former[n].Spot() != row.Spot()) {
		return
	}
	cursor, hasCursor := p.model.Cursor()
	switch {
	case modifiers&fyne.KeyModifierShift != 0:
		p.model.Extend(n)
	case modifiers&fyne.KeyModifierShortcutDefault != 0 || row.Entry != nil && x < gutterWidth:
		p.toggle(row)
		p.model.MoveTo(n)
	case row.Entry == nil && (x < gutterWidth || hasCursor && cursor.Spot() == row.Spot()):
		p.model.MoveTo(n)
		p.model.SetOpen(row.Group, !row.Group.Open)
	default:
		p.clearSelection()
		p.model.MoveTo(n)
	}
	p.moved()
}

func (p *listPane) toggle(row triage.Row) {
	p.allMatching = false
	p.model.Toggle(row)
}

func (p *listPane) clearSelection() {
	p.allMatching = false
	p.model.ClearSelection()
}
