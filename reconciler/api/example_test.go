package api_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/indoubt/indoubt/reconciler/api"
	"github.com/indoubt/indoubt/reconciler/host"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

// A refund's answer is lost. The service replays it inside the lease, and running the job again makes no second refund.
func ExampleClient() {
	home, publisher, stop := startExampleService()
	defer stop()
	publisher.Fail(sandbox.LoseAnswer)

	ctx := context.Background()
	client := api.NewClient(home) // host.DefaultHome gives the user's own.
	defer client.Close()
	refund := service.Write{Destination: "orders", Key: "refund-1182", Path: "/refunds", Body: []byte(`{"amount": 4900}`)}
	for range 2 {
		submitted, err := client.Submit(ctx, refund)
		if err != nil {
			log.Print(err) // Submitting it again under the same key is always safe.
			return
		}
		intent, err := client.Wait(ctx, service.Wait{ID: submitted.ID, Timeout: time.Minute})
		if err != nil {
			log.Print(err)
			return
		}
		fmt.Printf("intent %d is %s by %s as %s; known before: %t\n", intent.ID, intent.State, intent.SettledBy, intent.RemoteID, submitted.Replay)
	}
	fmt.Println("refunds made:", len(publisher.Records()))
	// Output:
	// intent 1 is confirmed by replay as r1; known before: false
	// intent 1 is confirmed by replay as r1; known before: true
	// refunds made: 1
}

// startExampleService stands in for `indoubt serve`, and for a publisher that remembers keys for a day.
func startExampleService() (home string, publisher *sandbox.Publisher, stop func()) {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	home, err := os.MkdirTemp("", "idt")
	must(err)
	publisher, err = sandbox.Start(sandbox.Options{Window: 24 * time.Hour})
	must(err)
	hosted, err := host.Start(host.Options{Home: home})
	must(err)
	_, err = hosted.Operations().SaveDestination(context.Background(), service.DestinationForm{Name: "orders", Settings: map[string]string{
		"profile": "http", "url": publisher.URL(), "key.window": "24h", "replay.after": "10ms", "answer.id": "$.id",
	}})
	must(err)
	return home, publisher, func() {
		must(hosted.Close())
		publisher.Close()
		must(os.RemoveAll(home))
	}
}
