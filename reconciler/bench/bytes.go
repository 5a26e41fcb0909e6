package main

import (
	"fmt"
	"strings"
	"syscall"

	bolt "go.etcd.io/bbolt"

	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/storage"
)

// bytesRow weighs a store whose intents have gone the whole way through a running service, and are indexed for search.
func bytesRow() {
	writes := orders(scaled(100_000), randomKey)
	publisher := newShop()
	defer publisher.Close()
	home, remove := scratchFolder()
	defer remove()
	writeDestination(home, "shop", publisher.URL, leased)
	opened := must(service.Open(service.Options{Home: home}))
	settlesIn("bytes", opened, publisher, writes)
	check(opened.Close())

	finishIndexing(home)
	each := float64(bytesOnDisk(storeIn(home))) / float64(len(writes))
	atMost(2.5).report("store bytes for an intent", "its body", inBytes, each, bodyBytes)
	note("of which, in whole pages: %s", strings.Join(bytesByTable(storeIn(home), len(writes)), ", "))
}

// finishIndexing is for a home whose service has been closed.
func finishIndexing(home string) {
	store := must(storage.Open(storeIn(home)))
	for taken := 1; taken > 0; {
		taken = must(store.IndexSettled())
	}
	check(store.Close())
}

// bytesOnDisk counts free pages too, but not the hole that bbolt keeps at the end of its file.
func bytesOnDisk(path string) int64 {
	var status syscall.Stat_t
	check(syscall.Stat(path, &status))
	return status.Blocks * 512
}

func bytesByTable(path string, intents int) (shares []string) {
	db := must(bolt.Open(path, 0o600, &bolt.Options{ReadOnly: true}))
	defer db.Close()
	check(db.View(func(tx *bolt.Tx) error {
		return tx.ForEach(func(name []byte, table *bolt.Bucket) error {
			stats := table.Stats()
			each := (stats.BranchAlloc + stats.LeafAlloc) / intents
			if each > 0 {
				shares = append(shares, fmt.Sprintf("%s %d", name, each))
			}
			return nil
		})
	}))
	return shares
}
