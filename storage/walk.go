package storage

import (
	"bytes"
	"context"
	"fmt"
	"slices"
)

// depthMax is deeper than any sound tree.
const depthMax = 64

// walker visits all of a snapshot that can be reached, and goes on past what is damaged.
type walker struct {
	snapshot
	// fault is told of each damaged place. The other two may be nil. A path is a bucket's name after its parents'.
	fault    func(string)
	onBucket func(path [][]byte, sequence uint64) error
	onRecord func(path [][]byte, key, value []byte) error

	visited, taken []bool
}

// place is where in the tree a page hangs: its keys start with first and stay below limit.
type place struct {
	path         [][]byte
	first, limit []byte
	depth        int
}

func (p place) String() string {
	if len(p.path) == 0 {
		return "the list of buckets"
	}
	return fmt.Sprintf("%q", p.path[0])
}

// walk returns only the error of ctx or of a callback.
func (w *walker) walk(ctx context.Context) error {
	w.visited, w.taken = make([]bool, w.readable()), make([]bool, w.readable())
	if err := w.descend(ctx, w.root, place{}); err != nil {
		return err
	}
	free, list, err := w.freePages()
	if err != nil {
		w.fault(err.Error())
		return nil
	}
	w.take(w.freelist, list)
	for _, id := range free {
		if id < w.readable() && w.taken[id] {
			w.fault(fmt.Sprintf("page %d is both in use and free", id))
		}
	}
	return nil
}

func (w *walker) take(id uint64, content page) {
	pages := w.taken[id:][:int64(len(content))/w.pageSize]
	if slices.Contains(pages, true) {
		w.fault(fmt.Sprintf("page %d overlaps another", id))
	}
	for n := range pages {
		pages[n] = true
	}
}

func (w *walker) descend(ctx context.Context, id uint64, at place) error {
	content, err := w.page(id)
	switch {
	case err != nil:
		w.fault(fmt.Sprintf("in %s, %v", at, err))
	case w.visited[id]:
		w.fault(fmt.Sprintf("in %s, page %d is reached twice", at, id))
	default:
		w.visited[id] = true
		w.take(id, content)
		return w.read(ctx, content, at)
	}
	return nil
}

func (w *walker) read(ctx context.Context, content page, at place) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	kind := content.kind()
	if kind != leafPage && kind != branchPage || content.count() == 0 && (kind == branchPage || at.first != nil) || at.depth > depthMax {
		w.fault(fmt.Sprintf("in %s, a page has a wrong header", at))
		return nil
	}
	elements := w.elements(content, at)
	for n, each := range elements {
		var err error
		switch {
		case kind == branchPage:
			below := place{path: at.path, first: each.key, limit: at.limit, depth: at.depth + 1}
			if n+1 < len(elements) {
				below.limit = elements[n+1].key
			}
			err = w.descend(ctx, each.child, below)
		case each.isBucket:
			err = w.enter(ctx, each, at)
		case len(at.path) == 0:
			w.fault("the list of buckets holds something else")
		case w.onRecord != nil:
			err = w.onRecord(at.path, each.key, each.value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) elements(content page, at place) []element {
	elements, sound := make([]element, 0, min(content.count(), len(content)/elementBytes)), true
	for index := range content.count() {
		each, fits := content.element(index)
		if !fits {
			sound = false
			continue
		}
		if len(elements) > 0 {
			sound = sound && bytes.Compare(elements[len(elements)-1].key, each.key) < 0
		} else if at.first != nil {
			sound = sound && bytes.Equal(at.first, each.key)
		}
		sound = sound && (at.limit == nil || bytes.Compare(each.key, at.limit) < 0)
		elements = append(elements, each)
	}
	if !sound {
		w.fault(fmt.Sprintf("in %s, the keys of a page are out of place", at))
	}
	return elements
}

func (w *walker) enter(ctx context.Context, bucket element, parent place) error {
	at := place{path: append(slices.Clip(parent.path), bucket.key), depth: parent.depth + 1}
	if len(bucket.value) < bucketHeaderBytes {
		w.fault(fmt.Sprintf("%s has no header", at))
		return nil
	}
	if w.onBucket != nil {
		if err := w.onBucket(at.path, native.Uint64(bucket.value[8:])); err != nil {
			return err
		}
	}
	root, inline := native.Uint64(bucket.value), page(bucket.value[bucketHeaderBytes:])
	switch {
	case root != 0 && len(inline) == 0:
		return w.descend(ctx, root, at)
	case root != 0 || len(inline) < pageHeaderBytes || inline.kind() != leafPage || native.Uint64(inline) != 0:
		w.fault(fmt.Sprintf("%s has a wrong header", at))
	}
	if len(inline) < pageHeaderBytes {
		return nil
	}
	return w.read(ctx, inline, at)
}
