//go:build !headless

package ui

import (
	"slices"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/display"
	"github.com/indoubt/indoubt/ui/look"
	"github.com/indoubt/indoubt/ui/triage"
)

// remarksMax keeps a long conversation from pushing a decision out of view. The history has all of it.
const remarksMax = 3

// The label of a remark's mark is its whole line.
func holdMark(hold *queue.Remark) mark {
	switch {
	case hold == nil:
		return mark{"On hold", look.Pause, look.Warn}
	case hold.Text == "":
		return mark{"Held by " + hold.Actor, look.Pause, look.Warn}
	}
	return mark{"Held by " + hold.Actor + ": " + hold.Text, look.Pause, look.Warn}
}

func noteMark(note queue.Remark) mark {
	return mark{note.Actor + ": " + note.Text, look.Person, look.Accent}
}

// remarkOf gives the one thing that people have said of a write which its row has room for, or the zero mark.
func remarkOf(intent service.Intent) mark {
	switch {
	case triage.OnHold(intent):
		return holdMark(intent.Hold)
	case intent.Note != nil:
		return noteMark(*intent.Note)
	}
	return mark{}
}

func remarkLine(m mark, aside string) *look.Box {
	words := look.Grow(look.Lines(m.label, look.Body, 4))
	line := look.Row(8, look.Beside(m.icon()), words, look.Beside(look.Line(aside, look.Small)))
	return line.AtTop().Padded(10, 7).Filled(m.ink.Wash()).Rounded()
}

// remarks shows why a write is held, and the latest notes on it. The box is empty if there is nothing to show.
func remarks(detail service.Detail) *look.Box {
	box, now := look.Column(6), time.Now()
	var hold *queue.Remark
	var notes []queue.Remark
	for _, event := range slices.Backward(detail.History) {
		remark, action := queue.Remark{Actor: event.Actor, At: event.At, Text: event.Grounds}, queue.Action(event.Kind)
		// An assignment or a handover always has grounds, and a note only after them.
		unexplained := (action == queue.Assign || action == queue.HandOver) && !strings.Contains(event.Grounds, ": ")
		switch {
		case action == queue.Hold && hold == nil:
			hold = &remark
		case action.LeavesNote() && !unexplained:
			notes = append(notes, remark)
		}
	}
	switch {
	case !triage.OnHold(detail.Intent):
	case hold != nil:
		box.Add(remarkLine(holdMark(hold), display.When(hold.At, now)))
	case slices.Contains(detail.Flags, queue.Twin):
		box.Add(remarkLine(mark{"Held, because it repeats another write under a new key", look.Pause, look.Warn}, ""))
	default:
		box.Add(remarkLine(holdMark(nil), ""))
	}
	for _, note := range notes[:min(len(notes), remarksMax)] {
		box.Add(remarkLine(noteMark(note), display.When(note.At, now)))
	}
	if earlier := len(notes) - remarksMax; earlier > 0 {
		box.Add(look.Line(display.Count(earlier, "earlier note")+" under History", look.Small))
	}
	return box
}

// remarksOfMany counts the holds and the notes on some writes, each of which is said once.
type remarksOfMany struct{ holds, notes []tallyLine }

// gatherRemarks takes writes of which only Held, Hold and Note need be set.
func gatherRemarks(intents []*service.Intent) remarksOfMany {
	var holds, notes []string
	for _, intent := range intents {
		if triage.OnHold(*intent) {
			holds = append(holds, holdMark(intent.Hold).label)
		}
		if intent.Note != nil {
			notes = append(notes, noteMark(*intent.Note).label)
		}
	}
	itself := func(label string) string { return label }
	return remarksOfMany{tally(holds, itself), tally(notes, itself)}
}

// build is told where the remarks that have no room can be read.
func (r remarksOfMany) build(whereElse string) *look.Box {
	box := look.Column(6)
	add := func(lines []tallyLine, like mark, noun string) {
		for _, line := range lines[:min(len(lines), remarksMax)] {
			box.Add(remarkLine(mark{line.label, like.shape, like.ink}, "on "+display.Count(line.count, "write")))
		}
		if more := len(lines) - remarksMax; more > 0 {
			box.Add(look.Line("And "+display.Count(more, noun)+", "+whereElse, look.Small.In(like.ink)))
		}
	}
	add(r.holds, holdMark(nil), "other hold")
	add(r.notes, noteMark(queue.Remark{}), "other note")
	return box
}
