package queue

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible makes text from a user or a publisher safe to show on one line: control characters,
// direction overrides and bytes that are not UTF-8 are spelled out instead of acting.
func Visible(text string) string {
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var shown strings.Builder
	for len(text) > 0 {
		char, size := utf8.DecodeRuneInString(text)
		switch {
		case char == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, `\x%02x`, text[0])
		case char == '\n':
			shown.WriteString(`\n`)
		case char == '\r':
			shown.WriteString(`\r`)
		case char == '\t':
			shown.WriteString(`\t`)
		case char != utf8.RuneError && hidden(char):
			fmt.Fprintf(&shown, `\u%04x`, char)
		default:
			shown.WriteRune(char)
		}
		text = text[size:]
	}
	return shown.String()
}

func hidden(char rune) bool {
	const zeroWidthSpace, byteOrderMark = 0x200b, 0xfeff
	if char <= unicode.MaxLatin1 {
		return unicode.IsControl(char)
	}
	return char == utf8.RuneError || char == zeroWidthSpace || char == byteOrderMark ||
		unicode.In(char, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Shorten cuts text to at most limit characters, ending it with an ellipsis if anything was cut.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	count, cut := 0, 0
	for offset := range text {
		if count == limit-1 {
			cut = offset
		}
		if count == limit {
			return text[:cut] + "…"
		}
		count++
	}
	return text
}
