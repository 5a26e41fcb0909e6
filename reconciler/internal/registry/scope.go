package registry

import (
	"slices"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/storage"
)

// scopeRules holds the queue.ScopeRule by which each destination's ordered intents are filed. No entry is the empty rule.
const scopeRules storage.Shelf[string] = "scope-rules"

// scopeLists holds the headers' names for each rule that any destination has had. So it needs no care when one is renamed.
const scopeLists storage.Shelf[[]string] = "scope-lists"

// rescopeChunk keeps one commit from holding up the writes that wait behind it.
const rescopeChunk = 500

// rescoping files a destination's ordered intents anew after an edit of key.scoped_by, even one made while no service ran.
// Order is kept within an account, so the writes from before the edit would else be strangers to those after it.
type rescoping struct {
	*Registry
	found *Loaded
	// needed is false if the intents are filed by the file's rule already.
	needed bool
	// done is the intents that have been filed, in order.
	done []queue.ID
	err  error
}

// startRescope files the intents that are stored. Once the loop has the file's terms, finish must follow.
func (r *Registry) startRescope(found *Loaded) *rescoping {
	run := &rescoping{Registry: r, found: found}
	run.err = r.Store.View(func(tx *storage.Tx) error {
		stored, _, err := scopeRules.Get(tx, found.Name)
		if storage.IsUnreadable(err) {
			run.needed = true
			return nil
		}
		run.needed = err == nil && stored != queue.ScopeRule(found.Destination.ScopedBy)
		return err
	})
	if run.needed {
		run.err = run.fileRest()
	}
	return run
}

// finish leaves the file in force if anything has failed, since the fault is the store's.
func (r *rescoping) finish() {
	if r.needed && r.err == nil {
		r.err = r.fileLatecomers()
	}
	r.found.misfiled = r.err != nil
	if r.err != nil {
		r.Log.Error("apply key.scoped_by to the stored intents", "name", r.found.Name, "error", r.err)
	}
}

// fileLatecomers is for the intents that came under the old terms since the start. Any after them are filed as they are registered.
// The rule is stored last, so a run that is cut short is made again.
func (r *rescoping) fileLatecomers() error {
	scopedBy := r.found.Destination.ScopedBy
	// This commit also waits for any that has read the old terms.
	if err := r.Store.Update(func(tx *storage.Tx) error { return keepScopeList(tx, scopedBy) }); err != nil {
		return err
	}
	if err := r.fileRest(); err != nil {
		return err
	}
	return r.Store.Update(func(tx *storage.Tx) error { return scopeRules.Put(tx, r.found.Name, queue.ScopeRule(scopedBy)) })
}

func (r *rescoping) fileRest() error {
	var all []queue.ID
	err := r.Store.View(func(tx *storage.Tx) error {
		all = tx.IDsAt(r.found.Name)
		return nil
	})
	if err != nil {
		return err
	}
	rest := slices.DeleteFunc(slices.Clone(all), func(id queue.ID) bool {
		_, isDone := slices.BinarySearch(r.done, id)
		return isDone
	})
	scopedBy := r.found.Destination.ScopedBy
	for chunk := range slices.Chunk(rest, rescopeChunk) {
		err := r.Store.UpdateReading(storage.Reads{IDs: chunk}, func(tx *storage.Tx) error { return rescopeAll(tx, chunk, scopedBy) })
		if err != nil {
			return err
		}
	}
	r.done = all
	return nil
}

func keepScopeList(tx *storage.Tx, scopedBy []queue.Header) error {
	if len(scopedBy) == 0 {
		return nil
	}
	var names []string
	for _, header := range scopedBy {
		names = append(names, header.Name)
	}
	return scopeLists.Put(tx, queue.ScopeRule(scopedBy), names)
}

// onceScopedBy gives the lists other than the destination's own, with the values that it sends. It passes over one that is damaged.
func onceScopedBy(tx *storage.Tx, parsed *destination.Destination) (lists [][]queue.Header) {
	for names := range scopeLists.Backward(tx) {
		var list []queue.Header
		for _, name := range names {
			list = append(list, queue.Header{Name: name, Value: parsed.Headers.Get(name)})
		}
		if list != nil && !slices.Equal(list, parsed.ScopedBy) {
			lists = append(lists, list)
		}
	}
	return lists
}

func rescopeAll(tx *storage.Tx, ids []queue.ID, scopedBy []queue.Header) error {
	for _, id := range ids {
		err := queue.Rescope(tx, id, scopedBy)
		if err != nil && !storage.IsUnreadable(err) {
			return err
		}
	}
	return nil
}
