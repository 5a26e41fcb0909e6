//go:build !headless

package ui

import (
	"cmp"
	"slices"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/display"
	"github.com/indoubt/indoubt/ui/look"
	"github.com/indoubt/indoubt/ui/triage"
)

// The words for a preview's items. The service calls the first three safe, but only a lease makes a write so.
var (
	safeMark      = mark{"safe", look.Done, look.Good}
	lookAlikeMark = mark{"look-alike", look.Attention, look.Warn}
	readyMark     = mark{"ready", look.Right, look.Accent}
	riskyMark     = mark{"risky", look.Alarm, look.Danger}
	skippedMark   = mark{"skipped", look.Struck, look.Muted}
)

func (d *bulkDialog) markOf(item service.PreviewItem) mark {
	switch {
	case item.Class == service.Risky:
		return riskyMark
	case item.Class == service.Skipped:
		return skippedMark
	case item.InLease:
		return safeMark
	case d.action == queue.Confirm:
		return lookAlikeMark
	}
	return readyMark
}

// marked gives the items that have one of some marks, in the order of the marks.
func (d *bulkDialog) marked(marks ...mark) (items []service.PreviewItem) {
	for _, m := range marks {
		for _, item := range d.preview.Items {
			if d.markOf(item) == m {
				items = append(items, item)
			}
		}
	}
	return items
}

// unrisky names, for the button, the items that go without an accepted risk.
func (d *bulkDialog) unrisky() string {
	switch {
	case d.action == queue.Confirm && d.preview.Safe == 1:
		return "on its look-alike"
	case d.action == queue.Confirm:
		return "on look-alikes"
	case len(d.marked(safeMark)) == d.preview.Safe:
		return safeMark.label
	}
	return readyMark.label
}

// classes adds up the items as they were pinned to what the person saw, of which the service's own totals know nothing.
func (d *bulkDialog) classes() *look.Box {
	sections := look.Column(10)
	for _, m := range []mark{safeMark, lookAlikeMark, readyMark, riskyMark, skippedMark} {
		items := d.marked(m)
		if len(items) == 0 {
			continue
		}
		name := look.Row(6, m.icon(), look.Line(display.Capital(m.label), look.Body.In(m.ink).Heavy())).Wide(96)
		reasons := tallyBox(tally(items, func(item service.PreviewItem) string { return item.Why }))
		money := triage.MoneyOf(items, func(item service.PreviewItem) *queue.Money { return item.Amount })
		if money != "" {
			reasons.Add(look.Row(0, look.Row(0).Wide(54), look.Grow(look.Lines(money, look.Body.Heavy(), 3))))
		}
		sections.Add(look.Row(0, name, reasons.Growing()).AtTop())
	}
	return sections.Padded(12, 10).Edged(look.Rule).Rounded()
}

// pairs lists each write of a verdict or a retry beside the record that was found for it. The arrow keys scroll it.
func (d *bulkDialog) pairs() *look.Box {
	const linesMax = 6
	items := slices.DeleteFunc(d.marked(riskyMark, lookAlikeMark, readyMark, safeMark), func(item service.PreviewItem) bool {
		return item.Pair == nil
	})
	if len(items) == 0 || !slices.Contains(restOnEvidence, d.action) {
		return look.Column(0)
	}
	table := newTable(func(n int) tableLine {
		item, m := items[n], d.markOf(items[n])
		return tableLine{
			mark: mark{"", m.shape, m.ink}, lead: item.ID.String(), text: cmp.Or(item.Pair.Sent, item.Summary), beside: foundInWords(*item.Pair),
		}
	})
	d.OnKey, d.note.OnKey, d.risk.OnKey = table.scrollKey, table.scrollKey, table.scrollKey
	headings := look.Row(8, look.Row(0, look.Heading(display.Count(len(items), "pair"))).Wide(76),
		look.Grow(look.Heading("Sent")), look.Grow(look.Heading("Found")), look.Row(0).Wide(1))
	return look.Column(4, headings.Padded(11, 0), table.holding(len(items), linesMax))
}

func remarksOf(item service.PreviewItem) service.Intent {
	return service.Intent{Held: item.Held, Hold: item.Hold, Note: item.Note}
}

func remarksOfItems(items []service.PreviewItem) *look.Box {
	var remarked []service.Intent
	for _, item := range items {
		if item.Held || item.Note != nil {
			remarked = append(remarked, remarksOf(item))
		}
	}
	return gatherRemarks(pointersTo(remarked)).build("under List them")
}

func (d *bulkDialog) listItems() {
	items := d.marked(riskyMark, skippedMark, lookAlikeMark, readyMark, safeMark)
	table := newTable(func(n int) tableLine {
		item := items[n]
		line := tableLine{mark: d.markOf(item), lead: item.ID.String(), text: item.Summary}
		line.beside = cmp.Or(remarkOf(remarksOf(item)).label, item.Why)
		if item.Amount != nil {
			line.aside = item.Amount.String()
		}
		return line
	})
	dialog := look.NewDialog("The "+display.Count(len(items), "write")+" in this preview", 820)
	dialog.OnKey = table.scrollKey
	dialog.SetBody(table.holding(len(items), 14))
	dialog.SetButtons(dialog.Dismiss("Back"))
	dialog.OnClose = func() { look.Focus(d.first()) }
	dialog.Open(nil)
}
