package selector

import (
	"bytes"
	"iter"
	"slices"
)

const (
	// eagerWeightMax is how much of a tree SelectLazily builds.
	eagerWeightMax = 1 << 20
	// What a value that is left as text costs, and each member of such an object once it is opened.
	lazyValueWeight, lazyMemberWeight = 64, 128
)

// SelectLazily is Select for values that go only to Same, Text, Scalar, Gist, Canonical and Members.
// It leaves large objects and lists as text, which those read in place.
func (s *Selector) SelectLazily(message *Message) []any {
	if value, applies := s.named(message); applies {
		return value.alone()
	}
	if s.inPlace(message) == nil {
		return s.Select(message)
	}
	return s.pickLazily(message)
}

func (s *Selector) pickLazily(message *Message) []any {
	var values []any
	eager := eagerWeightMax
	for value := range s.picks(message) {
		if eager > 0 {
			eager -= value.weight()
		}
		if eager > 0 || value.shape().depth > descentMax {
			values = append(values, value.value())
		} else {
			values = append(values, value.lazily())
		}
	}
	return values
}

// Heavier reports whether SelectLazily, and a comparison of what it gives, would take more than about so many bytes.
func (s *Selector) Heavier(message *Message, limit int) bool {
	if s.inPlace(message) == nil {
		return false
	}
	for value := range s.picks(message) {
		shape := value.shape()
		if shape.depth > descentMax {
			limit -= value.weight()
		} else {
			limit -= lazyValueWeight + lazyMemberWeight*shape.opened
		}
		if limit < 0 {
			return true
		}
	}
	return false
}

func (r raw) lazily() any {
	if r.isObject() || r.isList() {
		return r
	}
	return r.value()
}

type shape struct {
	// depth is counted no further than one past descentMax.
	depth int
	// opened is the most members that an object and those around it have before some point.
	opened int
}

func (r raw) shape() (found shape) {
	if !r.isObject() && !r.isList() {
		return found
	}
	var before [descentMax]int
	depth, opened := 0, 0
	for at := 0; at < len(r); at++ {
		switch r[at] {
		case '"':
			at = r.stringEnd(at) - 1
		case ':':
			opened++
			found.opened = max(found.opened, opened)
		case '{', '[':
			found.depth = max(found.depth, depth+1)
			if depth == descentMax {
				return found
			}
			before[depth] = opened
			depth++
		case '}', ']':
			depth--
			opened = before[depth]
		}
	}
	return found
}

// Members gives the members of a selected object. The map may be shared, and must not be altered.
func Members(value any) (members map[string]any, isObject bool) {
	text, isText := value.(raw)
	if !isText || !text.isObject() {
		members, isObject = value.(map[string]any)
		return members, isObject
	}
	members = map[string]any{}
	for name, member := range text.children() {
		members[string(name.unquoted())] = member.lazily()
	}
	return members, true
}

// itemsOf gives nil for anything but a list.
func itemsOf(value any) iter.Seq[any] {
	if list, isList := value.([]any); isList {
		return slices.Values(list)
	}
	text, isText := value.(raw)
	if !isText || !text.isList() {
		return nil
	}
	return func(yield func(any) bool) {
		for _, item := range text.children() {
			if !yield(item.lazily()) {
				return
			}
		}
	}
}

// sameLazily is Same where either value is text. It opens them one level at a time.
func sameLazily(sent, found any, loose bool) bool {
	ours, oursIsText := sent.(raw)
	theirs, theirsIsText := found.(raw)
	if oursIsText && theirsIsText && bytes.Equal(ours, theirs) {
		return true
	}
	if members, isObject := Members(sent); isObject {
		others, isObject := Members(found)
		return isObject && Same(members, others, loose)
	}
	if itemsOf(sent) == nil || itemsOf(found) == nil {
		return false
	}
	if oursIsText {
		return ours.sameItems(itemsOf(found), func(item, other any) bool { return Same(item, other, loose) })
	}
	return theirs.sameItems(itemsOf(sent), func(item, other any) bool { return Same(other, item, loose) })
}

func (r raw) sameItems(others iter.Seq[any], same func(item, other any) bool) bool {
	at := cursor{parent: r}
	for other := range others {
		if !at.next() || !same(at.child.lazily(), other) {
			return false
		}
	}
	return !at.next()
}

func isLazy(value any) bool {
	_, isText := value.(raw)
	return isText
}
