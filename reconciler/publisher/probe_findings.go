package publisher

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
)

// runCheck tells whether the read-back would have settled the test write.
func (r *prober) runCheck(ctx context.Context) {
	const tries, gap = 3, time.Second
	check := r.publisher.writeOf(r.request).route.Check
	if check == nil {
		r.say("There is no check for this write.")
		return
	}
	finding, _ := r.publisher.Check(ctx, r.intent, r.request, time.Now())
	for try := 1; try < tries && finding.Complete && len(finding.Records) == 0 && sleep(ctx, gap); try++ {
		finding, _ = r.publisher.Check(ctx, r.intent, r.request, time.Now())
	}
	ids := func(wanted func(queue.Record) bool) (ids []string) {
		for _, record := range finding.Records {
			if wanted(record) && !slices.Contains(ids, record.ID) {
				ids = append(ids, record.ID)
			}
		}
		return ids
	}
	proofs := ids(func(record queue.Record) bool { return record.HasKey && record.SameContent && !record.OtherAuthor })
	keyed := ids(func(record queue.Record) bool { return record.HasKey })
	for _, id := range keyed {
		r.left(id)
	}
	switch {
	case len(proofs) > 1:
		r.Verdict = Ignored
		r.say("The check proved the write by its key, and found it %d times: %s.", len(proofs), strings.Join(proofs, ", "))
	case len(proofs) == 1:
		r.say("The check proved the write by its key.")
	case len(keyed) > 0 && check.Records == nil:
		r.Verdict = Ignored
		r.say("The check found other content under the key: the first record was overwritten.")
	case len(keyed) > 0:
		r.say("The check found the key only with other content or another author; look at check.match.")
	case len(finding.Records) > 0:
		r.say("The check found a look-alike, which a person would have to confirm.")
	case finding.Complete:
		r.say("The check did not find the write in %s; the list lags, or [check] is wrong.", finding.Searched)
	default:
		r.say("The check was inconclusive: %s.", finding.Trouble)
	}
}

// measure repeats the write at growing gaps until it runs again or the time is up.
func (r *prober) measure(ctx context.Context, upTo time.Duration) {
	const precision = 100 * time.Millisecond
	for age := min(time.Second, upTo); ; age = min(2*age, upTo) {
		if !sleep(ctx, age-time.Since(r.answered)) {
			r.say("The measuring was stopped.")
			break
		}
		sent := time.Since(r.answered)
		verdict, finding := r.repeat(ctx)
		if verdict == Ignored {
			r.ForgottenAfter = time.Since(r.At).Truncate(precision) + precision
			r.say("The key was known after %s, and forgotten after %s, when a repeat %s.", r.RememberedFor, r.ForgottenAfter, finding)
			return
		}
		if verdict == Undecided {
			r.say("After %s a repeat %s.", sent.Round(precision), finding)
			break
		}
		if r.RememberedFor = sent.Truncate(precision); age == upTo {
			break
		}
	}
	if r.RememberedFor > 0 {
		r.say("The key was still known after %s.", r.RememberedFor)
	}
}

// conclude holds what was seen against what the destination declares.
func (r *prober) conclude() {
	window := r.publisher.destination.Terms.Window
	switch {
	case r.Verdict == Ignored && window > 0:
		r.say("The key is ignored, so the declared window does not hold and nothing may be replayed; look at key.header.")
	case r.Verdict == Ignored:
		r.say("The key is ignored, so a repeat of a write is a duplicate.")
	case r.Verdict == Undecided:
		r.say("That does not show whether the key is honoured; if answers hold an id, name it in answer.id and probe again.")
	case r.ForgottenAfter > 0 && window > r.RememberedFor:
		r.say("The declared window of %s is longer than the publisher was seen to remember; shorten key.window.", window)
	case window == 0:
		r.say("The key is honoured, but no window is declared, so nothing is replayed; set key.window to what the publisher promises.")
	}
}
