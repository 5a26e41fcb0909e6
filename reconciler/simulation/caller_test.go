package simulation

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

// newWrite is the life of one caller.
func (w *world) newWrite() {
	d := pick(w, w.destinations...)
	asked := wish{
		destination: d, key: strconv.Itoa(w.named), body: fmt.Sprintf("body %d", w.named),
		origin: pick(w, queue.Submitted, queue.Submitted, queue.Submitted, queue.Submitted, queue.Proxied, queue.Begun, queue.Imported),
	}
	w.named++
	asked.evidenceSet, asked.unleased, asked.harmless = w.oneIn(10), w.oneIn(20), asked.origin == queue.Submitted && w.oneIn(20)
	if w.oneIn(8) {
		asked.notAfter = w.moment().Wall.Add(w.span(time.Second, 8*time.Hour))
	}
	if len(d.writes) > 0 && w.strikes(rerun) {
		asked.body = pick(w, d.writes...).body
	}
	if asked.origin == queue.Imported {
		w.importRow(asked)
		return
	}
	w.addStrangers(&write{wish: asked})
	w.call(asked)
	for range 3 {
		if !w.strikes(resubmitted) {
			return
		}
		w.sleep(w.span(time.Second, time.Hour))
		again := asked
		if w.oneIn(3) {
			again.body += ", changed"
		}
		w.call(again)
	}
}

// call registers a write, trying again as a script would, and goes on as its origin demands.
func (w *world) call(asked wish) {
	var each *write
	for try := 0; each == nil && try < 3; try++ {
		w.sleep(time.Duration(try) * w.span(time.Second, 5*time.Minute))
		each = w.register(&write{wish: asked}, nil)
	}
	for try := 0; each != nil && !each.seen.State.Settled() && try < 5 && !w.ended; try++ {
		switch {
		case each.origin == queue.Begun:
			w.attempt(each)
		case each.origin == queue.Proxied && !w.oneIn(8):
			w.waitAtGateway(each)
		default:
			return
		}
		if !each.seen.State.Settled() {
			w.sleep(pick(w, w.span(time.Second, 2*time.Minute), w.between(0, each.destination.window)))
		}
	}
}

// register gives the write that stands for a wish once its caller has been told so, or nil.
func (w *world) register(fresh *write, row *queue.Import) *write {
	p, d, holder := w.process, fresh.destination, cmp.Or(fresh.sameRow, w.holder(fresh.wish))
	if p.refresh(d); p.dead || d.file.broken || holder != nil && holder.forgotten {
		return nil
	}
	submission := queue.Submission{
		Destination: d.name, Origin: fresh.origin, Actor: "user", Key: fresh.key, NotAfter: fresh.notAfter, Import: row,
		EvidenceSet: fresh.evidenceSet, Unleased: fresh.unleased, Harmless: fresh.harmless,
		Method: http.MethodPost, Path: "/orders", GivenSHA256: queue.HashBody([]byte(fresh.body)), Request: fresh.request(),
	}
	if row != nil && row.Bodiless {
		submission.Request.Body = nil
	}
	waiting, known := fresh.origin == queue.Proxied && !w.oneIn(3), false
	rule := func(tx *storage.Tx, terms queue.Terms, now queue.Moment) (intent *queue.Intent, err error) {
		w.arriving, holder = fresh, cmp.Or(fresh.sameRow, w.holder(fresh.wish))
		if waiting {
			fresh.askedUntil, fresh.askedOf = now.Wall.Add(d.fixed.Timeout), p
			submission.AskedUntil = fresh.askedUntil
		}
		if row != nil {
			terms.Account = d.account
		}
		intent, known, err = queue.Register(tx, submission, terms, now)
		return intent, err
	}
	var intent *queue.Intent
	var err error
	if waiting {
		w.midway++
		intent, err = p.loop.Dispatch(p.ctx, d.name, rule, func() bool { return !known })
		w.midway--
		if err == nil && !known && intent.State == queue.Sending {
			w.reached("intent and attempt in one commit")
		}
	} else {
		intent, err = p.loop.Transact(d.name, rule)
	}
	if !w.judgeRegistration(fresh, holder, intent, err) {
		return nil
	}
	p.loop.Hasten(d.name)
	return w.byID[intent.ID]
}

// waitAtGateway asks for one attempt, and withdraws when its patience ends.
func (w *world) waitAtGateway(each *write) {
	p, terms := w.reach(each), each.destination.fixed
	if p == nil {
		return
	}
	patience := terms.ReplayAfter + terms.Timeout
	until := w.moment().Wall.Add(patience)
	if _, durable, _ := p.change(each, func(intent *queue.Intent, terms queue.Terms, now queue.Moment) error {
		intent.Ask(until, terms, now)
		return nil
	}); durable && (each.askedOf != p || until.After(each.askedUntil)) {
		each.askedUntil, each.askedOf = until, p
	}
	w.sleep(pick(w, patience, w.hop()))
	if _, durable, _ := p.change(each, func(intent *queue.Intent, _ queue.Terms, _ queue.Moment) error {
		intent.Withdraw()
		return nil
	}); durable {
		each.askedOf = nil
	}
}

// attempt gets leave, sends, and reports.
func (w *world) attempt(each *write) {
	p, d := w.reach(each), each.destination
	if p == nil {
		return
	}
	w.midway++
	account := p.loop.Witness(p.ctx, d.name, each.seen.Attempts() > 0)
	p.refresh(d)
	body, asked, upsets := pick(w, each.body, each.body, each.body, each.body, each.body, "other bytes"), w.moment(), w.upsets
	f, own, locked := d.file, d.account, w.now < d.lockedUntil
	var refused error
	intent, _, err := p.change(each, func(intent *queue.Intent, terms queue.Terms, now queue.Moment) error {
		terms.Account = account
		intent.Advance(terms, now)
		refused = intent.GiveLeave(queue.HashBody([]byte(body)), terms, now)
		return nil
	})
	w.midway--
	if cmp.Or(err, refused) != nil {
		return
	}
	w.require(body == each.body, oneKeyOneBody, each, "its caller got leave to send other bytes")
	// The caller dawdles, unless time could then pass that its clocks do not count.
	if allowed := intent.LastAttempt.SendBy.Sub(asked.Wall); !w.clocksTold {
		w.sleep(pick(w, 0, w.between(0, allowed)))
	}
	if locked || upsets != w.upsets || each.forgotten || each.leave.number != intent.Attempts() || !w.moment().Wall.Before(intent.LastAttempt.SendBy) {
		return
	}
	reply, _ := w.transmit(each, intent.Attempts(), f, own)
	w.report(each, intent.Attempts(), reply.Outcome)
}

func (w *world) report(each *write, attempt int, outcome queue.Outcome) {
	if w.strikes(noReport) {
		return
	}
	tell := func() {
		p := w.reach(each)
		if p == nil {
			return
		}
		report := cmp.Or(map[queue.Meaning]queue.Report{queue.Accepted: queue.Success, queue.Refused: queue.Reject}[outcome.Meaning], queue.Uncertain)
		_, durable, _ := p.change(each, func(intent *queue.Intent, terms queue.Terms, now queue.Moment) error {
			intent.Advance(terms, now)
			return intent.TakeReport(attempt, report, outcome.RemoteID, now)
		})
		if durable && report == queue.Success {
			each.acceptedIn = p
		}
	}
	if w.strikes(lateReport) {
		w.after(w.span(time.Second, time.Hour), tell)
	} else {
		tell()
	}
}

// importRow plays the other program that left a write in doubt, and then the operator who imports its log.
func (w *world) importRow(asked wish) {
	d, age := asked.destination, pick(w, w.span(time.Second, 48*time.Hour), w.between(0, asked.destination.window))
	if asked.notAfter = (time.Time{}); w.oneIn(10) {
		asked.key, asked.evidenceSet = "", false
	}
	fresh := &write{wish: asked, bodiless: w.oneIn(8)}
	age += d.fixed.ReplayAfter
	row := &queue.Import{SentAt: w.moment().Wall.Add(-age), Bodiless: fresh.bodiless, FirstTry: !w.clocksTold && w.oneIn(2)}
	firstTry := w.now - age
	if !row.FirstTry {
		firstTry -= w.longWait(d)
	} else if !asked.unleased && asked.key != "" {
		fresh.lease = lease{length: d.leaseLength(d.file), start: w.moment()}
	}
	original := &send{write: fresh, site: d.file.site, slot: slot{d.account, d.file.carriage, asked.key}, leftAt: firstTry, arrivesAt: firstTry, imported: true}
	fresh.sends = []*send{original}
	if w.oneIn(2) {
		original.site.receive(original)
	}
	w.addStrangers(fresh)
	if w.register(fresh, row) != nil && w.strikes(resubmitted) {
		w.sleep(w.span(time.Second, time.Hour))
		if !fresh.forgotten {
			w.register(&write{wish: asked, sameRow: fresh}, row)
		}
	}
}
