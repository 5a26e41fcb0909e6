package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync"

	"github.com/klauspost/compress/huff0"
)

// A body of middling size is stored in a Huffman code, as Zstandard stores its literals (RFC 8878). That takes a third off any text,
// however little it repeats itself, in half the time of a search for repeats. The stored form is the body's length, the code's table,
// and four streams.
const (
	// A shorter body gains too little, and a longer one would take long and fills its pages anyway.
	shrunkBytesMin = 512
	shrunkBytesMax = 64 << 10
	// codeUsesMax bounds how many bodies a code serves, since a later one might do far better with its own.
	codeUsesMax = 64
	// codeSlack is how much worse a code may do for a body than it did for the one that it was made for.
	codeSlack = 1.04
)

var (
	shrinkers = sync.Pool{New: func() any { return new(shrinker) }}
	expanders = sync.Pool{New: func() any { return new(expander) }}

	errShrunkBody = errors.New("a stored body cannot be expanded")
)

// Body is a request's body with its stored form, which can be made before the commit and so need not hold up the writer.
type Body struct{ plain, shrunk []byte }

// NewBody keeps the bytes, which must not be altered.
func NewBody(plain []byte) Body { return Body{plain: plain, shrunk: shrink(plain)} }

// Expect lets the next Insert use a Body, if it is given those very bytes.
func (t *Tx) Expect(body Body) { t.expected = body }

func (t *Tx) bodyFor(plain []byte) Body {
	expected := t.expected.plain
	if len(plain) > 0 && len(plain) == len(expected) && &plain[0] == &expected[0] {
		return t.expected
	}
	return NewBody(plain)
}

// shrink returns nil for a body that is best stored as it is.
func shrink(plain []byte) []byte {
	if len(plain) < shrunkBytesMin || len(plain) > shrunkBytesMax {
		return nil
	}
	idle := shrinkers.Get().(*shrinker)
	defer shrinkers.Put(idle)
	return idle.shrink(plain)
}

// shrinker keeps its latest code, since making one takes most of the time and the next body is usually of the same kind.
// The table is stored with each body all the same, so that each is readable by itself.
type shrinker struct {
	coder huff0.Scratch
	table []byte
	// share is the part of its length that was left of the body for which the code was made.
	share    float64
	usesLeft int
}

func (s *shrinker) shrink(plain []byte) []byte {
	if !s.reuseCode(plain) && !s.makeCode(plain) {
		return nil
	}
	size := len(s.table) + len(s.coder.OutData)
	if size > len(plain)*7/8 {
		s.usesLeft = 0
		return nil
	}
	shrunk := binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen32+size), uint64(len(plain)))
	shrunk = append(shrunk, s.table...)
	return append(shrunk, s.coder.OutData...)
}

// reuseCode reports whether the latest code has all the body's bytes, and suits it.
func (s *shrinker) reuseCode(plain []byte) bool {
	if s.usesLeft == 0 {
		return false
	}
	s.usesLeft--
	s.coder.Reuse = huff0.ReusePolicyMust
	streams, _, err := huff0.Compress4X(plain, &s.coder)
	return err == nil && float64(len(streams)) <= codeSlack*s.share*float64(len(plain))
}

// makeCode reports false for a body that no code would shorten.
func (s *shrinker) makeCode(plain []byte) bool {
	s.usesLeft = 0
	s.coder.Reuse = huff0.ReusePolicyNone
	if _, _, err := huff0.Compress4X(plain, &s.coder); err != nil {
		return false
	}
	s.table = append(s.table[:0], s.coder.OutTable...)
	s.share = float64(len(s.coder.OutData)) / float64(len(plain))
	s.usesLeft = codeUsesMax
	return true
}

func expand(shrunk []byte) ([]byte, error) {
	length, size := binary.Uvarint(shrunk)
	if size <= 0 || length > shrunkBytesMax {
		return nil, errShrunkBody
	}
	idle := expanders.Get().(*expander)
	defer expanders.Put(idle)
	streams, err := idle.readTable(shrunk[size:])
	if err != nil {
		return nil, errors.Join(errShrunkBody, err)
	}
	plain, err := idle.coder.Decoder().Decompress4X(make([]byte, 0, length), streams)
	if err != nil || uint64(len(plain)) != length {
		return nil, errors.Join(errShrunkBody, err)
	}
	return plain, nil
}

// expander keeps the latest table that it has read, which neighbouring bodies often share.
type expander struct {
	coder huff0.Scratch
	table []byte
}

// readTable returns what follows the table. A table starts with its own length, so none is the start of another.
func (e *expander) readTable(code []byte) ([]byte, error) {
	if len(e.table) > 0 && bytes.HasPrefix(code, e.table) {
		return code[len(e.table):], nil
	}
	e.table = e.table[:0]
	_, streams, err := huff0.ReadTable(code, &e.coder)
	if err == nil {
		e.table = append(e.table, code[:len(code)-len(streams)]...)
	}
	return streams, err
}
