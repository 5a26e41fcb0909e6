package transfer

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// flattenDepthMax lets a mapping reach a name such as http.request.body.
const flattenDepthMax = 3

// objects reads the rows of a JSON or JSON Lines file.
type objects struct {
	*text
	rules  rules
	buffer []byte
	// Most rows have the names of the row before.
	names  []string
	places layout
	fault  error
}

// spreadObject is the start of an object that goes on over the next lines.
var spreadObject = regexp.MustCompile(`^\{(?:[^\r\n]*[^}\r\n ,][ ,]*)?[\r\n]\s*["/]`)

func (r *Reader) openJSON(in *text, rules rules) error {
	head := afterPreamble(in.head())
	rows := &objects{text: in, rules: rules}
	list := wrappedList(head, rules.columns)
	switch {
	case r.format == JSONLines:
		r.next = rows.fromLine
	case bytes.HasPrefix(head, []byte("[")):
		r.next = func() (Row, error) { return rows.fromList(0) }
		return in.enter('[')
	case list != "":
		r.next = func() (Row, error) { return rows.fromList(1) }
		return cmp.Or(in.seek(list), in.enter('['))
	case spreadObject.Match(head):
		r.next = rows.fromValue
	default:
		r.format, r.next = JSONLines, rows.fromLine
	}
	return nil
}

// wrappedList names the list of rows in a document such as {"count": 2, "rows": [...]}, if it is one.
func wrappedList(head []byte, columns *columns) (list string) {
	start := newText(bytes.NewReader(head), 4096)
	var others []string
	// The head may end anywhere, so an error only ends the search.
	_ = start.eachMember(func(name string) error {
		if char, _ := start.nextToken(); char != '[' || list != "" {
			others = append(others, name)
			return start.passValue()
		}
		if first, _ := start.in.Peek(64); bytes.HasPrefix(bytes.TrimLeft(first[1:], jsonSpace), []byte("{")) && columns.score([]string{name}) == 0 {
			list = name
		}
		return start.passValue()
	})
	if places, _ := columns.match(others); places.has(Key, Path, URL, Body, BodySHA256) {
		return ""
	}
	return list
}

// fromLine lets a broken line spoil no other.
func (o *objects) fromLine() (Row, error) {
	if _, err := o.nextToken(); err != nil {
		return Row{}, err
	}
	line := o.line
	var err error
	if o.buffer, err = o.takeLine(o.buffer[:0]); err != nil {
		return Row{}, err
	}
	return o.row(line, o.buffer[:1+len(bytes.TrimRight(o.buffer[1:], jsonSpace+","))])
}

func (o *objects) fromList(objectsAround int) (Row, error) {
	if err := o.nextItem(objectsAround); err != nil {
		return Row{}, err
	}
	return o.fromValue()
}

// nextItem gives io.EOF when the list, and the file with it, has ended.
func (t *text) nextItem(objectsAround int) error {
	char, err := t.inside()
	if err == nil && char == ']' {
		t.skip(1)
		return t.leave(objectsAround)
	}
	return err
}

func (o *objects) fromValue() (Row, error) {
	if _, err := o.nextToken(); err != nil {
		return Row{}, err
	}
	line := o.line
	var err error
	if o.buffer, err = o.value(o.buffer[:0], true); err != nil {
		return Row{}, err
	}
	return o.row(line, o.buffer)
}

func (o *objects) row(line int, object []byte) (Row, error) {
	if err := checkJSON(object); err != nil {
		return Row{Line: line}, err
	}
	var flat flattened
	flat.add("", object, 1)
	if len(flat.names) > columnsMax {
		return Row{Line: line}, Bad("", "the row has more than %d members; remove those that are not needed", columnsMax)
	}
	if o.places == nil || !slices.Equal(flat.names, o.names) {
		o.names = flat.names
		o.places, o.fault = o.rules.columns.adopt(flat.names)
		o.fault = cmp.Or(o.fault, o.rules.lacks(o.places, o.names))
	}
	if bad, is := errors.AsType[*BadRow](o.fault); is {
		return Row{Line: line}, &BadRow{Cause: bad.Cause, Option: bad.Option}
	}
	from := record{make([]cell, len(flat.values)), o.places}
	for _, place := range o.places {
		var err error
		if from.cells[place], err = cellOf(flat.values[place]); err != nil {
			return Row{Line: line}, err
		}
	}
	row, err := o.rules.row(line, from)
	if err == nil && row.Method != http.MethodDelete && row.Verdict == "" {
		err = o.rules.lacksBody(o.places, o.names)
	}
	return row, err
}

// flattened is an object's members, with those of the objects in it under dotted names.
type flattened struct {
	names  []string
	values [][]byte
}

func (f *flattened) add(prefix string, object []byte, depth int) {
	for name, value := range members(object) {
		if len(f.names) > columnsMax {
			return
		}
		f.names, f.values = append(f.names, prefix+name), append(f.values, value)
		// What is inside a body is not about the request: body.sha256 is no hash of it.
		if value[0] == '{' && depth < flattenDepthMax && !slices.Contains(aliases[Body], strings.ToLower(name)) {
			f.add(prefix+name+".", value, depth+1)
		}
	}
}
