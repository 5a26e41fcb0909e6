package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/clock"
	"github.com/indoubt/indoubt/reconciler/service"
)

const (
	recordsPerPage = 100
	// checkable puts the first check so far off that none is made while the writes fall into doubt.
	checkable = `
[pace]
concurrency = 64
doubts = 0
[check]
path = %q
records = "$.items[*]"
id = "$.id"
key = "$.request_id"
match = { "$.order" = "$.order", "$.amount" = "$.amount" }
every = "20m"
for = "3h"
pages = 1000
next = { url = "$.next" }
`
)

// muteShop answers every write with an error, and has run it all the same.
type muteShop struct {
	records []string
	byKey   map[string]string
	mutex   sync.Mutex
	// reads holds every page that was asked for.
	reads []string
}

func newMuteShop(writes []service.Write) *muteShop {
	s := &muteShop{byKey: map[string]string{}}
	for n, write := range writes {
		s.records = append(s.records, fmt.Sprintf(`{"id":%q,"request_id":%q,%s`, remoteID(n), write.Key, write.Body[1:]))
		s.byKey[write.Key] = s.records[n]
	}
	return s
}

func (s *muteShop) ServeHTTP(answer http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodGet {
		answer.WriteHeader(http.StatusBadGateway)
		return
	}
	s.mutex.Lock()
	s.reads = append(s.reads, request.RequestURI)
	s.mutex.Unlock()
	answer.Header().Set("Content-Type", "application/json")
	query := request.URL.Query()
	if query.Has("request_id") {
		fmt.Fprintf(answer, `{"items":[%s]}`, s.byKey[query.Get("request_id")])
		return
	}
	start, _ := strconv.Atoi(query.Get("start"))
	end, next := min(start+recordsPerPage, len(s.records)), ""
	if end < len(s.records) {
		next = fmt.Sprintf(`,"next":"/refunds?start=%d"`, end)
	}
	fmt.Fprintf(answer, `{"items":[%s]%s}`, strings.Join(s.records[start:end], ","), next)
}

func checkRows() {
	writes := orders(scaled(10_000), randomKey)
	for _, way := range []struct {
		name, path string
		// readers is how many pages can be fetched at once.
		readers int
	}{{"key", "/refunds?request_id={key}", callers}, {"list", "/refunds", 1}} {
		publisher := newMuteShop(writes)
		server := httptest.NewServer(publisher)
		var pages []string
		times := inTurns(*rounds, func() float64 {
			publisher.reads = nil
			return settlesByCheck("check-"+way.name, server.URL, fmt.Sprintf(checkable, way.path), writes).Seconds()
		}, func() float64 {
			// A page that the service read twice is still fetched once.
			pages = distinct(publisher.reads)
			return barelySettles(server.URL, pages, way.readers, len(writes)).Seconds()
		}, func() float64 {
			return floorChecks(server.URL, fmt.Sprintf(checkable, way.path), writes).Seconds()
		})
		server.Close()
		atMost(3).report(fmt.Sprintf("settle %d by check, by %s", len(writes), way.name),
			fmt.Sprintf("%d pages, bare commits", len(pages)), seconds, times[0], times[1])
		noteFloor(seconds(times[2]), times[2]/times[1])
	}
}

func distinct(pages []string) []string { return slices.Compact(slices.Sorted(slices.Values(pages))) }

// listPage is as much of a page as it takes to match its records.
type listPage struct {
	Items []struct {
		ID        string `json:"id"`
		RequestID string `json:"request_id"`
		Order     int    `json:"order"`
		Amount    int    `json:"amount"`
	} `json:"items"`
	Next string `json:"next"`
}

// barelySettles fetches and decodes the pages, and meanwhile commits each record's id to a bare store.
func barelySettles(url string, pages []string, readers, records int) time.Duration {
	client := bareClient()
	store, end := openBareStore()
	defer end()
	found := make(chan string, records)
	var reading sync.WaitGroup
	defer reading.Wait()
	return timed(func() {
		reading.Go(func() {
			defer close(found)
			share(readers, len(pages), func(n int) {
				for _, record := range fetchPage(client, url+pages[n]).Items {
					found <- record.ID
				}
			})
		})
		share(callers, records, func(int) {
			id, more := <-found
			if !more {
				panic("the pages hold too few records")
			}
			store.commit("", []byte(id))
		})
	})
}

func fetchPage(client *http.Client, url string) (page listPage) {
	answer, err := client.Get(url)
	check(err)
	defer answer.Body.Close()
	check(json.Unmarshal(must(io.ReadAll(answer.Body)), &page))
	return page
}

// homeInDoubt gives a home, with no service running, in which all the writes are unknown.
func homeInDoubt(url, settings string, writes []service.Write) (home string, remove func()) {
	home, remove = scratchFolder()
	writeDestination(home, "shop", url, settings)
	opened := must(service.Open(service.Options{Home: home}))
	submitAll(opened, writes)
	for n := range writes {
		must(opened.Wait(context.Background(), service.Wait{ID: queue.ID(n + 1), Until: service.UntilOutcome}))
	}
	expectState(opened, queue.Unknown, len(writes))
	check(opened.Close())
	return home, remove
}

func settlesByCheck(name, url, settings string, writes []service.Write) time.Duration {
	home, remove := homeInDoubt(url, settings, writes)
	defer remove()
	const later = 30 * time.Minute
	opened := must(service.Open(service.Options{Home: home, Now: func() queue.Moment {
		now := clock.Now()
		now.Wall, now.Uptime = now.Wall.Add(later), now.Uptime+later
		return now
	}}))
	defer opened.Close()
	// The checks are under way already, so the clock starts before profiled collects the garbage.
	started := time.Now()
	var took time.Duration
	profiled(name, func() {
		awaitRest(opened)
		took = time.Since(started)
	})
	expectState(opened, queue.Confirmed, len(writes))
	return took
}
