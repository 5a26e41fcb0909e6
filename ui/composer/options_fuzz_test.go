//go:build !headless

package composer

import (
	"strings"
	"testing"
	"time"
)

func FuzzParseFuture(f *testing.F) {
	for _, seed := range []string{"", "in 2h", "4095d", "tomorrow 08:00", "23:59", "2030-01-03 08:00", "-1h", "\xff"} {
		f.Add(seed)
	}
	now := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := parseFuture(text, now); err == nil && !at.IsZero() && at.Before(now) && !strings.Contains(text, "-") {
			t.Errorf("%q is %s, which has passed", text, at)
		}
	})
}
