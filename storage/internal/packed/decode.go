package packed

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"reflect"
	"time"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
)

// depthMax is deeper than any record goes.
const depthMax = 32

var errMalformed = errors.New("the record is not in the packed form, or not of this type")

// anyText reads back whatever was written, though a publisher's text need not be UTF-8. Only options out of range are an error.
var anyText, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

// noFields is the layout of a struct that is only passed over.
var noFields = &layout{}

// decoder keeps its first failure, after which every read gives zero.
type decoder struct {
	in      []byte
	at      int
	seconds int64
	depth   int
	err     error
}

// Decode fills a zero value from a record, and passes over the fields that its type lacks. It keeps none of the record's bytes.
func Decode[T any](record []byte, value *T) error {
	d := decoder{in: record}
	if d.byte() != Marker {
		return errMalformed
	}
	d.value(reflect.ValueOf(value).Elem())
	return d.err
}

// require reports whether all is well so far.
func (d *decoder) require(condition bool) bool {
	if !condition && d.err == nil {
		d.err = errMalformed
	}
	return d.err == nil
}

func (d *decoder) take(count uint64) []byte {
	if !d.require(count <= uint64(len(d.in)-d.at)) {
		return nil
	}
	d.at += int(count)
	return d.in[d.at-int(count) : d.at]
}

func (d *decoder) byte() byte {
	if !d.require(d.at < len(d.in)) {
		return 0
	}
	d.at++
	return d.in[d.at-1]
}

func (d *decoder) unsigned() uint64 {
	number, size := binary.Uvarint(d.in[d.at:])
	if !d.require(size > 0) {
		return 0
	}
	d.at += size
	return number
}

func (d *decoder) signed() int64 {
	number, size := binary.Varint(d.in[d.at:])
	if !d.require(size > 0) {
		return 0
	}
	d.at += size
	return number
}

// value only passes over what it reads if into is the zero reflect.Value.
func (d *decoder) value(into reflect.Value) {
	tag := d.byte()
	if tag == nilTag {
		return
	}
	for into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch tag {
	case falseTag, trueTag:
		if d.fits(into, into.Kind() == reflect.Bool) {
			into.SetBool(tag == trueTag)
		}
	case unsignedTag:
		number := d.unsigned()
		if d.fits(into, into.CanUint() && !into.OverflowUint(number)) {
			into.SetUint(number)
		}
	case signedTag:
		number := d.signed()
		if d.fits(into, into.CanInt() && !into.OverflowInt(number)) {
			into.SetInt(number)
		}
	case timeTag:
		d.time(into)
	case listTag, structTag:
		d.nested(tag, into)
	case cborTag:
		content := d.take(d.unsigned())
		if d.fits(into, true) {
			d.err = anyText.Unmarshal(content, into.Addr().Interface())
		}
	default:
		d.text(tag, into)
	}
}

// fits reports whether a value is to be set. One that is wanted and of another type fails the record.
func (d *decoder) fits(into reflect.Value, rightType bool) bool {
	return into.IsValid() && d.require(rightType)
}

func (d *decoder) time(into reflect.Value) {
	d.seconds += d.signed()
	fraction := d.take(4)
	offset := int(d.signed())
	if !d.fits(into, into.IsValid() && into.Type() == timeType) {
		return
	}
	// The zone is the one that parsing the time as text would give.
	when := time.Unix(d.seconds, int64(binary.BigEndian.Uint32(fraction)))
	if offset == 0 {
		when = when.UTC()
	} else if _, local := when.Zone(); local != offset {
		when = when.In(time.FixedZone("", offset))
	}
	*(*time.Time)(unsafe.Pointer(into.UnsafeAddr())) = when
}

func (d *decoder) text(tag byte, into reflect.Value) {
	if tag == textTag && into.Kind() == reflect.Slice && into.Type().Elem().Kind() == reflect.Uint8 {
		into.SetBytes(bytes.Clone(d.take(d.unsigned())))
		return
	}
	text := d.readText(tag, into.IsValid())
	if d.fits(into, into.Kind() == reflect.String) {
		into.SetString(text)
	}
}

// readText makes no string unless one is wanted.
func (d *decoder) readText(tag byte, wanted bool) string {
	var content []byte
	switch tag {
	case wordTag:
		place := d.unsigned()
		if !d.require(place < uint64(len(words))) {
			return ""
		}
		return words[place]
	case repeatTag:
		return d.readRepeat(wanted)
	case textTag, hexTag:
		content = d.take(d.unsigned())
	case uuidTag:
		content = d.take(16)
	default:
		d.require(false)
	}
	if !wanted || d.err != nil {
		return ""
	}
	return spell(tag, content)
}

func (d *decoder) readRepeat(wanted bool) string {
	offset := d.unsigned()
	if !d.require(offset < uint64(d.at) && d.in[offset] != repeatTag) || !wanted {
		return ""
	}
	earlier := decoder{in: d.in, at: int(offset)}
	text := earlier.readText(earlier.byte(), true)
	d.err = earlier.err
	return text
}

func spell(tag byte, content []byte) string {
	if tag == textTag {
		return string(content)
	}
	digits := make([]byte, 0, hexLengthMax)
	if tag == hexTag {
		return string(hex.AppendEncode(digits, content))
	}
	for _, group := range [][]byte{content[:4], content[4:6], content[6:8], content[8:10], content[10:]} {
		digits = append(hex.AppendEncode(digits, group), '-')
	}
	return string(digits[:uuidLength])
}

func (d *decoder) nested(tag byte, into reflect.Value) {
	if !d.require(d.depth < depthMax) {
		return
	}
	d.depth++
	if tag == listTag {
		d.list(into)
	} else {
		d.structure(into)
	}
	d.depth--
}

func (d *decoder) list(into reflect.Value) {
	count := d.unsigned()
	// Each item takes a byte at least.
	if !d.require(count <= uint64(len(d.in)-d.at)) {
		return
	}
	wanted := d.fits(into, into.Kind() == reflect.Slice)
	if wanted {
		into.Set(reflect.MakeSlice(into.Type(), int(count), int(count)))
	}
	for n := range int(count) {
		var item reflect.Value
		if wanted {
			item = into.Index(n)
		}
		d.value(item)
	}
}

func (d *decoder) structure(into reflect.Value) {
	known := noFields
	if d.fits(into, into.Kind() == reflect.Struct && into.Type() != timeType) {
		known = layoutOf(into.Type())
	}
	// A type that wants only the first few fields of a record is spared the rest.
	for filled := 0; d.depth > 1 || filled < len(known.fields); {
		code := d.unsigned()
		if code == endOfFields {
			return
		}
		named := d.field(known, code)
		if named == nil {
			d.value(reflect.Value{})
			continue
		}
		d.member(named, into)
		filled++
	}
}

// member sets a text where it lies, since most fields are texts.
func (d *decoder) member(named *field, parent reflect.Value) {
	if named.form != textForm {
		d.value(parent.FieldByIndex(named.index))
		return
	}
	if tag := d.byte(); tag != nilTag {
		*(*string)(unsafe.Add(unsafe.Pointer(parent.UnsafeAddr()), named.start)) = d.readText(tag, true)
	}
}

// field reads the rest of a name, and returns nil if the struct has no such field.
func (d *decoder) field(known *layout, code uint64) *field {
	if code == spelledName {
		return known.byName[string(d.take(d.unsigned()))]
	}
	// A word that this program does not have can name none of its fields.
	if code-firstWord >= uint64(len(known.byWord)) {
		return nil
	}
	return known.byWord[code-firstWord]
}
