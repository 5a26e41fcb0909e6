package secrets

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzClean(f *testing.F) {
	for _, seed := range []string{"token\r\n", "\ufefftoken", "\xff\xfet\x00\n\x00", "\x00t", "a\nb", "\xfe\xff\xd8\x00", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		value, problem := clean(given)
		if (value == "") == (problem == "") || !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
			t.Errorf("%q gave %q, %q", given, value, problem)
		}
	})
}
