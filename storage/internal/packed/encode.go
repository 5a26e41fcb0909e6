package packed

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
)

const (
	// wordLengthMax spares longer texts the look-up.
	wordLengthMax = 40
	// Hex is packed at the lengths of hashes. A longer key stays as it is, where salvage can find it in a damaged record.
	hexLengthMin = 16
	hexLengthMax = 64
	// repeatsMax bounds the search for an earlier text, and repeatLengthMin is the shortest that is worth one.
	repeatsMax      = 16
	repeatLengthMin = 6
)

type encoder struct {
	out []byte
	// start is where the record begins in out.
	start   int
	seconds int64
	texts   [repeatsMax]earlierText
	count   int
}

type earlierText struct {
	text   string
	offset int
}

// Append adds the record of a value.
func Append[T any](to []byte, value *T) ([]byte, error) {
	e := encoder{out: append(to, Marker), start: len(to)}
	err := e.value(reflect.ValueOf(value).Elem())
	return e.out, err
}

func (e *encoder) head(tag byte, number uint64) {
	e.out = binary.AppendUvarint(append(e.out, tag), number)
}

func (e *encoder) value(value reflect.Value) error {
	switch {
	case value.Kind() == reflect.String:
		e.text(value.String())
	case value.Type() == timeType:
		return e.time((*time.Time)(unsafe.Pointer(value.UnsafeAddr())))
	case value.Kind() == reflect.Struct:
		return e.structure(layoutOf(value.Type()), unsafe.Pointer(value.UnsafeAddr()))
	case value.CanUint():
		e.head(unsignedTag, value.Uint())
	case value.CanInt():
		e.signed(value.Int())
	case value.Kind() == reflect.Bool:
		e.boolean(value.Bool())
	case value.Kind() != reflect.Pointer && value.Kind() != reflect.Slice:
		return e.other(value)
	case value.IsNil():
		e.out = append(e.out, nilTag)
	case value.Kind() == reflect.Pointer:
		return e.value(value.Elem())
	default:
		return e.list(value)
	}
	return nil
}

func (e *encoder) signed(number int64) {
	e.out = binary.AppendVarint(append(e.out, signedTag), number)
}

func (e *encoder) boolean(truth bool) {
	if truth {
		e.out = append(e.out, trueTag)
	} else {
		e.out = append(e.out, falseTag)
	}
}

func (e *encoder) other(value reflect.Value) error {
	content, err := cbor.Marshal(value.Interface())
	e.head(cborTag, uint64(len(content)))
	e.out = append(e.out, content...)
	return err
}

func (e *encoder) list(list reflect.Value) error {
	if list.Type().Elem().Kind() == reflect.Uint8 {
		e.head(textTag, uint64(list.Len()))
		e.out = append(e.out, list.Bytes()...)
		return nil
	}
	e.head(listTag, uint64(list.Len()))
	for n := range list.Len() {
		if err := e.value(list.Index(n)); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) structure(known *layout, memory unsafe.Pointer) error {
	e.out = append(e.out, structTag)
	for n, each := range known.places {
		if each.isBlank(memory, known.blank) {
			continue
		}
		if err := e.field(&known.fields[n], unsafe.Add(memory, each.start)); err != nil {
			return err
		}
	}
	e.out = append(e.out, endOfFields)
	return nil
}

// field is for one that is not blank.
func (e *encoder) field(each *field, at unsafe.Pointer) error {
	if each.form == otherForm {
		return e.reflected(each, reflect.NewAt(each.of, at).Elem())
	}
	e.name(each)
	switch each.form {
	case textForm:
		e.text(*(*string)(at))
	case boolForm:
		e.boolean(*(*bool)(at))
	case uint64Form:
		e.head(unsignedTag, *(*uint64)(at))
	case int64Form:
		e.signed(*(*int64)(at))
	case timeForm:
		return e.time((*time.Time)(at))
	case structForm:
		return e.structure(each.inner(), at)
	default:
		return e.structure(each.inner(), *(*unsafe.Pointer)(at))
	}
	return nil
}

func (e *encoder) reflected(each *field, member reflect.Value) error {
	if each.omitEmpty && member.Kind() == reflect.Slice && member.Len() == 0 {
		return nil
	}
	e.name(each)
	return e.value(member)
}

func (e *encoder) name(each *field) {
	e.out = binary.AppendUvarint(e.out, each.code)
	if each.code == spelledName {
		e.out = append(binary.AppendUvarint(e.out, uint64(len(each.name))), each.name...)
	}
}

// time refuses what JSON could not show.
func (e *encoder) time(when *time.Time) error {
	if year := when.Year(); year < 0 || year > 9999 {
		return fmt.Errorf("the year %d cannot be stored", year)
	}
	_, offset := when.Zone()
	e.out = binary.AppendVarint(append(e.out, timeTag), when.Unix()-e.seconds)
	e.out = binary.BigEndian.AppendUint32(e.out, uint32(when.Nanosecond()))
	e.out = binary.AppendVarint(e.out, int64(offset))
	e.seconds = when.Unix()
	return nil
}

func (e *encoder) text(text string) {
	if e.listed(text) || e.repeated(text) {
		return
	}
	switch {
	case len(text) >= hexLengthMin && len(text) <= hexLengthMax && len(text)%2 == 0 && isHex(text):
		e.head(hexTag, uint64(len(text)/2))
		e.unhex(text)
	case isUUID(text):
		e.out = append(e.out, uuidTag)
		for group := range strings.SplitSeq(text, "-") {
			e.unhex(group)
		}
	default:
		e.head(textTag, uint64(len(text)))
		e.out = append(e.out, text...)
	}
}

// listed writes a text that is one of the words, and reports whether it was.
func (e *encoder) listed(text string) bool {
	if len(text) > wordLengthMax {
		return false
	}
	place, found := placeOfWord[text]
	if found {
		e.head(wordTag, uint64(place))
	}
	return found
}

// repeated writes a text that the record has already, and reports whether it has. If not, it notes where the text will go.
func (e *encoder) repeated(text string) bool {
	if len(text) < repeatLengthMin {
		return false
	}
	for _, earlier := range e.texts[:e.count] {
		if earlier.text == text {
			e.head(repeatTag, uint64(earlier.offset))
			return true
		}
	}
	if e.count < repeatsMax {
		e.texts[e.count] = earlierText{text: text, offset: len(e.out) - e.start}
		e.count++
	}
	return false
}

// unhex is for digits that isHex has passed.
func (e *encoder) unhex(digits string) {
	e.out, _ = hex.AppendDecode(e.out, []byte(digits))
}

var hexDigits = func() (table [256]bool) {
	for _, digit := range "0123456789abcdef" {
		table[digit] = true
	}
	return table
}()

func isHex(text string) bool {
	for n := range len(text) {
		if !hexDigits[text[n]] {
			return false
		}
	}
	return true
}

func isUUID(text string) bool {
	return len(text) == uuidLength && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' &&
		isHex(text[:8]) && isHex(text[9:13]) && isHex(text[14:18]) && isHex(text[19:23]) && isHex(text[24:])
}
