package cli

import (
	"testing"
	"time"
)

func FuzzFlags(f *testing.F) {
	for _, seed := range []string{"30s", "1.5d12h", "9999d", "-1h", "2027-03-01 18:00", "0001-01-01", "2027-03-01T18:00+25:00", "#7", "key=A=B", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if length, err := parseDuration(text); err == nil {
			if again, err := parseDuration(length.String()); length < 0 || err != nil || again != length {
				t.Errorf("%q gave %s, and that %s", text, length, again)
			}
		}
		// The zero time means that the flag was not given.
		if when := new(time.Time); (timeFlag{value: when}).Set(text) == nil && when.IsZero() {
			t.Errorf("%q was taken for no time", text)
		}
		if id, err := parseID(text); err == nil && id == 0 {
			t.Errorf("%q gave id 0", text)
		}
		if mapping, err := parseMapping([]string{text}); err == nil && len(mapping) != 1 {
			t.Errorf("%q gave %v", text, mapping)
		}
	})
}
