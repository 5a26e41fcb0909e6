package selector

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath/spec"
)

// descentMax is the deepest nesting that .. searches in place, since each level reads the text below it again.
const descentMax = 64

// walker follows a JSONPath through text. Each method reports whether to go on.
type walker struct {
	message *Message
	yield   func(raw) bool
}

// inPlace gives the text to walk, or nil where the selector must use the tree.
func (s *Selector) inPlace(message *Message) raw {
	if s == nil || s.path == nil || message == nil {
		return nil
	}
	text := message.large()
	descends := slices.ContainsFunc(s.path.Query().Segments(), (*spec.Segment).IsDescendant)
	if text == nil || !descends || !text.isObject() && !text.isList() {
		return text
	}
	if _, depth := text.measure(); depth > descentMax {
		return nil
	}
	return text
}

// walk gives what the segments pick in a message that is read in place, nulls included.
func walk(message *Message, segments []*spec.Segment) iter.Seq[raw] {
	return func(yield func(raw) bool) {
		walker{message, yield}.follow(message.large(), segments)
	}
}

func (s *Selector) picks(message *Message) iter.Seq[raw] {
	return func(yield func(raw) bool) {
		unlessNull := func(value raw) bool { return value.isNull() || yield(value) }
		walker{message, unlessNull}.follow(message.large(), s.path.Query().Segments())
	}
}

func (w walker) follow(value raw, segments []*spec.Segment) bool {
	if len(segments) == 0 {
		return w.yield(value)
	}
	for _, step := range segments[0].Selectors() {
		if !w.take(value, step, segments[1:]) {
			return false
		}
	}
	return !segments[0].IsDescendant() || w.followEach(value.values(), segments)
}

func (w walker) followEach(values iter.Seq[raw], segments []*spec.Segment) bool {
	for value := range values {
		if !w.follow(value, segments) {
			return false
		}
	}
	return true
}

func (w walker) take(value raw, step spec.Selector, rest []*spec.Segment) bool {
	switch step := step.(type) {
	case spec.Name:
		member := value.member(string(step))
		return member == nil || w.follow(member, rest)
	case spec.Index:
		item := value.item(int(step))
		return item == nil || w.follow(item, rest)
	case spec.SliceSelector:
		return !value.isList() || w.followEach(value.slice(step), rest)
	case *spec.FilterSelector:
		return w.followEach(w.filter(value, step), rest)
	default:
		return w.followEach(value.values(), rest)
	}
}

// filter builds the tree of one child at a time, and of the whole only for a test that may look at it.
func (w walker) filter(value raw, test *spec.FilterSelector) iter.Seq[raw] {
	return func(yield func(raw) bool) {
		var root any
		if strings.Contains(test.String(), "$") {
			root, _ = w.message.Document()
		}
		for child := range value.values() {
			if test.Eval(child.value(), root) && !yield(child) {
				return
			}
		}
	}
}

func (r raw) item(index int) raw {
	if !r.isList() {
		return nil
	}
	if index < 0 {
		index += r.length()
	}
	for _, item := range r.children() {
		if index == 0 {
			return item
		}
		index--
	}
	return nil
}

func (r raw) slice(bounds spec.SliceSelector) iter.Seq[raw] {
	return func(yield func(raw) bool) {
		lower, upper := bounds.Bounds(r.length())
		step, index := bounds.Step(), 0
		var backwards []raw
		for _, item := range r.children() {
			if step > 0 && lower <= index && index < upper && (index-lower)%step == 0 && !yield(item) {
				return
			}
			if step < 0 && lower < index && index <= upper && (upper-index)%step == 0 {
				backwards = append(backwards, item)
			}
			index++
		}
		for _, item := range slices.Backward(backwards) {
			if !yield(item) {
				return
			}
		}
	}
}

// Finds reports whether the selector picks anything.
func (s *Selector) Finds(message *Message) bool {
	if s.inPlace(message) == nil {
		return len(s.Select(message)) > 0
	}
	return s.picksAny(message)
}

func (s *Selector) picksAny(message *Message) bool {
	for range s.picks(message) {
		return true
	}
	return false
}

// Texts gives the Text of each selected value, one at a time. With openLists a list stands for its items.
func (s *Selector) Texts(message *Message, openLists bool) iter.Seq[string] {
	if s.inPlace(message) == nil {
		return textsOf(s.Select(message), openLists)
	}
	return func(yield func(string) bool) {
		for value := range s.picks(message) {
			items := slices.Values([]raw{value})
			if openLists && value.isList() {
				items = value.values()
			}
			for item := range items {
				if !yield(item.text()) {
					return
				}
			}
		}
	}
}

func textsOf(values []any, openLists bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, value := range values {
			items, isList := value.([]any)
			if !isList || !openLists {
				items = []any{value}
			}
			for _, item := range items {
				if !yield(Text(item)) {
					return
				}
			}
		}
	}
}

func (r raw) text() string {
	if len(r) <= treeMax || !r.isObject() && !r.isList() {
		return Text(r.value())
	}
	text := jsontext.Value(bytes.Clone(r))
	_ = text.Format(append(slices.Clip(lenient), jsontext.ReorderRawObjects(true), jsontext.EscapeForJS(true))...) // It is valid.
	return string(text)
}
