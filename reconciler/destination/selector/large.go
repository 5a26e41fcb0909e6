package selector

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

// treeMax is the largest body of JSON or XML that selectors make a tree of. A larger one is read in place.
const treeMax = 32 << 10

// large gives the JSON of a message that is read in place, and nil for any other.
func (m *Message) large() raw {
	m.textOnce.Do(func() {
		if len(m.Body) <= treeMax {
			return
		}
		body := bytes.TrimPrefix(m.Body, []byte("\xef\xbb\xbf"))
		var sound bool
		m.text, sound = asJSON(m.Header.Get("Content-Type"), body)
		if !sound {
			m.once.Do(func() {}) // A tree would be built up to the same flaw.
		}
	})
	return m.text
}

// asJSON gives nil for a body that is not sound, and for a form whose tree is small.
func asJSON(contentType string, body []byte) (text raw, sound bool) {
	if text = validRaw(body); text != nil {
		return text, true
	}
	if read := formIn(contentType, body); read != nil {
		return formAsJSON(read, fieldBytes(contentType, body))
	}
	if isXML(contentType) {
		text, _ = xmlAsJSON(xml.NewDecoder(bytes.NewReader(body)), 0)
	}
	return text, text != nil
}

func inText(text raw, header http.Header) *Message {
	message := &Message{Header: header}
	message.textOnce.Do(func() { message.text = text })
	return message
}

// FromXML makes a message of XML, whatever type the header gives it.
func FromXML(body []byte, header http.Header) (*Message, bool) {
	text, err := xmlAsJSON(xml.NewDecoder(bytes.NewReader(body)), 0)
	return inText(text, header), err == nil
}

// JSON gives the document as JSON. It may share the body's bytes.
func (m *Message) JSON() ([]byte, bool) {
	if text := m.asText(); text != nil {
		return text, true
	}
	document, ok := m.Document()
	return []byte(encode(document)), ok
}

// Member gives a top-level member of the document, unless it is an object or a list.
func (m *Message) Member(name string) any {
	text := m.asText()
	if text != nil {
		member := text.member(name)
		if member == nil || member.isObject() || member.isList() {
			return nil
		}
		return member.value()
	}
	document, _ := m.Document()
	object, _ := document.(map[string]any)
	switch object[name].(type) {
	case map[string]any, []any:
		return nil
	}
	return object[name]
}

// IsStructured reports whether the document is an object or a list.
func (m *Message) IsStructured() bool {
	if text := m.asText(); text != nil {
		return text.isObject() || text.isList()
	}
	document, _ := m.Document()
	switch document.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// xmlAsJSON is parseXML with text in place of the tree.
func xmlAsJSON(decoder *xml.Decoder, depth int) (raw, error) {
	if depth > depthMax {
		return nil, errors.New("nested too deeply")
	}
	var children elements
	var text []byte
	for {
		token, err := decoder.Token()
		if depth == 0 && errors.Is(err, io.EOF) && len(children.groups) > 0 {
			return children.object(), nil
		}
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			child, err := xmlAsJSON(decoder, depth+1)
			if err != nil {
				return nil, err
			}
			children.add(token.Name.Local, child)
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			if len(children.groups) > 0 {
				return children.object(), nil
			}
			return jsontext.AppendQuote(nil, text)
		}
	}
}

// elements gathers an element's children by name.
type elements struct {
	groups []group
	places map[string]int
}

type group struct {
	name     string
	items    []byte
	repeated bool
}

func (e *elements) add(name string, child raw) {
	place, known := e.places[name]
	if known {
		e.groups[place].items = append(append(e.groups[place].items, ','), child...)
		e.groups[place].repeated = true
		return
	}
	if e.places == nil {
		e.places = map[string]int{}
	}
	e.places[name] = len(e.groups)
	e.groups = append(e.groups, group{name: name, items: child})
}

func (e *elements) object() raw {
	text := []byte{'{'}
	for _, each := range e.groups {
		text, _ = jsontext.AppendQuote(text, each.name) // The decoder has checked the name.
		text = append(text, ':')
		if each.repeated {
			text = append(append(append(text, '['), each.items...), ']')
		} else {
			text = append(text, each.items...)
		}
		text = append(text, ',')
	}
	text[len(text)-1] = '}'
	return text
}
