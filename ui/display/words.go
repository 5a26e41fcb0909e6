// Package display puts times, numbers and request bodies into the words and lines that the window shows.
package display

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const day = 24 * time.Hour

// Number sets commas between thousands.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Count gives a number with its noun, such as "1 write" or "1,200 writes".
func Count(n int, noun string) string { return Agree(n, noun, noun+"s") }

// Agree gives a number with whichever words agree with it.
func Agree(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// Badge is a number in at most five characters.
func Badge(n int) string {
	switch {
	case n >= 1_000_000:
		return fmt.Sprintf("%.1fM", float64(n/100_000)/10)
	case n >= 10_000:
		return fmt.Sprintf("%dk", n/1000)
	}
	return Number(n)
}

// Bytes gives a size.
func Bytes(n int) string {
	switch {
	case n >= 1_000_000:
		return fmt.Sprintf("%.1f MB", float64(n)/1e6)
	case n >= 10_000:
		return fmt.Sprintf("%d kB", n/1000)
	}
	return Count(n, "byte")
}

// Span gives a length of time in one unit, rounded down: a lease never looks longer than it is.
func Span(span time.Duration) string {
	switch span = span.Abs(); {
	case span < 2*time.Minute:
		return fmt.Sprintf("%d s", span/time.Second)
	case span < 2*time.Hour:
		return fmt.Sprintf("%d min", span/time.Minute)
	case span < 2*day:
		return fmt.Sprintf("%d h", span/time.Hour)
	}
	return fmt.Sprintf("%d days", span/day)
}

// When gives a time as briefly as its distance from now allows, in now's zone.
func When(at, now time.Time) string {
	switch at = at.In(now.Location()); {
	case at.Year() == now.Year() && at.YearDay() == now.YearDay():
		return at.Format("15:04:05")
	case at.Before(now) && now.Sub(at) < 6*day:
		return at.Format("Mon 15:04")
	case at.Year() == now.Year():
		return at.Format("2 Jan 15:04")
	}
	return at.Format("2 Jan 2006")
}

// Exactly gives a time in full, in the local zone.
func Exactly(at time.Time) string { return at.Local().Format("Mon 2 Jan 2006 15:04:05 MST") }

// Capital starts text with a capital letter.
func Capital(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// Sentence makes a sentence of a clause, such as an error's. A setting or a file at its start keeps its spelling.
func Sentence(clause string) string {
	clause = strings.TrimSuffix(clause, ".")
	if first, _, _ := strings.Cut(clause, " "); !strings.ContainsAny(first, "._/") {
		clause = Capital(clause)
	}
	return clause + "."
}
