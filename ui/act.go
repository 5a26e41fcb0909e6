//go:build !headless

package ui

import (
	"context"
	"fmt"
	"strings"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/display"
	"github.com/indoubt/indoubt/ui/look"
)

// target is what an action is for: the selection, or else the group or the intent under the cursor.
type target struct {
	// intents are as the person saw them.
	intents []service.Intent
	name    string
	many    bool
	// everything goes beyond intents, to all that the list's filter matches.
	everything bool
}

// focus is the target as the list has it now. It points to the rows, since a copy of a long group takes megabytes.
type focus struct {
	rows       []*service.Intent
	name       string
	many       bool
	everything bool
}

func (c *console) focus() focus {
	model := c.list.model
	row, hasCursor := model.Cursor()
	switch selected := model.SelectionSize(); {
	case c.list.allMatching:
		return focus{rows: pointersTo(model.Selection()), name: "All of " + c.list.scope(), many: true, everything: true}
	case selected > 0:
		return focus{rows: pointersTo(model.Selection()), name: display.Number(selected) + " selected", many: true}
	case !hasCursor:
		return focus{}
	case row.Entry == nil:
		return focus{rows: row.Group.Rows(), name: row.Group.Name, many: true}
	}
	return focus{rows: []*service.Intent{&row.Entry.Intent}}
}

func pointersTo(intents []service.Intent) []*service.Intent {
	pointers := make([]*service.Intent, len(intents))
	for n := range intents {
		pointers[n] = &intents[n]
	}
	return pointers
}

// target copies the rows, which may change while a dialog is open.
func (c *console) target() target {
	focused := c.focus()
	intents := make([]service.Intent, len(focused.rows))
	for n, row := range focused.rows {
		intents[n] = *row
	}
	return target{intents: intents, name: focused.name, many: focused.many, everything: focused.everything}
}

// ready reports whether there is something to act on and a service to do it, and otherwise says which is lacking.
func (c *console) ready(target target) bool {
	switch {
	case c.ops == nil:
		c.complain("Not connected", errNotConnected)
	case !c.allows(service.Operator):
	case len(target.intents) == 0:
		c.footer.tell(look.Muted, "Choose a write or a group first")
	default:
		return true
	}
	return false
}

// act opens an action's dialog at once, before anything is read, so that a note typed ahead is never taken for commands.
func (c *console) act(action queue.Action) {
	switch target := c.target(); {
	case !c.ready(target):
	case target.many && action == queue.Reissue:
		c.footer.tell(look.Muted, "Reissue is for one write at a time")
	case target.many:
		c.openBulk(target, queue.Decision{Action: action})
	default:
		c.openDecision(target.intents[0], action)
	}
}

func (c *console) decide(seen service.Intent, decision queue.Decision, done func(service.Intent, error)) {
	decision.IfVersion = &seen.Version
	ask(c, func(ctx context.Context, ops service.Operations) (service.Intent, error) {
		return ops.Decide(ctx, seen.ID, decision)
	}, done)
}

// decideAtOnce is for the actions that send nothing and need no words.
func (c *console) decideAtOnce(seen service.Intent, decision queue.Decision, report string) {
	c.list.ahead.begin()
	c.decide(seen, decision, func(intent service.Intent, err error) {
		defer c.list.ahead.end(c, err == nil)
		if err != nil {
			c.complain("Nothing was changed", err)
			return
		}
		c.footer.tell(look.Good, fmt.Sprintf(report, intent.ID))
		c.list.decided(intent, false)
	})
}

func (c *console) checkNow() {
	target := c.target()
	if !c.ready(target) {
		return
	}
	if target.many {
		c.footer.tell(look.Muted, "Check now is for one write; the reconciler goes on checking the rest")
		return
	}
	before := target.intents[0]
	c.footer.tell(look.Muted, fmt.Sprintf("Checking intent %d…", before.ID))
	ask(c, func(ctx context.Context, ops service.Operations) (service.Intent, error) {
		return ops.Check(ctx, before.ID)
	},
		func(intent service.Intent, err error) {
			c.detail.outdated = true
			c.list.learn(intent)
			switch {
			case err != nil:
				c.footer.tell(look.Danger, explain(err))
			case intent.Version == before.Version:
				c.footer.tell(look.Muted, fmt.Sprintf("The check of intent %d found nothing new", intent.ID))
			case intent.State.Settled() && intent.Evidence != queue.Proof:
				// Its cause is the verdict that it had before, which the check did not bear out.
				c.footer.tell(look.Warn, fmt.Sprintf("Checked intent %d: %s", intent.ID, strings.ToLower(findings[intent.Evidence])))
			default:
				c.footer.tell(look.Good, fmt.Sprintf("Checked intent %d: %s", intent.ID, intent.Cause))
			}
			c.redraw()
		})
}

// offerUndo reports a person's verdict, and keeps the way back until the next decision.
func (c *console) offerUndo(report string, undo func()) {
	c.undo = undo
	c.footer.tell(look.Good, report, look.Link("Undo  U", c.undoLast))
}

func (c *console) undoLast() {
	switch undo := c.undo; {
	case c.ops == nil:
		c.complain("Not connected", errNotConnected)
	case undo == nil:
		c.footer.tell(look.Muted, "Nothing to undo; an earlier decision can be reopened from Settled")
	default:
		c.undo = nil
		undo()
	}
}
