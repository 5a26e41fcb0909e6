package main

import (
	"encoding/binary"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"github.com/indoubt/indoubt/reconciler/service"
)

// bareGroupCommit gives the rate of a writer that appends the bodies to one bucket and does nothing else.
func bareGroupCommit(writes []service.Write) float64 {
	folder, remove := scratchFolder()
	defer remove()
	db := must(bolt.Open(filepath.Join(folder, "bare.db"), 0o600, nil))
	defer db.Close()
	type pending struct {
		body []byte
		done chan struct{}
	}
	waiting := make(chan pending, callers)
	defer close(waiting)
	go func() {
		for first := range waiting {
			group := []pending{first}
			for len(waiting) > 0 {
				group = append(group, <-waiting)
			}
			check(db.Update(func(tx *bolt.Tx) error {
				bucket := must(tx.CreateBucketIfNotExists([]byte("writes")))
				bucket.FillPercent = 1
				for _, each := range group {
					check(bucket.Put(binary.BigEndian.AppendUint64(nil, must(bucket.NextSequence())), each.body))
				}
				return nil
			}))
			for _, each := range group {
				close(each.done)
			}
		}
	}()
	return float64(len(writes)) / timed(func() {
		share(callers, len(writes), func(n int) {
			done := make(chan struct{})
			waiting <- pending{writes[n].Body, done}
			<-done
		})
	}).Seconds()
}
