package mcp

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

func TestAMessageWaitsWhileCallsHoldTooMuch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		paced := newInput(strings.NewReader("next"))
		releaseFirst := paced.hold(heldMax)
		releaseSecond := paced.hold(1)
		read := make(chan string, 1)
		go func() { read <- string(must(io.ReadAll(paced))) }()
		synctest.Wait()
		if len(read) > 0 {
			t.Fatal("the message did not wait")
		}

		releaseFirst()
		if got := <-read; got != "next" {
			t.Errorf("read %q", got)
		}
		releaseSecond()
		if !paced.mayBeBehind() {
			t.Error("other messages may still wait behind that one")
		}
	})
}

// byLines is a second agent, which knows when the server has taken each message from the pipe.
func (a *agent) byLines() (send func(line string), receive func() string) {
	options := Options{Version: "0", Destinations: []string{"shop"}}
	options.Connect = func(context.Context) (service.Operations, error) { return a.service, nil }
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan error, 1)
	go func() { served <- Serve(a.ctx, options, serverIn, serverOut) }()
	a.t.Cleanup(func() {
		_ = clientOut.Close()
		_ = clientIn.Close()
		<-served
	})
	answers := bufio.NewReader(clientIn)
	send = func(line string) { must(io.WriteString(clientOut, line+"\n")) }
	receive = func() string { return must(answers.ReadString('\n')) }
	send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":` +
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"0"}}}`)
	receive()
	send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return send, receive
}

func TestACallThatWaitedMakesItsRepeatATwinSinceItsCancellationMayWaitToo(t *testing.T) {
	a := newAgent(t, "")
	send, receive := a.byLines()
	call := func(id, arguments string) string {
		return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"send","arguments":` + arguments + `}}`
	}
	release := make(chan struct{})
	a.publisher.Fail(sandbox.After(release, sandbox.OK))
	// Spaces count as arguments, and cost less than a body does.
	send(call("1", refund("large", "1"+strings.Repeat(" ", heldMax))))
	a.succeed(a.publisher.Await(a.ctx, func() bool { return a.publisher.Tally().Requests == 1 }))
	send(call("2", refund("first", "2")))
	close(release)
	for range 2 {
		if answer := receive(); !strings.Contains(answer, `"state":"confirmed"`) {
			t.Fatalf("a call gave %s", answer)
		}
	}
	a.call("send", refund("second", "2"), false, `"twin"`)
	a.wantSent("1", "2")
}
