package selector

import (
	"bytes"
	"slices"
)

// leavesMax bounds the members that Leaves looks at.
const leavesMax = 10_000

// Leaf is a member of an object that is a number, or a string that is not empty. It may share the body's bytes.
type Leaf struct{ Name, Text []byte }

// Leaves gives those of the document, the outermost first, and within one object by name. It reports false if there is no document.
// It goes so many objects deep, and looks only at the first item of a list.
func (m *Message) Leaves(depth int) ([]Leaf, bool) {
	document, ok := m.JSON()
	if !ok || len(document) == 0 {
		return nil, false
	}
	leaves := make([]Leaf, 0, 8)
	level := []raw{document}
	left := leavesMax
	for range depth {
		var deeper []raw
		for _, value := range level {
			members := value.firstObject().members(left)
			left -= len(members)
			for _, each := range byName(members) {
				if each.value.isObject() || each.value.isList() {
					deeper = append(deeper, each.value)
				} else if text := each.value.scalarBytes(); len(text) > 0 {
					leaves = append(leaves, Leaf{Name: each.name, Text: text})
				}
			}
		}
		level = deeper
	}
	return leaves, true
}

// firstObject gives the value if it is an object, or the first item of a list if that is one, and else nil.
func (r raw) firstObject() raw {
	if r.isList() {
		r = r.item(0)
	}
	if r == nil || !r.isObject() {
		return nil
	}
	return r
}

type rawMember struct {
	name  []byte
	value raw
}

// members reads at most so many of an object, which may be nil.
func (r raw) members(most int) []rawMember {
	if r == nil {
		return nil
	}
	members := make([]rawMember, 0, 8)
	at := cursor{parent: r}
	for len(members) < most && at.next() {
		members = append(members, rawMember{name: at.name.unquoted(), value: at.child})
	}
	return members
}

// byName sorts the members. Of those with one name it keeps the last, as a tree does.
func byName(members []rawMember) []rawMember {
	slices.Reverse(members)
	slices.SortStableFunc(members, func(a, b rawMember) int { return bytes.Compare(a.name, b.name) })
	return slices.CompactFunc(members, func(a, b rawMember) bool { return bytes.Equal(a.name, b.name) })
}
