package display

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Moment gives a time as ParseMoment reads it, and nothing for the zero time.
func Moment(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Local().Format(time.DateTime)
}

// ParseMoment reads a date in now's zone, a time of today, or how long ago, such as 90m or 3d. Nothing gives the zero time.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.Add(-time.Duration(days) * day), nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 {
		return now.Add(-ago), nil
	}
	for _, candidate := range []string{text, now.Format(time.DateOnly) + " " + text} {
		for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, time.RFC3339} {
			if at, err := time.ParseInLocation(layout, candidate, now.Location()); err == nil {
				return at, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write how long ago, such as 2h or 3d, or a date such as 2024-05-31 08:00", text)
}
