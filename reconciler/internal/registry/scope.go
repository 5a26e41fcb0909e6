package registry

import (
	"errors"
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

// tryRescope leaves the file in force if it fails, since the fault is the store's.
func (r *Registry) tryRescope(found *Loaded) {
	err := r.rescope(found.Name, found.Destination.ScopedBy)
	found.misfiled = err != nil
	if err != nil {
		r.Log.Error("apply key.scoped_by to the stored intents", "name", found.Name, "error", err)
	}
}

// rescope files a destination's ordered intents anew after an edit of key.scoped_by, even one made while no service ran.
// Order is kept within an account, so the writes from before the edit would else be strangers to those after it.
// The rule is stored last, so a run that is cut short is made again.
func (r *Registry) rescope(name string, scopedBy []queue.Header) error {
	rule := queue.ScopeRule(scopedBy)
	var ids []queue.ID
	var filed bool
	err := r.Store.View(func(tx *storage.Tx) error {
		stored, _, err := scopeRules.Get(tx, name)
		if err != nil && !storage.IsUnreadable(err) {
			return err
		}
		filed = err == nil && stored == rule
		if !filed {
			ids = tx.IDsAt(name)
		}
		return nil
	})
	if err != nil || filed {
		return err
	}
	for chunk := range slices.Chunk(ids, rescopeChunk) {
		err := r.Store.UpdateReading(storage.Reads{IDs: chunk}, func(tx *storage.Tx) error { return rescopeAll(tx, chunk, scopedBy) })
		if err != nil {
			return err
		}
	}
	return r.Store.Update(func(tx *storage.Tx) error {
		return errors.Join(keepScopeList(tx, scopedBy), scopeRules.Put(tx, name, rule))
	})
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
