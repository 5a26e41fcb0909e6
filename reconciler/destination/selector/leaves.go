package selector

import (
	"bytes"
	"slices"
)

const (
	// leavesMax bounds the members that Leaves looks at.
	leavesMax = 10_000
	// leafBytesMax bounds the text of each.
	leafBytesMax = 4 << 10
)

// Leaf is a member of an object that is a number, or a string that is not empty. It may share the body's bytes.
type Leaf struct{ Name, Text []byte }

// member is a Leaf, or else has a value that may hold some. Value is raw text, or a part of a tree.
type member[Value any] struct {
	Leaf
	value Value
}

// Leaves gives those of the document, the outermost first, and within one object by name. It reports false if there is no document.
// It goes so many objects deep, looks only at the first item of a list, and gives only the start of a long text.
func (m *Message) Leaves(depth int) ([]Leaf, bool) {
	if text := m.asText(); text != nil {
		return leavesOf(text, depth, membersInText), true
	}
	document, ok := m.Document()
	return leavesOf(document, depth, membersInTree), ok
}

func leavesOf[Value any](document Value, depth int, membersIn func(value Value, most int) []member[Value]) []Leaf {
	leaves := make([]Leaf, 0, 8)
	level := []Value{document}
	left := leavesMax
	for range depth {
		var deeper []Value
		for _, value := range level {
			members := membersIn(value, left)
			left -= len(members)
			for _, each := range byName(members) {
				if len(each.Text) > 0 {
					leaves = append(leaves, each.Leaf)
				} else {
					deeper = append(deeper, each.value)
				}
			}
		}
		level = deeper
	}
	return leaves
}

// byName sorts the members. Of those with one name it keeps the last, as a tree does.
func byName[Value any](members []member[Value]) []member[Value] {
	slices.Reverse(members)
	slices.SortStableFunc(members, func(a, b member[Value]) int { return bytes.Compare(a.Name, b.Name) })
	return slices.CompactFunc(members, func(a, b member[Value]) bool { return bytes.Equal(a.Name, b.Name) })
}

// membersInText reads at most so many of an object, or of a list's first item.
func membersInText(value raw, most int) []member[raw] {
	if value.isList() {
		value = value.item(0)
	}
	if value == nil || !value.isObject() {
		return nil
	}
	members := make([]member[raw], 0, 8)
	at := cursor{parent: value}
	for len(members) < most && at.next() {
		text := at.child.scalarBytes()
		members = append(members, member[raw]{Leaf{at.name.unquoted(), text[:min(len(text), leafBytesMax)]}, at.child})
	}
	return members
}

// membersInTree is membersInText for a form or XML. Such a tree has few members, or it would be read in place.
func membersInTree(value any, _ int) []member[any] {
	if list, isList := value.([]any); isList && len(list) > 0 {
		value = list[0]
	}
	object, _ := value.(map[string]any)
	var members []member[any]
	for name, child := range object {
		text := Scalar(child)
		members = append(members, member[any]{Leaf{[]byte(name), []byte(text[:min(len(text), leafBytesMax)])}, child})
	}
	return members
}
