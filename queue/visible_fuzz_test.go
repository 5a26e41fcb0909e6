package queue

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzVisible(f *testing.F) {
	for _, seed := range []string{"plain", "\x1b]0;title\x07", "\u009b31m\u202e\u2028", "\xc2", "a\ufffdb\r\n"} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		shown := Visible(text)
		if !utf8.ValidString(shown) || Visible(shown) != shown ||
			strings.ContainsFunc(shown, func(char rune) bool { return unicode.In(char, unicode.Cc, unicode.Bidi_Control) }) {
			t.Errorf("%q is shown as %q", text, shown)
		}
		if short := Shorten(shown, int(limit)+1); !utf8.ValidString(short) || utf8.RuneCountInString(short) > int(limit)+1 {
			t.Errorf("%q is cut to %q", shown, short)
		}
	})
}
