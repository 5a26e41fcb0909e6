package service

import (
	"github.com/indoubt/indoubt/queue"
)

var offeredActions = []queue.Action{
	queue.Confirm, queue.OrderRetry, queue.Abandon, queue.Release, queue.Cancel, queue.Hold,
	queue.Reopen, queue.Acknowledge, queue.Assign, queue.Note,
}

var consequences = map[queue.Action]string{
	queue.Confirm:     "Records that it ran, and sends nothing. If it did not run, the write is lost until this is reopened.",
	queue.Abandon:     "Stops trying, and sends nothing. The write may exist; if a later check proves it, it is flagged.",
	queue.Cancel:      "Withdraws it. It has not run.",
	queue.Hold:        "Nothing more is sent until it is released. Checks go on, and so does the lease.",
	queue.Release:     "Lets it be sent.",
	queue.Reopen:      "Puts it back in review, and sends nothing.",
	queue.Acknowledge: "Lowers its flags, which stay in the history.",
	queue.Assign:      "Gives it another owner.",
	queue.Note:        "Adds a note to its history.",
}

// choices asks queue itself what is possible, so that a button is never offered and then refused.
func (t teller) choices() []Choice {
	choices := []Choice{}
	for _, action := range offeredActions {
		trial := queue.Decision{Action: action, Note: "trial", Owner: "trial", AcceptDuplicateRisk: true}
		if t.intent.Try(trial, t.terms, t.now) != nil || action == queue.Hold && t.intent.Held {
			continue
		}
		choice := Choice{Action: action, Consequence: consequences[action]}
		switch {
		case action == queue.OrderRetry:
			choice = t.retry()
		case action == queue.Reopen && !t.intent.Doubted:
			choice.Consequence = "Queues it to be sent again, with the same key and bytes."
		case action == queue.Release && t.intent.Has(queue.Twin):
			choice.Consequence = "Sends it as a write of its own. If the other one ran, the publisher then has both."
		}
		choices = append(choices, choice)
	}
	return choices
}

func (t teller) retry() Choice {
	risk := t.intent.RetryRisk(t.terms, t.now)
	if t.intent.Harmless {
		return Choice{Action: queue.OrderRetry, Consequence: "Safe: it does no harm if it runs twice."}
	}
	if risk == "" && t.intent.Evidence == queue.Conflict {
		return Choice{Action: queue.OrderRetry, Consequence: "Safe, but of little use: the publisher will probably answer with the other record, or refuse."}
	}
	if risk == "" {
		return Choice{Action: queue.OrderRetry, Consequence: "Safe: sends the same key and bytes inside the lease, so it cannot run twice."}
	}
	return Choice{Action: queue.OrderRetry, Risky: true, Consequence: "May create a duplicate. " + sentence(risk.Explain())}
}
