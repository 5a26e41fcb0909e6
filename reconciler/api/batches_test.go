package api

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

// batchClient calls a service whose one destination, shop, is paused.
func batchClient(t *testing.T) *Client {
	t.Helper()
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nonexistent")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home := t.TempDir()
	publisher, err := sandbox.Start(sandbox.Options{})
	must(err)
	t.Cleanup(publisher.Close)
	opened, err := service.Open(service.Options{Home: home})
	must(err)
	t.Cleanup(func() { _ = opened.Close() })
	listener, err := Listen(home)
	must(err)
	server := &http.Server{Handler: Handler(opened)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	_, err = opened.SaveDestination(t.Context(), service.DestinationForm{
		Name: "shop", Settings: map[string]string{"profile": "http", "url": publisher.URL()},
	})
	must(err)
	_, err = opened.PauseDestination(t.Context(), "shop", true)
	must(err)
	return NewClient(home)
}

func refund(key, body string) service.Write {
	return service.Write{Destination: "shop", Key: key, Path: "/records", Body: []byte(body)}
}

func TestEachWriteOfABatchStandsOrFallsByItself(t *testing.T) {
	client := batchClient(t)
	batch := service.Batch{Writes: []service.Write{
		refund("a", "1"), refund("a", "1"), refund("a", "2"), refund("\xff", "3"), refund("", "4"),
		{Destination: "nowhere", Key: "b", Path: "/records"}, refund("c", "5"),
	}}
	for _, want := range [][]string{
		{"1 false", "1 true", "body-conflict", "invalid", "invalid", "invalid", "2 false"},
		{"1 true", "1 true", "body-conflict", "invalid", "invalid", "invalid", "2 true"},
	} {
		answer, err := client.SubmitBatch(t.Context(), batch)
		var got []string
		for _, each := range answer.Results {
			if each.Error != nil {
				got = append(got, string(each.Error.Code))
			} else {
				got = append(got, fmt.Sprint(each.Intent.ID, each.Intent.Replay))
			}
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestABatchSaysWhichOfItsWritesAreHeldAsTwins(t *testing.T) {
	answer, err := batchClient(t).SubmitBatch(t.Context(), service.Batch{Writes: []service.Write{refund("a", "1"), refund("b", "1")}})
	if err != nil {
		t.Fatal(err)
	}
	for n, want := range []service.Registered{
		{ID: 1, Version: 1, Key: "a", State: queue.Queued},
		{ID: 2, Version: 2, Key: "b", State: queue.Queued, Held: true},
	} {
		if got := answer.Results[n].Intent; got == nil || *got != want {
			t.Errorf("write %d gave %+v, want %+v", n, got, want)
		}
	}
}

func TestABatchIsRegisteredInOrderUpToItsLimit(t *testing.T) {
	client := batchClient(t)
	var batch service.Batch
	for n := range service.BatchWritesMax + 1 {
		batch.Writes = append(batch.Writes, refund(fmt.Sprint("key-", n), fmt.Sprint(n)))
	}
	_, err := submitBatch.call(t.Context(), client, batch)
	if refusal, refused := errors.AsType[*queue.Refusal](err); !refused || refusal.Code != queue.Invalid {
		t.Fatalf("one write too many gave %v", err)
	}
	batch.Writes = batch.Writes[1:]
	answer, err := client.SubmitBatch(t.Context(), batch)
	if err != nil || len(answer.Results) != service.BatchWritesMax {
		t.Fatalf("got %d results, %v", len(answer.Results), err)
	}
	for n, each := range answer.Results {
		if each.Intent == nil || each.Intent.ID != queue.ID(n+1) || string(each.Intent.Key) != batch.Writes[n].Key {
			t.Fatalf("write %d gave %+v, %v", n, each.Intent, each.Error)
		}
	}
}
