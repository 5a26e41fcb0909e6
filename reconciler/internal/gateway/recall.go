package gateway

import (
	"context"
	"errors"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

// lacksAnswer reports whether the write has run, and the publisher's answer to it is not at hand.
func (c *call) lacksAnswer() bool {
	return c.intent.State == queue.Confirmed && !c.hasAnswer(queue.Accepted)
}

// hasAnswer reports whether the last attempt got a whole answer of this meaning.
func (c *call) hasAnswer(meaning queue.Meaning) bool {
	return c.hasWholeAnswer() && c.intent.LastAttempt.Meaning == meaning
}

func (c *call) hasWholeAnswer() bool {
	answer := c.answer
	return answer != nil && !answer.Cut && answer.Status >= 200 && answer.Attempt == c.intent.Attempts()
}

// inFlight leaves out an attempt at a confirmed write that an earlier service made, since nothing will ever end it.
func (c *call) inFlight() bool {
	if c.intent.State == queue.Sending {
		return true
	}
	return c.intent.State == queue.Confirmed && c.intent.InFlight() && !c.intent.LastAttempt.StartedAt.Before(c.waiters.since)
}

// askAnswer asks for a replay of a confirmed write, whose only use is the answer that it gets.
func (c *call) askAnswer(context.Context, queue.Submission) error {
	id := c.intent.ID
	rule := func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (_ *queue.Intent, err error) {
		c.awaited = 0
		c.cause = false
		c.until = now.Wall.Add(min(terms.ReplayAfter+terms.Timeout, turnWaitMax))
		c.waiters.startAsking(c, id)
		err = c.readAnswer(tx, id)
		if err != nil {
			return nil, err
		}
		return queue.Apply(tx, id, terms, now, func(intent *queue.Intent) error {
			c.intent = intent
			// Another caller may have asked first.
			if c.lacksAnswer() && !c.inFlight() && intent.AskAnswer(c.until, terms, now) {
				c.awaited = intent.Attempts() + 1
			}
			return nil
		})
	}
	intent, err := c.Loop.Transact(c.intent.Destination, rule)
	if err != nil {
		// As a refusal it would tell the caller that the write was not sent.
		return errors.New(err.Error())
	}
	c.intent = intent
	return nil
}

// mayRecall reports whether a replay could fetch the answer that is lacking, now or later.
func (c *call) mayRecall() bool {
	return c.lacksAnswer() && c.intent.MayRecall(c.Loop.Terms(c.intent.Destination), c.Now())
}
