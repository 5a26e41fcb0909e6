package selector

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
	"golang.org/x/net/http/httpguts"
)

// Selector is an RFC 9535 JSONPath into the body, or one of header:NAME, query:NAME, query:*, body:text, body:sha256,
// graphql:operation, graphql:field and graphql:key. A nil Selector selects nothing.
type Selector struct {
	text         string
	path         *jsonpath.Path
	source, name string
	onlyNames    bool
}

// Looks reports whether text is meant as a selector.
func Looks(text string) bool {
	source, _, found := strings.Cut(text, ":")
	return strings.HasPrefix(text, "$") || found && slices.Contains([]string{"header", "query", "body", "graphql"}, source)
}

// Parse reads a selector.
func Parse(text string) (*Selector, error) {
	if strings.HasPrefix(text, "$") {
		path, err := jsonpath.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%q is not valid JSONPath (%s)", text, strings.TrimPrefix(err.Error(), "jsonpath: "))
		}
		return &Selector{text: text, path: path, onlyNames: isOnlyNames(path)}, nil
	}
	source, name, _ := strings.Cut(text, ":")
	switch {
	case source == "header" && httpguts.ValidHeaderFieldName(name),
		source == "query" && name != "",
		source == "graphql" && slices.Contains(graphQLNames, name),
		source == "body" && (name == "text" || name == "sha256"):
		return &Selector{text: text, source: source, name: name}, nil
	}
	return nil, fmt.Errorf("%q is not a selector", text)
}

func (s *Selector) String() string {
	if s == nil {
		return ""
	}
	return s.text
}

// ReadsBody reports whether the selector is useless without the whole body.
func (s *Selector) ReadsBody() bool {
	return s != nil && (s.path != nil || s.source == "body" || s.source == "graphql")
}

// Select gives the selected values. A null counts as no value.
func (s *Selector) Select(message *Message) []any {
	if s == nil || message == nil {
		return nil
	}
	if s.path == nil {
		var values []any
		for _, text := range s.texts(message) {
			values = append(values, text)
		}
		return values
	}
	if value, applies := s.named(message); applies {
		return value.alone()
	}
	if s.inPlace(message) != nil {
		var values []any
		for value := range s.picks(message) {
			values = append(values, value.value())
		}
		return values
	}
	document, ok := message.Document()
	if !ok {
		return nil
	}
	return slices.DeleteFunc(s.path.Select(document), func(value any) bool { return value == nil })
}

func (s *Selector) texts(message *Message) []string {
	switch {
	case s.source == "header":
		return message.Header.Values(s.name)
	case s.source == "query" && s.name == "*" && message.Query != "":
		return []string{message.Query}
	case s.source == "query":
		query, _ := url.ParseQuery(message.Query)
		return query[s.name]
	case s.source == "graphql":
		return message.graphQL().texts(s.name)
	case s.name == "sha256":
		sum := sha256.Sum256(message.Body)
		return []string{hex.EncodeToString(sum[:])}
	}
	return []string{string(message.Body)}
}

// First gives the first selected string or number that is not empty.
func (s *Selector) First(message *Message) string {
	if s == nil {
		return ""
	}
	value, applies := s.named(message)
	if !applies {
		return s.firstOfAll(message)
	}
	if value == nil {
		return ""
	}
	return value.scalar()
}

func (s *Selector) firstOfAll(message *Message) string {
	if s.inPlace(message) != nil {
		for value := range s.picks(message) {
			if text := value.scalar(); text != "" {
				return text
			}
		}
		return ""
	}
	for _, value := range s.Select(message) {
		if text := Scalar(value); text != "" {
			return text
		}
	}
	return ""
}

// ErrNoList means that a message lacks the list that should hold its records, which is not the same as an empty one.
var ErrNoList = errors.New("the list is missing")

// Records gives the objects that the selector picks. A selector that names a list picks its members.
func (s *Selector) Records(message *Message) ([]any, error) {
	document, ok := message.Document()
	if !ok || s.path == nil {
		return nil, ErrNoList
	}
	var records []any
	values := s.Select(message)
	for _, value := range values {
		if list, ok := value.([]any); ok {
			records = append(records, list...)
		} else {
			records = append(records, value)
		}
	}
	for _, record := range records {
		if _, ok := record.(map[string]any); !ok {
			return nil, ErrNoList
		}
	}
	if len(values) == 0 && !s.holdsList(document) {
		return nil, ErrNoList
	}
	return records, nil
}

// namedSegments is the start of the selector, for as long as it names one thing.
func (s *Selector) namedSegments() []*spec.Segment {
	segments := s.path.Query().Segments()
	named := 0
	for named < len(segments) && spec.Query(true, segments[:named+1]...).Singular() != nil {
		named++
	}
	return segments[:named]
}

// holdsList reports whether the last thing that the selector names is a list.
func (s *Selector) holdsList(document any) bool {
	containers := jsonpath.New(spec.Query(true, s.namedSegments()...)).Select(document)
	if len(containers) != 1 {
		return false
	}
	_, isList := containers[0].([]any)
	return isList
}
