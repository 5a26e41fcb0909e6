package kills

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

// judge holds the store against the callers and the publishers, and sums up.
func (tr *trial) judge(all []service.Intent) string {
	stored, states := map[string]service.Intent{}, map[queue.State]int{}
	for _, intent := range all {
		if other, twice := stored[string(intent.Key)]; twice {
			tr.t.Errorf("key %s names intents %d and %d", intent.Key, other.ID, intent.ID)
		}
		stored[string(intent.Key)] = intent
		states[intent.State]++
	}
	for key, told := range tr.told {
		if kept := stored[key]; kept.ID != told.ID || kept.Version < told.Version || told.State.Settled() && kept.State != told.State {
			tr.t.Errorf("an acknowledged intent was lost or went back:\ntold %+v\nkept %+v", told, kept)
		}
	}
	var requests, records int
	for _, d := range tr.destinations {
		tr.judgeRequests(d, stored)
		tr.judgeVerdicts(d, all)
		requests, records = requests+d.publisher.Tally().Requests, records+d.publisher.Tally().Records
	}
	cutShort := tr.attemptsCutShort(all)
	if cutShort == 0 || states[queue.Confirmed] == 0 {
		tr.t.Errorf("%d attempts were cut short and %d intents confirmed, so the kills showed nothing", cutShort, states[queue.Confirmed])
	}
	return fmt.Sprintf("%d intents (%d acknowledged), %d attempts cut short by a kill, %d requests, %d effects; at rest %v",
		len(all), len(tr.told), cutShort, requests, records, states)
}

func (tr *trial) judgeRequests(d destination, stored map[string]service.Intent) {
	for _, request := range d.publisher.Requests() {
		switch intent := stored[request.Key]; {
		case intent.Destination != d.name || intent.FirstSentAt.IsZero():
			tr.t.Errorf("%s got key %q, of which the store has no attempt", d.name, request.Key)
		case !bytes.Equal(request.Body, bodyOf(request.Key)):
			tr.t.Errorf("%s got key %s with the body %s", d.name, request.Key, request.Body)
		case request.Repeat > 0 && !d.leased:
			tr.t.Errorf("%s gives no lease, and got key %s again", d.name, request.Key)
		}
	}
}

func (tr *trial) judgeVerdicts(d destination, all []service.Intent) {
	effects := map[string][]string{}
	for _, record := range d.publisher.Records() {
		effects[record.Key] = append(effects[record.Key], record.ID)
	}
	for _, intent := range all {
		switch ran := effects[string(intent.Key)]; {
		case intent.Destination != d.name:
		case len(ran) > 1:
			tr.t.Errorf("intent %d took effect %d times at %s", intent.ID, len(ran), d.name)
		case intent.State == queue.Confirmed && slices.Equal(ran, []string{string(intent.RemoteID)}):
		case intent.State == queue.Rejected && len(ran) == 0:
		case intent.State == queue.Review && intent.Reason == reviewReasons[d.leased] && (!d.checked || len(ran) == 0):
		default:
			tr.t.Errorf("intent %d at %s rests as %s (reason %q, record %q), and its effects are %v", intent.ID, d.name, intent.State, intent.Reason, intent.RemoteID, ran)
		}
	}
}

// reviewReasons holds the only cause for review with a lease and without. A kill must not cost a lease, nor pass for a restore.
var reviewReasons = map[bool]queue.Reason{true: queue.RepeatRejected, false: queue.NoLease}

func (tr *trial) attemptsCutShort(all []service.Intent) (count int) {
	for _, intent := range all {
		if intent.SettledBy == queue.ByAnswer {
			continue
		}
		detail, err := tr.client.Show(tr.t.Context(), intent.ID)
		tr.must(err)
		for _, attempt := range detail.Attempts {
			if strings.Contains(attempt.Detail, "the service stopped") {
				count++
			}
		}
	}
	return count
}
