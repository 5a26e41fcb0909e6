package selector

import (
	"bytes"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

// isOnlyNames reports whether each step of a path is one name, as in most.
func isOnlyNames(path *jsonpath.Path) bool {
	for _, segment := range path.Query().Segments() {
		steps := segment.Selectors()
		_, isName := steps[0].(spec.Name)
		if !isName || len(steps) > 1 || segment.IsDescendant() {
			return false
		}
	}
	return true
}

// asText gives the JSON of a message that is read in place, or whose small body is JSON. It is nil for any other.
func (m *Message) asText() raw {
	text := m.large()
	if text != nil || len(m.Body) > treeMax {
		return text
	}
	m.smallOnce.Do(func() { m.small = validRaw(bytes.TrimPrefix(m.Body, []byte("\xef\xbb\xbf"))) })
	return m.small
}

// named follows a path of names through JSON, which is far quicker than a tree. The value is nil if there is none.
// It does not apply to any other selector or message, nor where it finds an object or a list.
func (s *Selector) named(message *Message) (value raw, applies bool) {
	if s == nil || !s.onlyNames || message == nil {
		return nil, false
	}
	value = message.asText()
	if value == nil {
		return nil, false
	}
	for _, segment := range s.path.Query().Segments() {
		name := segment.Selectors()[0].(spec.Name)
		value = value.member(string(name))
		if value == nil {
			return nil, true
		}
	}
	if value.isNull() {
		return nil, true
	}
	return value, !value.isObject() && !value.isList()
}

// alone gives a value as a selection.
func (r raw) alone() []any {
	if r == nil {
		return []any{}
	}
	return []any{r.value()}
}
