// Package selector picks values out of requests and answers, and fills templates with them.
//
// Values are what encoding/json decodes, with every number kept as a json.Number so that none is rounded.
package selector

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// depthMax bounds the nesting of forms and XML.
const depthMax = 32

// Message is a request, an answer, or one record in an answer. It is safe for concurrent use.
type Message struct {
	Header http.Header
	// Query is a request's raw query.
	Query string
	Body  []byte

	once     sync.Once
	document any
	parsed   bool

	// text is the document of a message that selectors read in place.
	textOnce sync.Once
	text     raw
	// small is a small body that is JSON, which only the simplest selectors read in place.
	smallOnce sync.Once
	small     raw

	graphQLOnce  sync.Once
	graphQLParts graphQL
}

// Record makes a message of a value that was selected from an answer.
func Record(value any, header http.Header) *Message {
	record := &Message{Header: header}
	record.once.Do(func() { record.document, record.parsed = value, true })
	return record
}

// Document is the body as JSON values. Forms and XML are given the same shape.
// The tree can take a hundred times the body's size, so use a selector, Member or Outline on a body that may be large.
func (m *Message) Document() (any, bool) {
	text := m.large()
	m.once.Do(func() {
		if text != nil {
			m.document, m.parsed = parseJSON(text)
		} else {
			m.document, m.parsed = parse(m.Header.Get("Content-Type"), m.Body)
		}
	})
	return m.document, m.parsed
}

func parse(contentType string, body []byte) (any, bool) {
	// A large body comes here only if it is not JSON.
	mayBeJSON := len(body) <= treeMax
	body = bytes.TrimPrefix(body, []byte("\xef\xbb\xbf"))
	if mayBeJSON {
		if value, ok := parseJSON(body); ok {
			return value, true
		}
	}
	if read := formIn(contentType, body); read != nil {
		return parseForm(read)
	}
	if isXML(contentType) {
		value, err := parseXML(xml.NewDecoder(bytes.NewReader(body)), 0)
		return value, err == nil
	}
	return nil, false
}

func isXML(contentType string) bool {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	return mediaType == "application/xml" || mediaType == "text/xml"
}

// formReader gives each field of a form in turn, and reports whether the form is sound.
type formReader func(each func(name, value string)) bool

// formIn gives nil for a body of another type.
func formIn(contentType string, body []byte) formReader {
	switch mediaType, parameters, _ := mime.ParseMediaType(contentType); mediaType {
	case "application/x-www-form-urlencoded":
		return func(each func(name, value string)) bool { return readPairs(body, each) }
	case "multipart/form-data":
		return func(each func(name, value string)) bool { return readParts(body, parameters["boundary"], each) }
	}
	return nil
}

func parseForm(read formReader) (any, bool) {
	form := map[string]any{}
	if !read(func(name, value string) { setFormField(form, name, value) }) {
		return nil, false
	}
	return form, true
}

func readPairs(body []byte, each func(name, value string)) bool {
	for pair := range bytes.SplitSeq(body, []byte("&")) {
		rawName, rawValue, _ := strings.Cut(string(pair), "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		if nameErr != nil || valueErr != nil {
			return false
		}
		if name != "" {
			each(name, value)
		}
	}
	return true
}

// readParts gives a file's name in place of its content.
func readParts(body []byte, boundary string, each func(name, value string)) bool {
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for count := 0; ; count++ {
		part, err := parts.NextPart()
		if err != nil {
			return errors.Is(err, io.EOF) && count > 0
		}
		value := []byte(part.FileName())
		if len(value) == 0 {
			if value, err = io.ReadAll(part); err != nil {
				return false
			}
		}
		each(part.FormName(), string(value))
	}
}

// stepsOf splits a field's name at its brackets. One that ends in [] is listed.
func stepsOf(name string) (steps []string, listed bool) {
	name, listed = strings.CutSuffix(name, "[]")
	// SplitN makes room for as many steps as it is allowed.
	most := min(strings.Count(name, "[")+1, depthMax)
	return strings.SplitN(strings.ReplaceAll(name, "]", ""), "[", most), listed
}

// setFormField reads a[b]=1 as an object, and a[]=1 or a repeated name as a list.
func setFormField(form map[string]any, name, value string) {
	steps, listed := stepsOf(name)
	for _, step := range steps[:len(steps)-1] {
		inner, ok := form[step].(map[string]any)
		if !ok {
			inner = map[string]any{}
			form[step] = inner
		}
		form = inner
	}
	addMember(form, steps[len(steps)-1], value, listed)
}

func addMember(object map[string]any, name string, value any, listed bool) {
	switch earlier := object[name].(type) {
	case []any:
		object[name] = append(earlier, value)
	case nil:
		object[name] = value
		if listed {
			object[name] = []any{value}
		}
	default:
		object[name] = []any{earlier, value}
	}
}

// parseXML reads up to the end of the open element. One with children is an object, any other its text.
func parseXML(decoder *xml.Decoder, depth int) (any, error) {
	if depth > depthMax {
		return nil, errors.New("nested too deeply")
	}
	children := map[string]any{}
	var text strings.Builder
	for {
		token, err := decoder.Token()
		if depth == 0 && errors.Is(err, io.EOF) && len(children) > 0 {
			return children, nil
		}
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			child, err := parseXML(decoder, depth+1)
			if err != nil {
				return nil, err
			}
			addMember(children, token.Name.Local, child, false)
		case xml.CharData:
			text.Write(token)
		case xml.EndElement:
			if len(children) > 0 {
				return children, nil
			}
			return text.String(), nil
		}
	}
}
