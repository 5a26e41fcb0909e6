package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/indoubt/indoubt/reconciler/service"
)

// flat is how much more memory ten times the rows may take.
const flat = 1.5

// privateMemory is a process's resident memory that no file backs, which leaves out the store's pages in the system's cache.
func privateMemory(pid int) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "RssAnon:")
	return 1024 * must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
}

func peakMemory(work func()) (peak float64) {
	done := make(chan struct{})
	go func() { defer close(done); work() }()
	for ticks := time.Tick(20 * time.Millisecond); ; {
		peak = max(peak, privateMemory(os.Getpid()))
		select {
		case <-done:
			return peak
		case <-ticks:
		}
	}
}

// moveRows runs in a process of its own, so that its memory is its own.
func moveRows(rows int) {
	publisher := newShop()
	defer publisher.Close()
	folder, remove := scratchFolder()
	defer remove()
	file := must(os.Create(filepath.Join(folder, "doubtful.csv")))
	defer file.Close()
	text := bufio.NewWriter(file)
	fmt.Fprintln(text, "destination,key,sent_at,path,body")
	for n := range rows {
		fmt.Fprintf(text, `shop,%s,%s,/refunds,"{""order"":%s,""amount"":%d,""currency"":""eur""}"`+"\n",
			orderKey(n), sentAt(n).Format(time.RFC3339), orderNumber(n), n%50_000)
	}
	check(text.Flush())
	must(file.Seek(0, io.SeekStart))

	home := filepath.Join(folder, "home")
	writeDestination(home, "shop", publisher.URL, "")
	opened := must(service.Open(service.Options{Home: home}))
	measure := func(name string, work func() int) {
		debug.FreeOSMemory()
		var took time.Duration
		peak := peakMemory(func() { took = profiled(name, func() { expect("rows of the "+name, work(), rows) }) })
		fmt.Println(took.Seconds(), peak)
	}
	measure("import", func() int {
		return must(opened.Import(context.Background(), file, service.ImportOptions{}, nil)).Imported
	})
	// The export would otherwise be charged, in some runs, for the indexing that the import has left.
	check(opened.Close())
	finishIndexing(home)
	opened = must(service.Open(service.Options{Home: home}))
	defer func() { check(opened.Close()) }()
	measure("export", func() int {
		return must(opened.Export(context.Background(), io.Discard, service.ExportOptions{Format: service.FormatCSV}))
	})
}

func transferRows() {
	type cost struct{ time, memory float64 }
	move := func(rows int) (costs [2]cost) {
		mover := startChild(self("-move", strconv.Itoa(rows)))
		defer mover.close()
		for n := range costs {
			must(fmt.Sscan(mover.answer(), &costs[n].time, &costs[n].memory))
		}
		return costs
	}
	rows := scaled(100_000)
	few, many := move(rows), move(10*rows)
	for n, name := range []string{"import", "export"} {
		work, reference := fmt.Sprintf("%s %d rows", name, 10*rows), fmt.Sprintf("%d rows", rows)
		atMost(12).report(work, reference, seconds, many[n].time, few[n].time)
		atMost(flat).report(work+", peak memory", reference, megabytes, many[n].memory, few[n].memory)
	}
}
