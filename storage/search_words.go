package storage

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/indoubt/indoubt/queue"
)

const (
	// hashPrefixMin keeps an order number from matching hashes by chance.
	hashPrefixMin = 6
	// partMin is the shortest number, or run of letters, that is indexed from inside a token such as ord1182.
	partMin = 3
)

// Word is one thing that a search asks for.
type Word struct {
	text string
	// anywhere passes over the index, which knows only whole tokens.
	anywhere bool
}

// Words splits a search. A star at either end of a word has it looked for inside the tokens of every intent.
func Words(search string) []Word {
	var words []Word
	for field := range strings.FieldsSeq(strings.ToLower(search)) {
		bare := strings.Trim(field, "*")
		if bare == "" {
			bare = field
		}
		words = append(words, Word{text: bare, anywhere: bare != field})
	}
	return words
}

// Holds reports whether every word occurs in an intent's key, remote id, summary, path or body,
// or is the start of its hash, or its id after a #.
func (t *Tx) Holds(intent *queue.Intent, words []Word) (bool, error) {
	if len(words) == 0 {
		return true, nil
	}
	lacking := slices.DeleteFunc(slices.Clone(words), func(word Word) bool {
		return word.text[0] == '#' && word.text[1:] == intent.ID.String() ||
			len(word.text) >= hashPrefixMin && strings.HasPrefix(intent.BodySHA256, word.text)
	})
	if lacking = absentFrom(namesOf(intent), lacking); len(lacking) == 0 {
		return true, nil
	}
	body, err := t.body(intent.ID)
	return err == nil && len(absentFrom(body, lacking)) == 0, err
}

func absentFrom(text []byte, words []Word) []Word {
	eachReading(text, func(reading []byte) {
		words = slices.DeleteFunc(words, func(word Word) bool { return bytes.Contains(reading, []byte(word.text)) })
	})
	return words
}

// namesOf gives all that is searched of an intent but its hash and its body.
func namesOf(intent *queue.Intent) []byte {
	names := make([]byte, 0, 256)
	for _, name := range []string{intent.Key, intent.WireKey, intent.RemoteID, intent.Summary, intent.Path} {
		names = append(append(names, name...), '\n')
	}
	for _, record := range intent.Found {
		names = append(append(names, record.ID...), '\n')
	}
	return names
}

// body lives only as long as the transaction.
func (t *Tx) body(id queue.ID) ([]byte, error) {
	sealed, err := t.getByID(requestsBucket, id)
	if err != nil {
		return nil, err
	}
	body, err := bodyIn(requestsBucket, idKey(id), sealed)
	t.meet(err)
	return body, err
}

// eachReading gives a text in lower case, as it stands and, if it has escapes, with them undone.
// A reading lasts only for the call.
func eachReading(text []byte, each func([]byte)) {
	buffer := scratch.Get().(*bytes.Buffer)
	defer scratch.Put(buffer)
	buffer.Reset()
	buffer.Grow(len(text))
	each(lower(buffer.AvailableBuffer(), text))
	if bytes.IndexByte(text, '\\') >= 0 || bytes.IndexByte(text, '%') >= 0 {
		each(lower(buffer.AvailableBuffer(), unescape(text)))
	}
}

var asciiLower = func() (table [256]byte) {
	for n := range table {
		table[n] = byte(unicode.ToLower(rune(n)))
	}
	return table
}()

// lower is bytes.ToLower, but for ASCII it uses room, which must be as large as the text.
func lower(room, text []byte) []byte {
	var all byte
	room = room[:len(text)]
	for n, char := range text {
		room[n], all = asciiLower[char], all|char
	}
	if all >= utf8.RuneSelf {
		return bytes.ToLower(text)
	}
	return room
}

// unescape undoes the escapes of JSON and of URLs, so that "a\nrefund", %5Border%5D and caf\u00e9 show their words.
func unescape(text []byte) []byte {
	plain := make([]byte, 0, len(text))
	for {
		at := bytes.IndexAny(text, `\%`)
		if at < 0 || at == len(text)-1 {
			return append(plain, text...)
		}
		plain, text = append(plain, text[:at]...), text[at:]
		if value, ok := hexAfter(text, "%", 1); ok {
			plain, text = append(plain, byte(value)), text[3:]
		} else if value, ok := hexAfter(text, `\u`, 2); ok {
			text = text[6:]
			if low, ok := hexAfter(text, `\u`, 2); ok && utf16.IsSurrogate(value) {
				value, text = utf16.DecodeRune(value, low), text[6:]
			}
			plain = utf8.AppendRune(plain, value)
		} else if n := strings.IndexByte(`"\/bfnrt`, text[1]); text[0] == '\\' && n >= 0 {
			plain, text = append(plain, "\"\\/\b\f\n\r\t"[n]), text[2:]
		} else {
			plain, text = append(plain, text[0]), text[1:]
		}
	}
}

// hexAfter reads a number of one or two bytes that follows a mark at the start of the text.
func hexAfter(text []byte, mark string, size int) (rune, bool) {
	var value [2]byte
	end := len(mark) + 2*size
	if len(text) < end || string(text[:len(mark)]) != mark {
		return 0, false
	}
	_, err := hex.Decode(value[2-size:], text[len(mark):end])
	return rune(value[0])<<8 | rune(value[1]), err == nil
}

// unspaced is the scripts in which no space marks the end of a word.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func isDigit(char byte) bool { return '0' <= char && char <= '9' }

// eachToken gives the runs of letters and digits in a reading. Each character of an unspaced script is a token.
func eachToken(reading []byte, each func([]byte)) {
	start := 0
	for at := 0; at < len(reading); {
		if char := reading[at]; 'a' <= char && char <= 'z' || isDigit(char) {
			at++
			continue
		}
		char, size := utf8.DecodeRune(reading[at:])
		// Letters of no one script, such as the Japanese mark for a long vowel, belong to no run either.
		alone := char >= utf8.RuneSelf && (unicode.In(char, unspaced...) || unicode.Is(unicode.Lm, char))
		if alone || char < utf8.RuneSelf || !unicode.In(char, unicode.Letter, unicode.Digit, unicode.Mark) {
			if start < at {
				each(reading[start:at])
			}
			if start = at + size; alone {
				each(reading[at:start])
			}
		}
		at += size
	}
	if start < len(reading) {
		each(reading[start:])
	}
}

// eachPart gives what a token is also found by: ord001182 by ord, 001182 and 1182.
func eachPart(token []byte, each func([]byte)) {
	if !slices.ContainsFunc(token, isDigit) {
		return
	}
	for start, end := 0, 0; start < len(token); start = end {
		for end < len(token) && isDigit(token[end]) == isDigit(token[start]) {
			end++
		}
		part := token[start:end]
		if len(part) < partMin {
			continue
		}
		if len(part) < len(token) {
			each(part)
		}
		if number := bytes.TrimLeft(part, "0"); len(number) > 0 && len(number) < len(part) {
			each(number)
		}
	}
}
