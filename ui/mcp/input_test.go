package mcp

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/indoubt/indoubt/queue"
)

func TestAMessageWaitsWhileCallsHoldTooMuch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		paced := newInput(strings.NewReader("next"))
		releaseFirst := paced.hold(heldMax)
		releaseSecond := paced.hold(2 * largeBody)
		read := make(chan string, 1)
		go func() { read <- string(must(io.ReadAll(paced))) }()
		synctest.Wait()
		if len(read) > 0 || !paced.isBehind() {
			t.Fatal("the message did not wait")
		}

		releaseFirst()
		if got := <-read; got != "next" {
			t.Errorf("read %q", got)
		}
		if !paced.isBehind() {
			t.Error("the second call may still have a cancellation on its way")
		}
		releaseSecond()
		if paced.isBehind() {
			t.Error("it stays behind with no call under way")
		}
	})
}

func TestACallThatMayHaveBeenCancelledUnseenMakesItsRepeatATwin(t *testing.T) {
	a := newAgent(t, "")
	crowded := &server{Options: Options{Destinations: []string{"shop"}}, input: &input{behind: true}, operations: a.service}
	told, err := crowded.send(a.ctx, sendArguments{Destination: "shop", Path: "/refunds", Key: "first", Body: []byte(`{"n": 1}`)})
	if err != nil || told.State != queue.Confirmed {
		t.Fatalf("got %+v, %v", told, err)
	}
	a.call("send", refund("second", `{"n": 1}`), false, `"twin"`)
	a.wantSent(`{"n":1}`)
}
