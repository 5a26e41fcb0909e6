package scenarios

import (
	"fmt"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

func (w *world) ids(query service.Query) string {
	var ids []queue.ID
	for {
		page := must(w.List(w.ctx, query))
		for _, intent := range page.Intents {
			ids = append(ids, intent.ID)
		}
		if query.After = page.Next; page.Next == 0 {
			return fmt.Sprint(ids)
		}
	}
}

func TestListFiltersSearchesAndPages(t *testing.T) {
	w := newWorld(t, remembering, "[answer]\nid = \"$.id\"\n")
	w.send(service.Write{Destination: "d", Path: "/records", Key: "refund-1182", Body: []byte(`{"a":{"b":{"order":9007199254740993,"town":"Örebro"}}}`)})
	w.reaches(w.lose("doubtful", sandbox.LoseAnswer), queue.Review)
	w.lose("refused", sandbox.Status(400))
	twin := writeOf("doubtful")
	twin.Key = "rerun"
	w.send(twin)
	w.later(time.Hour)
	last := w.send(writeOf("last"))
	must(w.Decide(w.ctx, 2, queue.Decision{Action: queue.Assign, Owner: "night-shift"}))

	for want, filters := range map[string][]service.Filter{
		"[1 2 3 4 5]": {{}, {Destination: "d"}},
		"[1]":         {{Search: "1182"}, {Search: "9007199254740993"}, {Search: "öREBRO refund"}, {Search: "r1"}},
		"[2]":         {{Reason: queue.NoLease}, {Owner: "night-shift"}, {Cause: "no lease"}},
		"[2 4]":       {{View: service.NeedsYou}, {Search: "doubtful"}, {IDs: []queue.ID{4, 2, 2}}},
		"[1 3 5]":     {{View: service.Settled}, {States: []queue.State{queue.Confirmed, queue.Rejected}}},
		"[4]":         {{Flag: queue.Twin}},
		"[5]":         {{Search: last.BodySHA256[:8]}, {Since: last.CreatedAt.Add(-time.Minute)}},
		"[]":          {{Destination: "other"}, {Search: "9007199254740992"}, {View: service.Waiting}},
	} {
		for _, filter := range filters {
			same(t, fmt.Sprintf("%+v", filter), w.ids(service.Query{Filter: filter, Limit: 2}), want)
		}
	}
	same(t, "newest first", w.ids(service.Query{NewestFirst: true, Limit: 2}), "[5 4 3 2 1]")
	same(t, "a misspelt state", refusal(w.List(w.ctx, service.Query{Filter: service.Filter{States: []queue.State{"reveiw"}}})), queue.Invalid)
	same(t, "views", fmt.Sprint(must(w.Status(w.ctx)).Views), "map[checking:0 needs-you:2 settled:3 waiting:0]")
}
