package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"log/slog"
	"net/http"
	"path/filepath"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/indoubt/indoubt/reconciler/service"
)

type refund struct {
	Key  string          `json:"key" river:"unique"`
	Path string          `json:"path"`
	Body json.RawMessage `json:"body"`
}

func (refund) Kind() string { return "refund" }

func openRiver(config river.Config) (client *river.Client[*sql.Tx], end func()) {
	folder, remove := scratchFolder()
	db := must(sql.Open("sqlite3", filepath.Join(folder, "river.db")+"?_journal_mode=WAL&_synchronous=FULL&_txlock=immediate&_stmt_cache_size=64"))
	// River's driver asks for one connection.
	db.SetMaxOpenConns(1)
	const full = 2
	var synchronous int
	check(db.QueryRow("PRAGMA synchronous").Scan(&synchronous))
	expect("SQLite's synchronous", synchronous, full)
	driver := riversqlite.New(db)
	config.Logger = slog.New(slog.DiscardHandler)
	must(must(rivermigrate.New(driver, &rivermigrate.Config{Logger: config.Logger})).Migrate(context.Background(), rivermigrate.DirectionUp, nil))
	return must(river.NewClient(driver, &config)), func() { check(db.Close()); remove() }
}

func insertAll(client *river.Client[*sql.Tx], writes []service.Write) {
	unique := &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true}}
	share(callers, len(writes), func(n int) {
		job := refund{Key: writes[n].Key, Path: writes[n].Path, Body: writes[n].Body}
		if must(client.Insert(context.Background(), job, unique)).UniqueSkippedAsDuplicate {
			panic("River took a new key for a known one")
		}
	})
}

func riverInserts(writes []service.Write) float64 {
	client, end := openRiver(river.Config{})
	defer end()
	return float64(len(writes)) / timed(func() { insertAll(client, writes) }).Seconds()
}

// riverSettles gives the rate at which jobs are inserted, sent and completed.
func riverSettles(writes []service.Write, cooldown time.Duration) float64 {
	publisher, sender, workers := newShop(), bareClient(), river.NewWorkers()
	defer publisher.Close()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[refund]) error {
		exchange(sender, http.MethodPost, publisher.URL+job.Args.Path, string(job.Args.Body), "Idempotency-Key", job.Args.Key)
		return nil
	}))
	client, end := openRiver(river.Config{
		Workers: workers, FetchCooldown: cooldown, FetchPollInterval: cooldown,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: callers}},
	})
	defer end()
	completed, unsubscribe := client.SubscribeConfig(&river.SubscribeConfig{ChanSize: len(writes), Kinds: []river.EventKind{river.EventKindJobCompleted}})
	defer unsubscribe()
	check(client.Start(context.Background()))
	defer func() { check(client.Stop(context.Background())) }()
	took := timed(func() {
		insertAll(client, writes)
		for range writes {
			<-completed
		}
	})
	expect("writes at River's publisher", int(publisher.writes.Load()), len(writes))
	return float64(len(writes)) / took.Seconds()
}
