package cli

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// durationFlag takes Go's durations, and d for days.
type durationFlag struct{ value *time.Duration }

var leadingDays = regexp.MustCompile(`^(\d{1,4}(?:\.\d+)?)d(.*)$`)

func parseDuration(text string) (time.Duration, error) {
	if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		days, _ := strconv.ParseFloat(parts[1], 64)
		text = strconv.FormatFloat(days*24, 'f', -1, 64) + "h" + parts[2]
	}
	length, err := time.ParseDuration(text)
	if err != nil || length < 0 {
		return 0, errors.New("give a length of time such as 30s, 5m, 2h or 7d")
	}
	return length, nil
}

func (f durationFlag) Set(text string) (err error) {
	*f.value, err = parseDuration(text)
	return err
}

func (f durationFlag) String() string {
	if f.value == nil || *f.value == 0 {
		return ""
	}
	return f.value.String()
}

func (durationFlag) Type() string { return "duration" }

// timeFlag takes a date and time, local unless it names a zone, or a length of time from now.
type timeFlag struct {
	value *time.Time
	// past makes a length of time count back from now.
	past bool
}

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

func (f timeFlag) Set(text string) error {
	if length, err := parseDuration(text); err == nil {
		if f.past {
			length = -length
		}
		*f.value = time.Now().Add(length)
		return nil
	}
	for _, layout := range timeLayouts {
		if when, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil && when.Year() > 1 {
			*f.value = when
			return nil
		}
	}
	return errors.New("give a time such as 2027-03-01T18:00:00Z or '2027-03-01 18:00', or a length of time such as 2h")
}

func (f timeFlag) String() string {
	if f.value == nil || f.value.IsZero() {
		return ""
	}
	return f.value.Format(time.RFC3339)
}

func (timeFlag) Type() string { return "time" }

// versionFlag tells version 0 from no version.
type versionFlag struct{ value **uint64 }

func (f versionFlag) Set(text string) error {
	version, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return errors.New("give the version that `indoubt show` printed")
	}
	*f.value = &version
	return nil
}

func (versionFlag) String() string { return "" }

func (versionFlag) Type() string { return "number" }
