package selector

import (
	"bytes"
	"encoding/json"
	"iter"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// raw is the text of one JSON value that is known to be valid, with no space around it.
// Reading it in place costs no memory, where a tree of it can take a hundred times its size.
type raw []byte

func validRaw(text []byte) raw {
	if !jsontext.Value(text).IsValid(lenient...) {
		return nil
	}
	return bytes.TrimSpace(text)
}

func (r raw) isObject() bool { return r[0] == '{' }
func (r raw) isList() bool   { return r[0] == '[' }
func (r raw) isNull() bool   { return r[0] == 'n' }

// value builds the tree.
func (r raw) value() any {
	switch r[0] {
	case '"':
		return string(r.unquoted())
	case 't', 'f', 'n', '{', '[':
		value, _ := parseJSON(r)
		return value
	}
	return json.Number(r)
}

// scalar is Scalar, and builds no tree.
func (r raw) scalar() string { return string(r.scalarBytes()) }

func (r raw) scalarBytes() []byte {
	switch r[0] {
	case '"':
		return r.unquoted()
	case 't', 'f', 'n', '{', '[':
		return nil
	}
	return r
}

func (r raw) unquoted() []byte {
	inside := r[1 : len(r)-1]
	if bytes.IndexByte(inside, '\\') < 0 && utf8.Valid(inside) {
		return inside
	}
	text, _ := jsontext.AppendUnquote(nil, []byte(r)) // Bad UTF-8 is replaced.
	return text
}

// spells reports whether a string is this text. It spares most names the unquoting.
func (r raw) spells(text string) bool {
	first := r[1]
	if text != "" && first != text[0] && first != '\\' && first < utf8.RuneSelf {
		return false
	}
	return string(r.unquoted()) == text
}

// cursor stands on one member of an object, or one item of a list. Unlike an iterator, it allocates nothing.
type cursor struct {
	parent raw
	end    int
	// name is quoted, and nil for an item. A name may come twice.
	name, child raw
}

func (c *cursor) next() bool {
	r := c.parent
	if !r.isObject() && !r.isList() {
		return false
	}
	at := r.nextStart(max(c.end, 1))
	if at == len(r)-1 {
		return false
	}
	if r.isObject() {
		c.name = r[at:r.stringEnd(at)]
		at = r.nextStart(at + len(c.name))
	}
	c.end = r.valueEnd(at)
	c.child = r[at:c.end]
	return true
}

func (r raw) children() iter.Seq2[raw, raw] {
	return func(yield func(name, child raw) bool) {
		at := cursor{parent: r}
		for at.next() {
			if !yield(at.name, at.child) {
				return
			}
		}
	}
}

// values gives the children as a tree would hold them: of the members with one name, only the last.
func (r raw) values() iter.Seq[raw] {
	return func(yield func(raw) bool) {
		var left map[string]int32
		if r.isObject() {
			left = map[string]int32{}
			for name := range r.children() {
				left[string(name.unquoted())]++
			}
		}
		for name, child := range r.children() {
			if name != nil && left[string(name.unquoted())] > 1 {
				left[string(name.unquoted())]--
			} else if !yield(child) {
				return
			}
		}
	}
}

// member gives the last member of that name, or nil.
func (r raw) member(wanted string) (found raw) {
	if !r.isObject() {
		return nil
	}
	at := cursor{parent: r}
	for at.next() {
		if at.name.spells(wanted) {
			found = at.child
		}
	}
	return found
}

func (r raw) length() (count int) {
	for range r.children() {
		count++
	}
	return count
}

func (r raw) nextStart(at int) int {
	for r[at] <= ' ' || r[at] == ',' || r[at] == ':' {
		at++
	}
	return at
}

func (r raw) stringEnd(start int) int {
	for at := start + 1; ; {
		quote := at + bytes.IndexByte(r[at:], '"')
		backslashes := 0
		for r[quote-1-backslashes] == '\\' {
			backslashes++
		}
		at = quote + 1
		if backslashes%2 == 0 {
			return at
		}
	}
}

// valueEnd is for a child, which a bracket or a comma always follows.
func (r raw) valueEnd(start int) int {
	switch r[start] {
	case '"':
		return r.stringEnd(start)
	case '{', '[':
		length, _ := r[start:].measure()
		return start + length
	}
	end := start
	for r[end] > ' ' && r[end] != ',' && r[end] != ']' && r[end] != '}' {
		end++
	}
	return end
}

// measure gives the length and the nesting of the object or list that the text starts with.
func (r raw) measure() (length, deepest int) {
	depth := 0
	for at := 0; ; at++ {
		switch r[at] {
		case '"':
			at = r.stringEnd(at) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
			if depth == 0 {
				return at + 1, deepest
			}
		}
	}
}

// weight is about how many bytes the tree would take.
func (r raw) weight() int {
	const perObject, perValue = 320, 40
	if !r.isObject() && !r.isList() {
		return len(r) + perValue
	}
	values := bytes.Count(r, []byte(",")) + bytes.Count(r, []byte("["))
	return len(r) + perObject*bytes.Count(r, []byte("{")) + perValue*values
}
