// Command console is indoubt's window, hosting the service of the home that it is given, with its frames timed.
package main

import (
	"context"
	"log"
	"os"
	"runtime/pprof"
	"strings"
	"sync"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/bench/window"
	"github.com/indoubt/indoubt/reconciler/host"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui"
	"github.com/indoubt/indoubt/ui/desktop"
)

func main() {
	home := os.Args[1]
	if len(os.Args) > 2 {
		defer profile(os.Args[2])()
	}
	hosted := sync.OnceValue(func() *host.Host {
		started, err := host.Start(host.Options{Home: home})
		if err != nil {
			log.Fatal(err)
		}
		return started
	})
	app.SetMetadata(fyne.AppMetadata{Name: "indoubt", Migrations: map[string]bool{"fyneDo": true}})
	desktop.IndexFonts(home)
	application := app.NewWithID("")
	// The title names the row under the cursor, before the view and the program.
	hasRows := func() bool { return strings.Count(application.Driver().AllWindows()[0].Title(), " — ") == 2 }
	window.Follow(application, hasRows, func(ctx context.Context, perSecond int) int { return reassign(ctx, hosted().Operations(), perSecond) })
	ui.Run(context.Background(), application, ui.Options{
		Home: home, Connect: func(context.Context) (service.Operations, error) { return hosted().Operations(), nil },
	})
	if err := hosted().Close(); err != nil {
		log.Panic(err)
	}
}

// profile writes a CPU profile of the whole run, and one of the heap at its end.
func profile(prefix string) (end func()) {
	create := func(suffix string) *os.File {
		file, err := os.Create(prefix + suffix)
		if err != nil {
			log.Fatal(err)
		}
		return file
	}
	if err := pprof.StartCPUProfile(create(".prof")); err != nil {
		log.Fatal(err)
	}
	return func() {
		pprof.StopCPUProfile()
		if err := pprof.WriteHeapProfile(create("-heap.prof")); err != nil {
			log.Fatal(err)
		}
	}
}

// reassign changes the owners of the intents at the top of the list, those on the screen among them.
func reassign(ctx context.Context, operations service.Operations, perSecond int) (changed int) {
	if perSecond == 0 {
		return 0
	}
	page, err := operations.List(ctx, service.Query{Filter: service.Filter{View: service.NeedsYou}})
	if err != nil {
		log.Fatal(err)
	}
	var changing sync.WaitGroup
	defer changing.Wait()
	for started := time.Now(); ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		decision := queue.Decision{Action: queue.Assign, Owner: "shift-" + time.Now().Format("150405.000")}
		for ; changed < int(time.Since(started).Seconds()*float64(perSecond)); changed++ {
			id := page.Intents[changed%len(page.Intents)].ID
			changing.Go(func() {
				if _, err := operations.Decide(context.WithoutCancel(ctx), id, decision); err != nil {
					log.Fatal(err)
				}
			})
		}
	}
	return changed
}
