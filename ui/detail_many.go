//go:build !headless

package ui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"fyne.io/fyne/v2"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/display"
	"github.com/indoubt/indoubt/ui/look"
	"github.com/indoubt/indoubt/ui/triage"
)

type tallyLine struct {
	label string
	count int
}

// tally counts items by a label, the commonest first.
func tally[T any](items []T, label func(T) string) []tallyLine {
	counts := map[string]int{}
	for _, item := range items {
		counts[label(item)]++
	}
	var lines []tallyLine
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, tallyLine{name, counts[name]})
	}
	slices.SortStableFunc(lines, func(a, b tallyLine) int { return cmp.Compare(b.count, a.count) })
	return lines
}

func tallyBox(lines []tallyLine) *look.Box {
	const linesMax = 8
	if len(lines) > linesMax {
		rest := tallyLine{label: "other"}
		for _, line := range lines[linesMax-1:] {
			rest.count += line.count
		}
		lines = append(slices.Clone(lines[:linesMax-1]), rest)
	}
	box := look.Column(3)
	for _, line := range lines {
		count := look.Column(0, look.Line(display.Number(line.count), look.Body.Heavy().Aligned(fyne.TextAlignTrailing))).Wide(44)
		box.Add(look.Row(10, count, look.Grow(look.Lines(line.label, look.Body, 3))).AtTop())
	}
	return box
}

// showMany sums up a group or a selection, and shows the evidence of one of them.
func (d *detailPane) showMany(focused focus) {
	d.offer(d.possible(focused))
	if len(focused.rows) == 0 {
		d.want(0)
		d.draw("Empty group", "", func() []fyne.CanvasObject {
			why := look.Paragraph("No write is left in this group.", look.Body.In(look.Muted))
			return []fyne.CanvasObject{look.Lines(focused.name, look.Title, 2), why}
		})
		return
	}
	d.want(focused.rows[0].ID)
	now := time.Now()
	causes := tally(focused.rows, func(intent *service.Intent) string { return intent.Destination + " · " + intent.Cause })
	owners := tally(focused.rows, func(intent *service.Intent) string { return intent.Owner })
	leases := tally(focused.rows, func(intent *service.Intent) string { return leaseStanding(*intent, now) })
	var sample service.Detail
	if d.shown != nil && len(causes) == 1 {
		sample = *d.shown
	}
	subject := shorten(focused.name, 100)
	money := triage.MoneyOf(focused.rows, func(intent *service.Intent) *queue.Money { return intent.Amount })
	said := gatherRemarks(focused.rows)
	partial := d.c.list.feed.full()
	description := fmt.Sprint(partial, causes, owners, leases, money, said, sample.ID, sample.Version, sample.Choices, focused.everything)
	d.draw(subject, description, func() []fyne.CanvasObject {
		count := display.Count(len(focused.rows), "write")
		switch {
		case focused.everything:
			count = "Every write that matches, of which these are the " + d.c.list.listedEnd() + " " + count
		case d.c.list.model.SelectionSize() > 0:
			count = "Selection"
		case partial:
			count += " listed. A decision leaves out any that are not"
		}
		chips := look.Flow(6)
		if money != "" {
			chips.Add(look.Chip(money, look.Strong, ""))
		}
		for _, owner := range owners[:min(len(owners), 4)] {
			chips.Add(look.Chip(owner.label, look.Muted, look.Person))
		}
		notMine := func(intent *service.Intent) bool { return !d.c.isMine(*intent) }
		if d.c.may(service.Operator) && slices.ContainsFunc(focused.rows, notMine) {
			chips.Add(look.Link("I am on these", d.c.claim).Inset(6, 2))
		}
		parts := []fyne.CanvasObject{look.Column(6, look.Line(count, look.Small), look.Lines(focused.name, look.Title, 3), chips)}
		if sample.ID == 0 {
			parts = append(parts, titled("Causes", tallyBox(causes)), said.build("on their rows"))
		} else {
			example := look.Column(6, look.Lines(summaryOf(sample.Intent), look.Body.Heavy(), 2), d.c.sentAndFound(sample))
			parts = append(parts, titled("The first of them", example), said.build("on their rows"), d.advice(sample))
		}
		parts = append(parts, titled("Leases", tallyBox(leases)))
		if len(causes) == 1 {
			parts = append(parts, d.c.guarantee(focused.rows[0].Destination))
		}
		return append(parts, d.waysToLook(false, true), look.Paragraph("A decision here is for all of them. A preview comes first.", look.Small))
	})
}

func titled(heading string, content fyne.CanvasObject) *look.Box {
	return look.Column(6, look.Heading(heading), content)
}

func leaseStanding(intent service.Intent, now time.Time) string {
	switch lease := leaseOf(intent, now); {
	case intent.State.Settled():
		return "settled"
	case intent.SupersededBy != nil:
		return "superseded, so a retry may undo a later write"
	case lease.percent > 0 && lease.ink == look.Warn:
		return "inside a lease that ends within the hour"
	case lease.percent > 0:
		return "inside the lease"
	case !intent.State.Decidable():
		return "not in doubt"
	case intent.LeaseEndsAt.IsZero():
		return "with no lease, so a retry may duplicate"
	}
	return "past the lease, so a retry may duplicate"
}

func (c *console) guarantee(name string) fyne.CanvasObject {
	for _, destination := range c.status.Destinations {
		if destination.Name == name && destination.Guarantee != "" {
			return titled("What "+name+" promises", look.Paragraph(destination.Guarantee, look.Body))
		}
	}
	return look.Row(0)
}
