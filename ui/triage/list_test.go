package triage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/triage"
)

var now = time.Date(2024, 6, 3, 9, 0, 0, 0, time.UTC)

func intent(id queue.ID, cause string) service.Intent {
	return service.Intent{ID: id, Version: 1, Destination: "d", Cause: cause, State: queue.Review}
}

func listOf(intents ...service.Intent) *triage.List {
	list := triage.NewList(triage.ByCause, false)
	for _, each := range intents {
		list.Put(each, true)
	}
	list.Arrange(now)
	list.Start()
	return list
}

// want compares the rows with a sketch: > is the cursor, * is selected, and brackets are gone.
func want(t *testing.T, list *triage.List, sketch string) {
	t.Helper()
	cursor, hasCursor := list.Cursor()
	var words []string
	for _, row := range list.Rows() {
		word := strings.TrimPrefix(row.Group.Name, "d · ") + ":"
		if row.Entry != nil {
			if word = row.Entry.ID.String(); row.Entry.Gone {
				word = "(" + word + ")"
			}
		}
		if list.Selected(row) {
			word += "*"
		}
		if hasCursor && cursor.Spot() == row.Spot() {
			word = ">" + word
		}
		words = append(words, word)
	}
	if got := strings.Join(words, " "); got != sketch {
		t.Fatalf("rows are %q, want %q", got, sketch)
	}
}

func changed(before service.Intent, change func(*service.Intent)) service.Intent {
	before.Version++
	change(&before)
	return before
}

func TestCursorAndSelectionFollowTheirIntentsThroughChanges(t *testing.T) {
	list := listOf(intent(5, "b"), intent(7, "b"), intent(9, "b"))
	list.Extend(2)
	want(t, list, "b: 5* >7* 9")

	list.Put(intent(1, "a"), true)
	list.Put(intent(6, "b"), true)
	want(t, list, "b: 5* >7* 9")
	list.Arrange(now)
	want(t, list, "a: 1 b: 5* 6 >7* 9")
}

func TestTheRowUnderTheCursorStaysUntilTheCursorLeaves(t *testing.T) {
	list := listOf(intent(1, "a"), intent(2, "a"), intent(3, "a"))
	list.Put(changed(intent(1, "a"), func(i *service.Intent) { i.Cause = "b" }), true)
	list.Arrange(now)
	want(t, list, "a: >1 2 3")
	list.Move(1)
	list.Put(changed(intent(2, "a"), func(i *service.Intent) { i.State = queue.Confirmed }), false)
	list.Arrange(now)
	want(t, list, "a: >(2) 3 b: 1")
	list.Move(1)
	list.Arrange(now)
	want(t, list, "a: >3 b: 1")
}

func TestAnOlderVersionIsIgnored(t *testing.T) {
	list := listOf(changed(intent(1, "a"), func(*service.Intent) {}))
	list.Put(intent(1, "b"), false)
	list.Arrange(now)
	want(t, list, "a: >1")
}

func TestAdvanceGoesToTheNextIntentAndAtTheEndToTheOneBefore(t *testing.T) {
	list := listOf(intent(1, "a"), intent(2, "a"), intent(3, "b"))
	list.Move(1)
	for _, step := range []struct {
		decided queue.ID
		sketch  string
	}{{2, "a: 1 b: >3"}, {3, "a: >1"}, {1, ""}} {
		list.Put(intent(step.decided, "settled"), false)
		list.Advance()
		list.Arrange(now)
		want(t, list, step.sketch)
	}
}

func TestALongListOpensAsGroupsWithTheAlarmingFirst(t *testing.T) {
	var intents []service.Intent
	for id := range queue.ID(100) {
		intents = append(intents, intent(id+1, "a"))
	}
	ending, holding, twice := intent(200, "ending"), intent(201, "b holds"), intent(202, "twice")
	ending.LeaseEndsAt.Time, holding.LeaseEndsAt.Time, twice.Flags = now.Add(time.Minute), now.Add(5*time.Hour), []queue.Flag{queue.Duplicated}
	list := listOf(append(intents, ending, holding, twice)...)
	want(t, list, ">twice: ending: b holds: a:")

	list.Put(twice, false)
	list.Arrange(now)
	want(t, list, ">twice: ending: b holds: a:")
	if !list.AdvanceIfGone() {
		t.Fatal("the cursor stayed on an empty group")
	}
	list.Arrange(now)
	want(t, list, ">ending: b holds: a:")
}

func TestSelectAllLeavesOutWhatHasNotBeenShown(t *testing.T) {
	list := listOf(intent(1, "a"), intent(2, "a"))
	list.Put(intent(3, "a"), true)
	list.SelectAll()
	list.Put(intent(4, "a"), true)
	list.Arrange(now)
	want(t, list, "a: >1* 2* 3 4")
}

func TestAPreviewIsPinnedToWhatWasSeen(t *testing.T) {
	list := listOf(intent(1, "a"), intent(2, "a"))
	list.SelectAll()
	list.Put(changed(intent(1, "a"), func(i *service.Intent) { i.Owner = "other" }), true)
	list.Put(changed(intent(2, "a"), func(i *service.Intent) { i.Evidence = queue.Likeness }), true)
	preview := service.Preview{Action: queue.Abandon, Safe: 2}
	for id := range queue.ID(2) {
		preview.Items = append(preview.Items, service.PreviewItem{Pick: service.Pick{ID: id + 1, Version: 2}, Class: service.Safe})
	}
	pinned := list.Pin(preview, list.Selection())
	if picks := pinned.Picks(true); !slices.Equal(picks, []service.Pick{{ID: 1, Version: 1}}) || pinned.Safe != 1 || pinned.Skipped != 1 {
		t.Fatalf("pinned preview = %+v", pinned)
	}
}

func BenchmarkArrange10000(b *testing.B) {
	list := listOf()
	for id := range queue.ID(10_000) {
		list.Put(intent(id+1, fmt.Sprint("cause ", id%8)), true)
	}
	for b.Loop() {
		list.Arrange(now)
	}
}

func TestTidyGivesTheRowsThatArrangeWould(t *testing.T) {
	list := listOf(intent(1, "a"), intent(2, "a"), intent(3, "a"))
	settled := intent(1, "a")
	settled.Version++
	list.Put(settled, false)
	list.Tidy(now)
	want(t, list, "a: >(1) 2 3")
	list.Move(1)
	list.Tidy(now)
	want(t, list, "a: >2 3")
	moved := intent(3, "a")
	moved.Version, moved.Destination = 2, "e"
	list.Put(moved, true)
	list.Tidy(now)
	want(t, list, "a: >2 e · a: 3")
}
