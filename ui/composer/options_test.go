//go:build !headless

package composer

import (
	"testing"
	"time"
)

func TestTimesAreReadAsPeopleWriteThem(t *testing.T) {
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	for typed, want := range map[string]string{
		"18:00": "2027-03-01 18:00", "9:00": "2027-03-02 09:00", "Tomorrow  18:00": "2027-03-02 18:00", "in 90m": "2027-03-01 13:30",
		"3d": "2027-03-04 12:00", "2027-04-01 08:15": "2027-04-01 08:15", "2026-04-01 08:15": "", "soon": "", "-2h": "",
	} {
		at, err := parseFuture(typed, now)
		if (err != nil) != (want == "") || err == nil && at.Format(timeLayout) != want {
			t.Errorf("%q: got %v (%v), want %q", typed, at, err, want)
		}
	}
}
