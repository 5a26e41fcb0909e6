package scenarios

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

func forTenant(key, tenant string) service.Write {
	write := writeOf(key)
	write.Headers = []queue.Header{{Name: "x-tenant", Value: tenant}}
	return write
}

func (w *world) isTwin(write service.Write) bool {
	return slices.Contains(must(w.Submit(w.ctx, write)).Flags, queue.Twin)
}

func TestOneKeyAtTwoAccountsIsTwoWrites(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, "")
	north := w.send(forTenant("pay", "north")).ID
	same(t, "another account, unlisted", refusal(w.Submit(w.ctx, forTenant("pay", "south"))), queue.BodyConflict)

	w.destination("d", w.publisher, "[key]\nscoped_by = [\"X-Tenant\"]\n")
	south := w.send(forTenant("pay", "south")).ID
	same(t, "the first account's intent", w.send(forTenant("pay", "north")).ID, north)
	same(t, "the second account's intent", w.send(forTenant("pay", "south")).ID, south)
	w.wire(2, 2)
}

func TestATwinIsFoundAcrossAnEditOfScopedBy(t *testing.T) {
	seller := func(key, name string) service.Write {
		write := writeOf("pay")
		write.Key = key
		write.Headers = []queue.Header{{Name: "Seller", Value: name}}
		return write
	}
	for _, edited := range []string{`[]`, `["Seller", "Region"]`} {
		t.Run(edited, func(t *testing.T) {
			w := newWorld(t, sandbox.Options{}, "[key]\nscoped_by = [\"Seller\"]\n")
			w.publisher.Fail(sandbox.LoseAnswer)
			w.send(seller("first", "a"))
			w.destination("d", w.publisher, "[key]\nscoped_by = "+edited+"\n")
			same(t, "for the same seller", w.isTwin(seller("second", "a")), true)
			same(t, "for another, while sellers are told apart", w.isTwin(seller("third", "b")), edited == `[]`)
		})
	}
}

func TestAnotherAccountInTheFileEndsTheLeases(t *testing.T) {
	w := newWorld(t, remembering, leaseSlow+"[headers]\nX-Tenant = \"north\"\n")
	id := w.lose("pay", sandbox.LoseAnswer)
	w.destination("d", w.publisher, leaseSlow+"[headers]\nX-Tenant = \"south\"\n")
	same(t, "reason", w.reaches(id, queue.Review).Reason, queue.DestinationChanged)
}

func TestAWriteIsNotCheckedInTheAccountThatTheFileHasSinceChosen(t *testing.T) {
	chooses := func(seller string) string {
		return "[key]\nscoped_by = [\"Seller\"]\n[headers]\nSeller = \"" + seller + "\"\n" + byKey
	}
	w := newWorld(t, sandbox.Options{}, chooses("a"))
	w.publisher.Fail(sandbox.Status(http.StatusInternalServerError))
	first := w.send(writeOf("pay")).ID
	w.destination("d", w.publisher, chooses("b"))
	same(t, "the second account's write", w.send(writeOf("pay")).ID, first+1)
	same(t, "evidence for the first", must(w.Check(w.ctx, first)).Evidence, queue.Inconclusive)
}

func TestAWriteIsNotCheckedInAnotherAccountThoughItsHeaderIsNotListed(t *testing.T) {
	const north, south = "[headers]\nX-Tenant = \"north\"\n", "[headers]\nX-Tenant = \"south\"\n"
	for name, edit := range map[string]struct{ before, after string }{"edited": {north, south}, "added": {"", south}, "removed": {north, ""}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sandbox.Options{}, edit.before)
			id := w.lose("pay", sandbox.LoseAnswer)
			w.stop()
			w.destination("d", w.publisher, edit.after+byKey)
			w.start()
			same(t, "in the other account", must(w.Check(w.ctx, id)).Evidence, queue.Inconclusive)
			w.destination("d", w.publisher, edit.before+byKey)
			must(w.Destinations(w.ctx))
			_, _ = w.Check(w.ctx, id) // The reconciler's own check may have come first.
			w.reaches(id, queue.Confirmed)
		})
	}
}

func TestAHeaderForOneRequestMakesNoOtherAccount(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, "")
	for _, requestID := range []string{"r1", "r2"} {
		write := writeOf("pay")
		write.Headers = []queue.Header{{Name: "X-Merchant-Request-Id", Value: requestID}}
		same(t, "the intent", w.send(write).ID, 1)
	}
	w.wire(1, 1)
}

func TestTwinsAreComparedWithoutThePlaceOfTheKey(t *testing.T) {
	for name, each := range map[string]struct{ tables, path, body, otherPath, otherBody string }{
		"a field":   {"[key]\nfield = \"ref\"\n", "/records", `{"ref":"a","n":1}`, "/records", `{"n":1.0,"ref":"b"}`},
		"a member":  {"[key]\nwire = \"$.meta.ref\"\n", "/records", `{"meta":{"ref":"a"},"n":1}`, "/records", `{"meta":{"ref":"b"},"n":1}`},
		"the query": {"[key]\nwire = \"query:ref\"\n", "/records?ref=a&n=1", `{}`, "/records?n=1&ref=b", `{}`},
		"the path":  {"[[route]]\npath = \"/records/{ref}\"\nkey.wire = \"{ref}\"\n", "/records/a", `{}`, "/records/b", `{}`},
		"a marker":  {"[key]\nmarker = \"text\"\n", "/records", `{"text":"hi"}`, "/records", `{"text":"hi\n\n<!-- indoubt:0a -->"}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, remembering, each.tables)
			w.publisher.Fail(sandbox.LoseAnswer)
			w.send(service.Write{Destination: "d", Key: "a", Path: each.path, Body: []byte(each.body)})
			same(t, "a twin", w.isTwin(service.Write{Destination: "d", Key: "b", Path: each.otherPath, Body: []byte(each.otherBody)}), true)
		})
	}
}

func TestAWriteWhoseCallerLeftMakesTwins(t *testing.T) {
	w := newWorld(t, remembering, "")
	answer := make(chan struct{})
	w.publisher.Fail(sandbox.After(answer, sandbox.OK))
	id := must(w.Submit(w.ctx, writeOf("charge"))).ID
	w.awaitRequests(1)
	gone, hangUp := context.WithCancel(w.ctx)
	hangUp()
	if _, err := w.host.Operations().Wait(gone, service.Wait{ID: id}); err == nil {
		t.Fatal("the wait outlived its caller")
	}
	close(answer)
	w.reaches(id, queue.Confirmed)
	rerun := writeOf("charge")
	rerun.Key = "drawn-anew"
	same(t, "a twin", w.isTwin(rerun), true)
}

func TestWhatARenamedFileLeavesBehindMakesTwins(t *testing.T) {
	w := newWorld(t, remembering, "")
	w.lose("pay", sandbox.LoseAnswer)
	folder := filepath.Join(w.home, "destinations")
	w.succeed(os.Rename(filepath.Join(folder, "d.toml"), filepath.Join(folder, "shop.toml")))
	again := writeOf("pay")
	again.Destination = "shop"
	same(t, "a twin", w.isTwin(again), true)
	w.wire(1, 1)
}

func TestAWriteWhoseCallerRanOutOfTimeMakesTwins(t *testing.T) {
	w := newWorld(t, remembering, "")
	answer := make(chan struct{})
	w.publisher.Fail(sandbox.After(answer, sandbox.OK))
	id := must(w.Submit(w.ctx, writeOf("charge"))).ID
	w.awaitRequests(1)
	same(t, "what the caller is told", must(w.Wait(w.ctx, service.Wait{ID: id, Timeout: time.Nanosecond})).State, queue.Sending)
	close(answer)
	w.reaches(id, queue.Confirmed)
	rerun := writeOf("charge")
	rerun.Key = "drawn-anew"
	same(t, "a twin", w.isTwin(rerun), true)
}

func TestOrderOutlastsAnEditOfTheHeadersThatChooseAnAccount(t *testing.T) {
	const byTenant, byBoth = `["X-Tenant"]`, `["X-Tenant", "X-Region"]`
	tables := func(list string) string {
		return "[key]\nwindow = \"1h\"\nscoped_by = " + list + "\n[replay]\nafter = \"10m\"\n"
	}
	for name, edit := range map[string]struct {
		before, after string
		stopped       bool
	}{
		"listed":               {"[]", byTenant, false},
		"listed while stopped": {"[]", byTenant, true},
		"another is added":     {byTenant, byBoth, false},
		"taken out":            {byTenant, "[]", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, remembering, tables(edit.before))
			revision := func(key, tenant string) service.Write {
				write := put(key, "/records/7")
				write.Headers = forTenant(key, tenant).Headers
				return write
			}
			w.publisher.Fail(sandbox.LoseRequest)
			older := w.send(revision("older", "north")).ID
			if edit.stopped {
				w.stop()
			}
			w.destination("d", w.publisher, tables(edit.after))
			if edit.stopped {
				w.start()
			}
			if edit.after != "[]" {
				w.send(revision("elsewhere", "south"))
				same(t, "superseded by another account", must(w.Show(w.ctx, older)).Reason == queue.Superseded, false)
			}
			same(t, "the newer write", w.send(revision("newer", "north")).State, queue.Confirmed)
			same(t, "why the older one waits", must(w.Show(w.ctx, older)).Reason, queue.Superseded)
			same(t, "its key", w.send(revision("older", "north")).ID, older)
		})
	}
}
