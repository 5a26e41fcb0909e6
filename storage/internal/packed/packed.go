// Package packed is the stored form of an intent's records. Like CBOR it goes by json tags and describes itself, so fields can
// come and go. It takes a third of the room, since it leaves out zero values and shortens what these records are full of:
// the same few names and words, times, hashes, and texts that occur twice.
//
// A record is Marker and one value. A value is a tag, and what that tag says. Numbers and lengths are varints.
package packed

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"
)

// Marker starts a record, and starts neither JSON nor a map or an array in CBOR.
const Marker = 0x01

// The tags are stored. Only add to their end.
const (
	nilTag byte = iota
	falseTag
	trueTag
	unsignedTag
	signedTag
	// textTag has a length and so many bytes. It serves for a []byte too.
	textTag
	// wordTag has a place in words.
	wordTag
	// hexTag has a length and so many bytes, which stand for their digits in lower case.
	hexTag
	// uuidTag has 16 bytes, which stand for a UUID in lower case.
	uuidTag
	// repeatTag has the offset in the record of an earlier text, hex or UUID.
	repeatTag
	// timeTag has the seconds since the record's previous time or 1970, four bytes of nanoseconds, and the zone's offset in seconds.
	timeTag
	// listTag has a count and so many values.
	listTag
	// structTag has fields, each a name and a value, and then endOfFields.
	structTag
	// cborTag has a length and so many bytes of CBOR, for a kind of value that has no tag.
	cborTag
)

// A field's name is a varint: one of these two, or firstWord and its place in words.
const (
	endOfFields = iota
	// spelledName has a length and so many bytes.
	spelledName
	firstWord
)

const uuidLength = 36

var (
	timeType = reflect.TypeFor[time.Time]()
	// layouts holds a *layout for each struct's reflect.Type.
	layouts sync.Map
)

// layout is the stored fields of a struct, with those of the structs that it embeds.
type layout struct {
	fields []field
	// places has one for each field. They are kept apart, since every one is looked at for each record and most are then passed over.
	places []place
	byName map[string]*field
	// byWord is nil at each place in words that names no field.
	byWord []*field
	// blank is as many zero bytes as the struct has.
	blank []byte
}

type field struct {
	name  string
	index []int
	of    reflect.Type
	place
	// code is how the name is stored.
	code uint64
	// omitEmpty means that an empty list is read back as nil.
	omitEmpty bool
	// inner gives the layout of a struct, or of one that is pointed to. It waits to be asked, since a struct may point to its own kind.
	inner func() *layout
}

// place is where a field lies in its struct's memory. Reading it there takes a third as long as reflection does.
type place struct {
	start, end uint32
	form       form
}

// form is the kinds of field that are read where they lie.
type form uint8

const (
	otherForm form = iota
	textForm
	boolForm
	uint64Form
	int64Form
	timeForm
	structForm
	pointerForm
)

func formOf(of reflect.Type) form {
	switch kind := of.Kind(); {
	case kind == reflect.String:
		return textForm
	case kind == reflect.Bool:
		return boolForm
	case kind == reflect.Uint64:
		return uint64Form
	case kind == reflect.Int64, kind == reflect.Int && of.Size() == 8:
		return int64Form
	case of == timeType:
		return timeForm
	case kind == reflect.Struct:
		return structForm
	case kind == reflect.Pointer && of.Elem().Kind() == reflect.Struct && of.Elem() != timeType:
		return pointerForm
	}
	return otherForm
}

// isBlank reports whether a field has its zero value, as most of an intent's hundred have.
func (p place) isBlank(parent unsafe.Pointer, blank []byte) bool {
	at := unsafe.Add(parent, p.start)
	switch p.form {
	case textForm:
		return *(*string)(at) == ""
	case boolForm:
		return !*(*bool)(at)
	case uint64Form, int64Form:
		return *(*uint64)(at) == 0
	default:
		return bytes.Equal(unsafe.Slice((*byte)(at), p.end-p.start), blank[p.start:p.end])
	}
}

func layoutOf(of reflect.Type) *layout {
	if known, found := layouts.Load(of); found {
		return known.(*layout)
	}
	made := &layout{
		fields: fieldsOf(of, nil, 0), byName: map[string]*field{}, byWord: make([]*field, len(words)), blank: make([]byte, of.Size()),
	}
	for n := range made.fields {
		each := &made.fields[n]
		made.places = append(made.places, each.place)
		made.byName[each.name] = each
		if each.code >= firstWord {
			made.byWord[each.code-firstWord] = each
		}
	}
	layouts.Store(of, made)
	return made
}

func fieldsOf(of reflect.Type, parent []int, offset uintptr) []field {
	var fields []field
	for n := range of.NumField() {
		declared := of.Field(n)
		index := append(slices.Clone(parent), n)
		name, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if declared.Anonymous && name == "" && declared.Type.Kind() == reflect.Struct {
			fields = append(fields, fieldsOf(declared.Type, index, offset+declared.Offset)...)
			continue
		}
		if !declared.IsExported() || name == "-" {
			continue
		}
		if name == "" {
			name = declared.Name
		}
		stored := field{name: name, index: index, of: declared.Type, code: spelledName, inner: innerLayout(declared.Type)}
		stored.omitEmpty = strings.Contains(options, "omitempty")
		stored.form = formOf(declared.Type)
		stored.start = uint32(offset + declared.Offset)
		stored.end = stored.start + uint32(declared.Type.Size())
		if word, listed := placeOfWord[name]; listed {
			stored.code = firstWord + uint64(word)
		}
		fields = append(fields, stored)
	}
	return fields
}

func innerLayout(of reflect.Type) func() *layout {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	return sync.OnceValue(func() *layout { return layoutOf(of) })
}
