package simulation

import (
	"reflect"
	"slices"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/storage"
)

type step struct{ from, to queue.State }

// The kinds of event that people make.
const (
	confirmed = queue.EventKind(queue.Confirm)
	retried   = queue.EventKind(queue.OrderRetry)
	abandoned = queue.EventKind(queue.Abandon)
	cancelled = queue.EventKind(queue.Cancel)
	reopened  = queue.EventKind(queue.Reopen)
	disputed  = queue.EventKind(queue.Dispute)
	rejected  = queue.EventKind(queue.MarkRejected)
	reissued  = queue.EventKind(queue.Reissue)
)

// steps lists every change of state, with the kinds of event that may make it.
var steps = map[step][]queue.EventKind{
	{"", queue.Queued}:                 {queue.EventRegistered},
	{"", queue.Unknown}:                {queue.EventRegistered},
	{queue.Queued, queue.Sending}:      {queue.EventAttempt},
	{queue.Queued, queue.Cancelled}:    {cancelled, reissued},
	{queue.Queued, queue.Review}:       {queue.EventReview},
	{queue.Queued, queue.Confirmed}:    {queue.EventChecked},
	{queue.Sending, queue.Queued}:      {queue.EventOutcome},
	{queue.Sending, queue.Unknown}:     {queue.EventOutcome},
	{queue.Sending, queue.Rejected}:    {queue.EventOutcome},
	{queue.Sending, queue.Confirmed}:   {queue.EventOutcome, queue.EventChecked},
	{queue.Sending, queue.Review}:      {queue.EventReview},
	{queue.Unknown, queue.Sending}:     {queue.EventAttempt},
	{queue.Confirmed, queue.Confirmed}: {queue.EventAttempt},
	{queue.Unknown, queue.Review}:      {queue.EventReview},
	{queue.Unknown, queue.Confirmed}:   {queue.EventOutcome, queue.EventChecked, confirmed},
	{queue.Unknown, queue.Abandoned}:   {abandoned, reissued},
	{queue.Unknown, queue.Rejected}:    {rejected},
	{queue.Review, queue.Unknown}:      {retried},
	{queue.Review, queue.Queued}:       {retried},
	{queue.Review, queue.Confirmed}:    {queue.EventOutcome, queue.EventChecked, confirmed},
	{queue.Review, queue.Abandoned}:    {abandoned, reissued},
	{queue.Review, queue.Rejected}:     {rejected},
	{queue.Review, queue.Cancelled}:    {cancelled},
	{queue.Confirmed, queue.Review}:    {reopened, disputed},
	{queue.Abandoned, queue.Review}:    {reopened},
	{queue.Abandoned, queue.Confirmed}: {queue.EventOutcome, queue.EventChecked},
	{queue.Rejected, queue.Queued}:     {reopened},
	{queue.Rejected, queue.Review}:     {reopened, disputed},
	{queue.Rejected, queue.Confirmed}:  {queue.EventOutcome, queue.EventChecked},
	{queue.Cancelled, queue.Queued}:    {reopened},
	{queue.Cancelled, queue.Confirmed}: {queue.EventChecked},
}

// stepsAfterRestore are for a verdict in an older copy, which may have been overturned since.
var stepsAfterRestore = []step{{queue.Cancelled, queue.Review}, {queue.Cancelled, queue.Confirmed}}

// audit reads back every intent and its history.
func (w *world) audit() {
	if w.process.dead {
		return
	}
	w.must(w.process.store.View(func(tx *storage.Tx) error {
		for _, each := range w.writes {
			if each.forgotten {
				continue
			}
			intent, err := tx.Intent(each.id)
			if err != nil || intent.Version != each.seen.Version || intent.State != each.seen.State {
				w.fail(nothingIsDropped, each, "the store does not hold version %d: %v", each.seen.Version, err)
				return nil
			}
			history, err := tx.History(each.id)
			if err != nil {
				return err
			}
			w.judgeHistory(each, history)
		}
		return nil
	}))
}

func (w *world) judgeHistory(each *write, history []queue.Event) {
	known := len(each.history)
	if uint64(len(history)) != each.seen.Version || len(history) < known || known > 0 && !reflect.DeepEqual(history[:known], each.history) {
		w.fail(historyOnlyGrows, each, "its history has lost or changed an event")
		return
	}
	each.history = history
	var last queue.Event
	var found, keyed, proving, statements []string
	var failureTold bool
	for _, event := range history {
		w.require(event.Version == last.Version+1 && event.Actor != "" && event.Grounds != "" && !event.At.IsZero(),
			historyOnlyGrows, each, "event %d lacks its number, time, actor or grounds", event.Version)
		if made := (step{last.State, event.State}); made.from != made.to || event.Kind == queue.EventAttempt {
			w.require(slices.Contains(steps[made], event.Kind) || each.restores > 0 && slices.Contains(stepsAfterRestore, made),
				legalSteps, each, "event %d (%s) takes it from %s to %s", event.Version, event.Kind, made.from, made.to)
		}
		if event.Kind == queue.EventChecked {
			// A record that proved the write and has failed since is news once.
			failure := event.Evidence == queue.Proof && event.Check.Grade == queue.Conflict && !failureTold
			failureTold = failureTold || failure
			news := event.Evidence != last.Evidence || failure
			if source := event.Check.Source; source.Kind == queue.FromStatement {
				// A person is told once of each file that it was looked for in.
				said := source.SHA256 + string(event.Check.Grade)
				news, statements = news || !slices.Contains(statements, said), append(statements, said)
			}
			for _, shown := range event.Check.Records {
				news, found = news || !slices.Contains(found, shown.ID), append(found, shown.ID)
				if shown.HasKey {
					// A look-alike that turns out to bear the key is news once, as the second record of a duplicate is.
					news, keyed = news || !slices.Contains(keyed, shown.ID), append(keyed, shown.ID)
				}
				if event.Check.Grade == queue.Proof {
					// So is a record that was only ever a conflict, and now proves a second run.
					news, proving = news || !slices.Contains(proving, shown.ID), append(proving, shown.ID)
				}
			}
			w.require(news, historyOnlyGrows, each, "event %d is a check that found nothing new", event.Version)
		}
		// A new verdict can be put in question anew.
		failureTold = failureTold && event.State == last.State
		last = event
	}
	w.require(last.State == each.seen.State, historyOnlyGrows, each, "it is %s, and its history ends as %s", each.seen.State, last.State)
}

// waits reports whether only a person or a caller can have it sent.
func (each *write) waits() bool {
	return each.held || each.origin == queue.Begun || each.origin == queue.Proxied && !each.adopted && !each.destination.fixed.Unattended
}

// judgeRest is for a healed world in which nothing more is planned.
func (w *world) judgeRest() {
	w.now += time.Hour * 24
	for _, d := range w.destinations {
		for _, s := range d.sites {
			s.catchUp()
		}
	}
	w.audit()
	for _, each := range w.writes {
		if !each.forgotten {
			w.judgeEnd(each)
			w.judgeLateProof(each)
			w.judgePending(each)
		}
	}
}

func (w *world) judgeEnd(each *write) {
	intent := each.seen
	w.reached("at rest: " + string(intent.State))
	w.reached("evidence: " + string(intent.Evidence))
	flags := slices.Concat(intent.Flags, intent.Acknowledged)
	for _, flag := range flags {
		w.reached("flag: " + string(flag))
	}
	accepted := each.acceptedIn == w.process && !each.contested[each.acceptedAs]
	w.require(!accepted || proven(intent), proofCounts, each, "it is %s, though the publisher accepted it", intent.State)
	if intent.State.Settled() {
		return
	}
	w.require(slices.Contains(flags, queue.Overdue), nothingIsDropped, each, "it stays %s, and was never flagged overdue", intent.State)
	switch waits, late := each.waits(), !each.notAfter.IsZero(); {
	case intent.State == queue.Review:
	case intent.State == queue.Queued && late:
		w.require(waits || each.warnedLate, nothingIsDropped, each, "it will never be sent, and no flag has said so")
	case intent.State == queue.Queued, intent.State == queue.Unknown && each.harmless:
		w.require(waits, comesToRest, each, "it stays %s, and waits for nobody", intent.State)
	default:
		w.fail(comesToRest, each, "it stays %s", intent.State)
	}
}

// judgeLateProof demands that a record which was there to be found, well inside the week of slow checks, was found.
func (w *world) judgeLateProof(each *write) {
	intent, d := each.seen, each.destination
	onAPersonsWord := intent.State == queue.Abandoned || intent.State == queue.Rejected && intent.SettledBy == queue.ByOperator
	watched := intent.State == queue.Review || onAPersonsWord
	if !watched || !intent.Doubted || !d.fixed.CanCheck || intent.SentTo != d.file.site.url ||
		w.healedAt.Sub(intent.LastEnded.Wall) > 5*24*time.Hour || !d.file.site.showsKeys {
		return
	}
	for _, made := range d.file.site.records {
		setAside := intent.DisputedState != "" && each.shown[made.id] == queue.Proof
		// Another intent under a freed key may run long after this one's checks have ended.
		inTime := epoch.Add(made.at+w.wallAhead).Sub(intent.LastEnded.Wall) <= 6*24*time.Hour
		findable := made.proves(each) && made.slot.account == d.account && !made.spoiled && inTime
		w.require(!findable || setAside, proofCounts, each, "it stays %s, though a check would find %s", intent.State, made.id)
	}
}
