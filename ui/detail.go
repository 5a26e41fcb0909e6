//go:build !headless

package ui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/display"
	"github.com/indoubt/indoubt/ui/look"
)

// storyLife is how long a story is shown before it is read again: it tells of checks and plans, which change no version.
const storyLife = 5 * time.Second

// detailPane is the right pane. It shows whatever a decision would act on: the selection, a group or one intent.
type detailPane struct {
	c                   *console
	box, tools, content *look.Box
	scroll              *look.Scroll
	buttons             map[queue.Action]*look.Button
	offered             []fyne.CanvasObject
	spring              *look.Box
	more                *look.Button
	card                *destinationCard
	// readOnly stands in the place of the buttons for a role that decides nothing.
	readOnly *look.Text
	// subject names what is shown, for the window's title.
	subject string
	// drawn describes the content, which is built again only when that changes.
	drawn   string
	drawnAt time.Time

	// wanted is the intent to show, or the sample of a group. shown is nil until it has been read.
	wanted         queue.ID
	shown          *service.Detail
	readAt         time.Time
	busy, outdated bool
	err            error
	body           bodyPreview
	tab            int
	tabBar         *look.Box
	// toTabs means that a key chose the tab, so its page is scrolled into view once it is there.
	toTabs    bool
	countdown *countdown
}

func newDetailPane(c *console) *detailPane {
	d := &detailPane{c: c, content: look.Column(14).Padded(20, 16), tools: look.Row(6), spring: look.Grow(), buttons: map[queue.Action]*look.Button{}}
	d.scroll, d.card = look.NewScroll(d.content), newDestinationCard(c)
	for _, action := range actions {
		d.buttons[action] = look.NewButton(verbs[action].label+"…", look.Plain, func() { c.act(action) })
	}
	for _, action := range answers {
		d.buttons[action] = look.NewButton(verbs[action].label+"…", look.Plain, func() { c.answerRequest(action) })
	}
	d.readOnly = look.Line("Deciding needs the role operator.", look.Small)
	d.more = look.NewButton("", look.Quiet, d.showMenu).WithIcon(look.More).WithTip("More actions")
	d.box = look.Column(0, d.tools.Padded(20, 0).Tall(barHeight), look.Divider(), d.scroll)
	return d
}

func (d *detailPane) take(change service.Change) {
	if change.Reset && d.body.err != nil {
		d.body = bodyPreview{}
	}
	d.outdated = d.outdated || change.Reset || time.Since(d.readAt) > storyLife ||
		slices.ContainsFunc(change.Intents, func(intent service.Intent) bool { return intent.ID == d.wanted })
}

// want reads an intent, with one call out at a time however fast the cursor moves.
func (d *detailPane) want(id queue.ID) {
	if id != d.wanted {
		d.wanted, d.shown, d.err, d.outdated = id, nil, nil, true
	}
	if id == 0 || d.busy || !d.outdated || d.c.ops == nil {
		return
	}
	d.busy, d.outdated = true, false
	ask(d.c, func(ctx context.Context, ops service.Operations) (service.Detail, error) { return ops.Show(ctx, id) },
		func(detail service.Detail, err error) {
			if d.busy, d.readAt = false, time.Now(); id == d.wanted {
				if d.err, d.drawnAt = err, (time.Time{}); err == nil {
					d.shown = &detail
					d.c.list.learn(detail.Intent)
				}
			}
			d.c.redraw()
		})
}

// current gives what has been read of a write, unless its row has moved on since.
func (d *detailPane) current(row service.Intent) (service.Detail, bool) {
	if d.shown == nil || d.shown.ID != row.ID || d.shown.Version < row.Version {
		return service.Detail{}, false
	}
	return *d.shown, true
}

// tooSoon spares the UI thread from summing up thousands of intents at every change, when the person has not moved.
func (d *detailPane) tooSoon() bool {
	const manyIntents = 1000
	row, _ := d.c.list.model.Cursor()
	size := d.c.list.model.SelectionSize()
	if size == 0 && row.Entry == nil && row.Group != nil {
		size = len(row.Group.Entries)
	}
	if size > manyIntents && d.shown != nil && time.Since(d.drawnAt) < time.Second {
		return true
	}
	d.drawnAt = time.Now()
	return false
}

func (d *detailPane) redraw() {
	if d.tooSoon() {
		return
	}
	focused := d.c.focus()
	at := slices.IndexFunc(d.c.status.Destinations, func(each service.Destination) bool { return each.Name == d.c.list.filter.Destination })
	switch {
	case focused.many:
		d.showMany(focused)
	case len(focused.rows) == 1:
		d.showIntent(*focused.rows[0])
	case at >= 0:
		destination := d.c.status.Destinations[at]
		d.want(0)
		d.setTools(d.card.tools()...)
		d.draw(destination.Name, d.card.describe(destination), func() []fyne.CanvasObject { return d.card.build(destination) })
	default:
		d.want(0)
		d.setTools()
		d.draw("", "nothing", func() []fyne.CanvasObject {
			return []fyne.CanvasObject{look.Grow(), look.Line("A write's story and evidence appear here.", look.Small.Aligned(fyne.TextAlignCenter)), look.Grow()}
		})
	}
}

func (d *detailPane) draw(subject, description string, build func() []fyne.CanvasObject) {
	if description += subject; description == d.drawn {
		return
	}
	d.drawn = description
	d.content.Set(build()...)
	d.scroll.Refresh()
	if subject != d.subject {
		d.subject = subject
		d.scroll.ToTop()
	}
}

// offer sets the buttons for the first few actions that are possible. Those in fixed keep their places, possible or not.
func (d *detailPane) offer(fixed, possible []queue.Action) {
	const buttonsMax = 3
	if !d.c.may(service.Operator) {
		d.setTools(d.readOnly)
		return
	}
	if d.c.list.filter.AwaitingApproval {
		d.offerAnswers()
		return
	}
	shown := slices.Clone(fixed)
	for _, action := range actions {
		if len(shown) < buttonsMax && slices.Contains(possible, action) && !slices.Contains(shown, action) && action != queue.Assign {
			shown = append(shown, action)
		}
	}
	tools := []fyne.CanvasObject{}
	for _, action := range shown {
		if enabled := d.c.ops != nil && slices.Contains(possible, action); enabled == d.buttons[action].Disabled() {
			d.buttons[action].Enabled(enabled)
		}
		tools = append(tools, d.buttons[action])
	}
	d.setTools(append(tools, d.spring, d.more)...)
}

func (d *detailPane) setTools(tools ...fyne.CanvasObject) {
	if !slices.Equal(tools, d.offered) {
		d.offered = tools
		d.tools.Set(tools...)
	}
}

var decisions = []queue.Action{queue.Confirm, queue.OrderRetry, queue.Abandon}

// likelyActions guesses from a list's rows what can be done. The service has the last word, in a choice or a preview.
func likelyActions(intents []*service.Intent) (fixed, possible []queue.Action) {
	likely := map[queue.Action]bool{queue.Assign: true, queue.Note: true}
	grant := func(applies bool, granted ...queue.Action) {
		for n := 0; applies && n < len(granted); n++ {
			likely[granted[n]] = true
		}
	}
	for _, intent := range intents {
		open := !intent.State.Settled()
		grant(intent.State.Decidable(), decisions...)
		grant(intent.State.Decidable(), queue.MarkRejected)
		grant(intent.State == queue.Confirmed || intent.State == queue.Rejected, queue.Dispute)
		grant(intent.Reason == queue.Superseded, queue.Cancel)
		grant(open && intent.Held, queue.Release)
		grant(open && !intent.Held, queue.Hold)
		grant(intent.State == queue.Queued, queue.Cancel)
		grant(len(intent.Flags) > 0, queue.Acknowledge)
		grant(!open && (intent.State != queue.Confirmed || intent.SettledBy == queue.ByOperator), queue.Reopen)
	}
	if likely[queue.Confirm] {
		fixed = decisions
	}
	return fixed, slices.DeleteFunc(slices.Clone(actions), func(action queue.Action) bool { return !likely[action] })
}

func (d *detailPane) possible(focused focus) (fixed, possible []queue.Action) {
	fixed, possible = likelyActions(focused.rows)
	if focused.many || len(focused.rows) == 0 {
		return fixed, possible
	}
	if detail, known := d.current(*focused.rows[0]); known {
		possible = slices.DeleteFunc(slices.Clone(actions), func(action queue.Action) bool {
			_, offered := choiceOf(detail, action)
			return !offered
		})
	}
	return fixed, possible
}

func (d *detailPane) showMenu() {
	target := d.c.target()
	_, possible := d.possible(d.c.focus())
	items := []look.MenuItem{
		{Label: "I am on this", Key: "M", Action: d.c.claim},
		{Label: "Hand over…", Key: handOverKey, Action: d.c.handOver},
	}
	if d.c.allMine(target.intents) {
		items[0].Label = "I am no longer on this"
	}
	items = append(items, d.answerItems(target)...)
	if !target.many && d.shown != nil && d.shown.Checkable {
		items = append(items, look.MenuItem{Label: "Check now", Key: "V", Action: d.c.checkNow})
	}
	items = append(items, look.MenuItem{Label: "Compare with a file…", Key: compareKey, Action: d.c.compareWithFile})
	for _, action := range possible {
		if verb := verbs[action]; !slices.Contains(d.offered, fyne.CanvasObject(d.buttons[action])) {
			items = append(items, look.MenuItem{Label: verb.label + "…", Key: strings.ToUpper(verb.key), Action: func() { d.c.act(action) }})
		}
	}
	look.ShowMenu(d.more, items...)
}

func (d *detailPane) showIntent(row service.Intent) {
	behind := d.shown != nil && d.shown.ID == row.ID && d.shown.Version < row.Version
	d.outdated = d.outdated || behind && d.err == nil && !d.busy
	d.want(row.ID)
	d.offer(d.possible(focus{rows: []*service.Intent{&row}}))
	detail := service.Detail{Intent: row}
	if d.shown != nil {
		detail = *d.shown
	}
	if d.tab == requestTab && detail.HasBody {
		d.readBody(row.ID)
	}
	description := fmt.Sprint(detail.Version, d.shown != nil, detail.Story, detail.Choices, lastCheck(detail).At,
		d.tab, d.body.id, d.body.read, d.err)
	d.draw("Intent "+row.ID.String(), description, func() []fyne.CanvasObject { return d.buildIntent(detail) })
	d.countdown.set(leaseOf(detail.Intent, time.Now()))
	if d.toTabs && d.shown != nil {
		if d.scroll.To(d.tabBar); d.tab == evidenceTab {
			d.scroll.ToTop()
		}
		d.toTabs = d.tab == requestTab && detail.HasBody && !d.body.read
	}
}

func (d *detailPane) nextTab() {
	d.tab, d.toTabs = (d.tab+1)%len(tabs), true
	d.redraw()
}

func (d *detailPane) copyKey() {
	if target := d.c.target(); !target.many && len(target.intents) == 1 {
		d.c.copy("the key", string(target.intents[0].Key))
	}
}

func (c *console) copy(what, text string) {
	c.app.Clipboard().SetContent(text)
	c.footer.tell(look.Muted, "Copied "+what+", "+display.Bytes(len(text)))
}
