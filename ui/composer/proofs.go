//go:build !headless

package composer

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/display"
	"github.com/indoubt/indoubt/ui/look"
)

func (e *editor) proofread() {
	if e.outdated = e.proofing; e.proofing {
		return
	}
	e.proofing = true
	content := e.content.Clone()
	ask(e.p, func(ctx context.Context, ops service.Operations) (service.Proofs, error) {
		return ops.Proofread(ctx, content)
	}, func(proofs service.Proofs, err error) {
		if e.proofing = false; e.outdated {
			e.proofread()
		}
		if err != nil {
			proofs = service.Proofs{Remarks: []service.Remark{{Message: err.Error(), Blocks: true}}}
		}
		if len(content.Entries) == len(e.content.Entries) {
			e.proofs = proofs
			e.showProofs()
		}
	})
}

// obstacle is the first thing that keeps the draft from being posted.
func (e *editor) obstacle() (remark service.Remark, found bool) {
	if problem := e.options.problem(); problem != "" {
		return service.Remark{Message: problem, Blocks: true}, true
	}
	for _, unfinished := range []bool{false, true} {
		for _, remark := range e.proofs.Remarks {
			if remark.Blocks && remark.Unfinished == unfinished {
				return remark, true
			}
		}
	}
	return remark, false
}

// note is a line above the Post button.
type note struct {
	text   string
	blocks bool
}

// showProofs lays the whole page out again only if it must, since that wraps every text anew.
func (e *editor) showProofs() {
	moved := false
	for _, card := range e.cards {
		moved = card.showProofs() || moved
	}
	var notes []note
	for _, remark := range e.proofs.Remarks {
		if !remark.Blocks {
			notes = append(notes, note{text: sentence(remark)})
		}
	}
	obstacle, blocked := e.obstacle()
	hint, ink := "", look.Muted
	switch {
	case e.reading > 0:
		hint = "Reading the picture…"
	case !blocked:
		hint = e.outlook()
	case e.content.Blank() && obstacle.Unfinished && len(e.content.Destinations) > 0:
	case obstacle.Unfinished:
		hint = sentence(obstacle)
	case obstacle.Picture > 0:
		hint, ink = "A picture cannot go as it is.", look.Danger
	case obstacle.Entry > 0, e.options.problem() != "":
		// These come and go with each keystroke, and a note would push in over the field.
		hint, ink = sentence(obstacle), look.Danger
	default:
		notes = append(notes, note{sentence(obstacle), true})
	}
	if e.failure != "" {
		notes = append(notes, note{e.failure, true})
	}
	e.hint.SetInk(ink)
	e.hint.Set(hint)
	e.send.Relabel(e.verb(), look.Primary)
	e.send.Enabled(!blocked && !e.posting && e.reading == 0)
	if e.showNotes(notes) || moved {
		e.box.Refresh()
	} else {
		e.footer.Refresh()
	}
}

func (e *editor) showNotes(notes []note) (changed bool) {
	if slices.Equal(notes, e.noted) {
		return false
	}
	var lines []fyne.CanvasObject
	for _, each := range notes {
		if each.blocks {
			lines = append(lines, look.Callout(look.Danger, each.text))
		} else {
			lines = append(lines, look.Line(each.text, look.Small))
		}
	}
	e.noted = notes
	e.notes.Set(lines...)
	return true
}

// sentence leaves a destination's or a file's name in its own case.
func sentence(remark service.Remark) string {
	if name := remark.Destination; remark.ShrinkTo > 0 || name != "" && len(remark.Message) > len(name) && remark.Message[:len(name)+1] == name+" " {
		return remark.Message + "."
	}
	return display.Sentence(remark.Message)
}

func (e *editor) verb() string {
	switch {
	case e.options.scheduled():
		return "Schedule"
	case e.form == issueForm:
		return "Open the issue"
	case e.form == requestForm:
		return "Send"
	case len(e.content.Entries) > 1:
		return "Post the thread"
	}
	return "Post"
}

func (e *editor) outlook() string {
	for _, each := range e.known {
		if each.health == service.Down && !e.options.scheduled() && slices.Contains(e.content.Destinations, each.name) {
			return "No connection. You can post: it goes once there is one."
		}
	}
	return ""
}

func (e *editor) fail(err error) {
	e.failure = explain(err)
	e.showProofs()
}
