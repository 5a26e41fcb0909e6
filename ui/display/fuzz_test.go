package display

import (
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func FuzzParseMoment(f *testing.F) {
	for _, seed := range []string{"", "3d", "65535d", "90m", "08:00", "2024-05-31 08:00", "2024-05-31T08:00:00Z", "-1h"} {
		f.Add(seed)
	}
	now := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		at, err := ParseMoment(text, now)
		if ago := !strings.Contains(text, "-") && !strings.Contains(text, ":"); err == nil && ago && at.After(now) {
			t.Errorf("%q ago is %s", text, at)
		}
	})
}

func FuzzPreview(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":"\"}"}]}`, "[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]", "a\x1b[2J\u202e", "\xff\x00", strings.Repeat("é", 4000)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		text := Preview(body).Text
		active := func(char rune) bool {
			return char != '\n' && char != '\t' && unicode.In(char, unicode.Cc, unicode.Bidi_Control)
		}
		if !utf8.ValidString(text) || strings.ContainsFunc(text, active) {
			t.Errorf("%q is shown as %q", body, text)
		}
	})
}
