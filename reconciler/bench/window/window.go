// Package window times the frames of a Fyne application for the benchmarks, which give it orders on standard input.
package window

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"fyne.io/fyne/v2"
)

// Load changes so many intents a second until its context ends, and returns how many it changed.
type Load func(ctx context.Context, perSecond int) int

// Follow prints a line once a frame with rows has been drawn, and then answers each order with a line:
//
//	change N   starts a load of N changes a second, and the count of frames
//	frames     ends both, and gives the mean frame time and its 95th percentile in seconds, and the changes a second
//
// At the end of the input the application quits.
func Follow(app fyne.App, hasRows func() bool, load Load) {
	var frames []time.Time
	// Fyne ticks an animation just before it draws, so the gap between two ticks is one frame with all its work.
	withRows := 0
	clock := fyne.NewAnimation(time.Hour, func(float32) {
		if frames = append(frames, time.Now()); withRows < 2 && hasRows() {
			if withRows++; withRows == 2 {
				fmt.Println("rows")
			}
		}
	})
	app.Lifecycle().SetOnStarted(clock.Start)
	go func() {
		defer fyne.Do(app.Quit)
		for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
			var perSecond int
			if _, err := fmt.Sscanf(orders.Text(), "change %d", &perSecond); err != nil {
				panic(err)
			}
			ctx, stop := context.WithCancel(context.Background())
			started, changed := time.Now(), make(chan int)
			go func() { changed <- load(ctx, perSecond) }()
			fyne.DoAndWait(func() { frames = nil })
			fmt.Println("started")
			orders.Scan()
			var drawn []time.Time
			fyne.DoAndWait(func() { drawn = slices.Clone(frames) })
			stop()
			mean, slow := summarise(drawn)
			fmt.Println(mean.Seconds(), slow.Seconds(), float64(<-changed)/time.Since(started).Seconds())
		}
	}()
}

func summarise(frames []time.Time) (mean, slow time.Duration) {
	gaps := make([]time.Duration, len(frames)-1)
	for n := range gaps {
		gaps[n] = frames[n+1].Sub(frames[n])
	}
	slices.Sort(gaps)
	return frames[len(gaps)].Sub(frames[0]) / time.Duration(len(gaps)), gaps[len(gaps)*95/100]
}
