//go:build !headless

package ui

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/demo"
	"github.com/indoubt/indoubt/reconciler/service"
)

// verdicts is what an operator would make of each of Monday's groups, by the name that the window gives it.
var verdicts = map[string]struct {
	action queue.Action
	note   string
	risky  bool
}{
	"payments · key on another record":        {queue.Abandon, "another refund has the key", false},
	"payments · replays used up, not found":   {queue.OrderRetry, "the outage is over", false},
	"email · no lease":                        {queue.Abandon, "one too few beats one too many", false},
	"tickets · lease ended, look-alike found": {queue.Confirm, "same subject and text", false},
	"tickets · lease ended, not found":        {queue.OrderRetry, "none is in the helpdesk", true},
}

func TestMondaysBacklogIsClearedInSixtyKeystrokes(t *testing.T) {
	const backlog, keystrokesMax = 400, 60
	binary()
	monday := must(demo.Start(t.Context(), demo.Options{Monday: true, Drift: 20 * time.Second}))
	defer monday.Close()
	ops := monday.Operations()
	// The window opens first, so that it has to follow the backlog as it grows.
	window := openWindow(t, monday.Home(), 1240, 760)
	if err := monday.Err(); err != nil {
		t.Fatal(err)
	}
	before := must(ops.Status(t.Context()))
	window.AwaitTitle(fmt.Sprintf(`Needs you \(%d\)`, before.NeedsPerson))
	window.Press("2")
	window.AwaitTitle(`Checking \(`)
	window.Press("1")
	picture(window, "monday")

	for left := before.NeedsPerson; left > 0; {
		group := window.AwaitTitle(fmt.Sprintf(`^(.* · .*) — Needs you \(%d\)`, left))[1]
		verdict, expected := verdicts[group]
		if !expected {
			t.Fatalf("the cursor is on the group %q", group)
		}
		window.Press(verbs[verdict.action].key)
		window.Type(verdict.note)
		var size int
		must(fmt.Sscan(window.AwaitTitle(`^` + verbs[verdict.action].label + ` (\d+) writes`)[1], &size))
		if verdict.risky {
			window.Press("Tab", "r", "i", "s", "k")
		}
		picture(window, fmt.Sprint("monday-preview-", size))
		window.Press("Return")
		window.AwaitTitle(`^Bulk \w+ \d+: done`)
		picture(window, fmt.Sprint("monday-result-", size))
		window.Press("Return")
		left -= size
		window.Await("the cursor to move on", func() bool { return !regexp.MustCompile(`^(Bulk|` + group + `)`).MatchString(window.Title()) })
	}
	if t.Logf("%d keystrokes", window.Keystrokes); window.Keystrokes > keystrokesMax {
		t.Errorf("it took %d keystrokes, want at most %d", window.Keystrokes, keystrokesMax)
	}
	// The gaps between checks have grown by now, so the last few proofs are fetched instead of waited for.
	window.Await("the slow refunds", func() bool {
		slow := must(ops.List(t.Context(), service.Query{Filter: service.Filter{View: service.Checking}, Limit: 1})).Intents
		if len(slow) > 0 {
			_, _ = ops.Check(t.Context(), slow[0].ID) // It is refused if the reconciler came first.
		}
		return len(slow) == 0
	})
	window.Press("4")
	window.AwaitTitle(fmt.Sprintf(`Settled \(%d\)`, backlog))

	if before.Views[service.Checking] == 0 {
		t.Error("the reconciler had nothing left to change while the backlog was cleared")
	}
	if tally := monday.Tally(); tally.Duplicates != 0 {
		t.Errorf("the publishers count %+v", tally)
	}
	accountFor(t, ops, backlog)
}

// accountFor wants each intent to have been proved by the reconciler, or decided once in a bulk action that lists it.
func accountFor(t *testing.T, ops service.Operations, backlog int) {
	inBulk := map[queue.ID]uint64{}
	for _, bulk := range must(ops.Bulks(t.Context())) {
		for _, result := range must(ops.Bulk(t.Context(), bulk.ID)).Results {
			if inBulk[result.ID] = bulk.ID; result.Outcome != service.OutcomeDone {
				t.Errorf("bulk action %d has the result %+v", bulk.ID, result)
			}
		}
	}
	for id := range queue.ID(backlog) {
		detail := must(ops.Show(t.Context(), id+1))
		var decided []queue.Event
		for _, action := range decisions {
			if event := lastOf(detail, action); event.Version != 0 {
				decided = append(decided, event)
			}
		}
		proved := len(decided) == 0 && detail.SettledBy == queue.ByCheck
		if !proved && (len(decided) != 1 || decided[0].Bulk != inBulk[detail.ID] || decided[0].Bulk == 0 || decided[0].Grounds == "" || !detail.State.Settled()) {
			t.Errorf("the history does not account for intent %d, which is %s: %+v", detail.ID, detail.State, decided)
		}
	}
}
