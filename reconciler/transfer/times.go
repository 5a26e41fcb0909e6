package transfer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own.
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// DateOrder settles a date such as 01/02/2024.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

// A time outside these years is a placeholder or a misreading.
const yearMin, yearMax = 1990, 2200

// timeReader reads times as people and programs write them, and guesses neither a zone nor an order.
type timeReader struct {
	zone  *time.Location
	order DateOrder
}

var (
	offsetPattern = regexp.MustCompile(`^(?:UTC|GMT)? ?([-+])(\d{1,2}):?(\d\d)?\b`)
	clockPattern  = regexp.MustCompile(`(?:^|[ T_@,])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([AP])\.?M\b\.?)? ?`)
	timeOfDay     = regexp.MustCompile(`^\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|[-+][\d:]+))?$`)
	compactISO    = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)[T _-]?(\d\d)(\d\d)(\d\d)(\D|$)`)
	compactDate   = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)( |$)`)
	webServerLog  = regexp.MustCompile(`^\[?(\d+/[A-Z]{3}/\d{4}):([^\]]*)\]?$`)
	// afterthought is what some languages print after the offset: the zone's long name, or a monotonic reading.
	afterthought = regexp.MustCompile(` ?(?:\(.*\)|\[.*\]| M=[-+][\d.]+)$`)
	epochPattern = regexp.MustCompile(`^(\d+)(?:[.,](\d+))?(E\+?\d+)?$`)
)

func newTimeReader(zone string, order DateOrder) (timeReader, error) {
	reader := timeReader{order: DateOrder(strings.ToLower(string(order)))}
	if !slices.Contains([]DateOrder{"", DayFirst, MonthFirst, YearFirst}, reader.order) {
		return reader, refuse("%s is not a date order; choose dmy, mdy or ymd", quote(string(order)))
	}
	upper := strings.ToUpper(strings.TrimSpace(zone))
	switch fixed, rest := cutOffset(upper); {
	case upper == "":
	case upper == "LOCAL":
		reader.zone = time.Local
	case isUTC(upper):
		reader.zone = time.UTC
	case fixed != nil && rest == "":
		reader.zone = fixed
	default:
		var err error
		if reader.zone, err = time.LoadLocation(strings.TrimSpace(zone)); err != nil {
			return reader, refuse("%s is not a time zone; give UTC, local, an offset such as +02:00, or a name such as Europe/Berlin", quote(zone))
		}
	}
	return reader, nil
}

func isUTC(name string) bool { return name == "Z" || name == "UTC" || name == "GMT" || name == "UT" }

func cutOffset(text string) (*time.Location, string) {
	parts := offsetPattern.FindStringSubmatch(text)
	if parts == nil || number(parts[2]) > 14 || number(parts[3]) > 59 {
		return nil, text
	}
	seconds := number(parts[2])*3600 + number(parts[3])*60
	if parts[1] == "-" {
		seconds = -seconds
	}
	return time.FixedZone("", seconds), text[len(parts[0]):]
}

// number is for digits that a pattern matched. None, or too many, give a value that no calendar has.
func number(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }

func unreadable(written string) error {
	return Bad("", "%s is not a date and time; write one such as 2024-03-01T08:00:00Z", quote(written))
}

func (r timeReader) read(written string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339Nano, written)
	if err != nil {
		if len(written) > 100 {
			return at, unreadable(written)
		}
		text := strings.Join(strings.Fields(strings.ToUpper(norm.NFKC.String(strings.ReplaceAll(written, "−", "-")))), " ")
		text = compactDate.ReplaceAllString(compactISO.ReplaceAllString(text, "$1-$2-$3 $4:$5:$6$7"), "$1-$2-$3$4")
		if parts := epochPattern.FindStringSubmatch(text); parts != nil {
			at, err = epoch(parts, written)
		} else {
			at, err = r.spelled(afterthought.ReplaceAllString(webServerLog.ReplaceAllString(text, "$1 $2"), ""), written)
		}
	}
	if err == nil && (at.Year() < yearMin || at.Year() > yearMax) {
		err = Bad("", "%s is in the year %d, so it cannot be when a request was sent; correct it", quote(written), at.Year())
	}
	return at.UTC(), err
}

// epoch tells seconds, milliseconds, microseconds and nanoseconds apart by their digits.
func epoch(parts []string, written string) (time.Time, error) {
	whole, fraction := parts[1], parts[2]
	if parts[3] != "" {
		shift := number(strings.TrimLeft(parts[3], "E+"))
		if len(whole+fraction) < 10 || shift > 18 {
			return time.Time{}, Bad("", "a spreadsheet has rounded the time to %s; export it again with that column as text", quote(written))
		}
		digits := whole + fraction + strings.Repeat("0", shift)
		whole, fraction = digits[:len(whole)+shift], digits[len(whole)+shift:]
	}
	switch len(whole) {
	case 5:
		return time.Time{}, Bad("", "%s is a spreadsheet's serial number; format that column as date and time, and save it again", quote(written))
	case 10, 13, 16, 19:
		seconds, _ := strconv.ParseInt(whole[:10], 10, 64)
		return time.Unix(seconds, int64(nanoseconds(whole[10:]+fraction))), nil
	}
	return time.Time{}, unreadable(written)
}

// spelled takes the clock and the zone out of a text, and reads what is left as the date.
func (r timeReader) spelled(text, written string) (time.Time, error) {
	clock := make([]string, 6)
	var zone *time.Location
	if place := clockPattern.FindStringIndex(text); place != nil {
		clock = clockPattern.FindStringSubmatch(text)
		var rest string
		zone, rest = cutOffset(text[place[1]:])
		text = text[:place[0]] + " " + rest
	}
	hour, minute, second := number(clock[1]), number(clock[2]), number(clock[3])
	if minute > 59 || second > 60 || hour > 23 || clock[5] != "" && hour > 12 {
		return time.Time{}, unreadable(written)
	}
	if clock[5] != "" {
		hour = hour%12 + 12*strings.Count(clock[5], "P")
	}
	words, readable := splitDate(text)
	if !readable {
		return time.Time{}, unreadable(written)
	}
	day, err := r.day(words, written)
	if err != nil {
		return day, err
	}
	wall := time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, nanoseconds(clock[4]), time.UTC)
	switch {
	case zone != nil:
		return inZone(wall, zone, "", written)
	case isUTC(words.zone):
		return wall, nil
	case r.zone == nil && words.zone != "":
		return wall, Bad("zone", "%s has only a zone's abbreviation, and those are not unique; give the zone, such as --zone Europe/Berlin", quote(written))
	case r.zone == nil:
		return wall, Bad("zone", "%s has no time zone; give one, such as --zone UTC or --zone Europe/Berlin", quote(written))
	}
	return inZone(wall, r.zone, words.zone, written)
}

// inZone finds the one instant at which a zone's clocks showed this time.
func inZone(wall time.Time, zone *time.Location, abbreviation, written string) (time.Time, error) {
	var found []time.Time
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(near).In(zone).Zone()
		at := wall.Add(-time.Duration(offset) * time.Second)
		name, actual := at.In(zone).Zone()
		if actual == offset && (abbreviation == "" || name == "" || name == abbreviation) && !slices.ContainsFunc(found, at.Equal) {
			found = append(found, at)
		}
	}
	switch len(found) {
	case 0:
		return wall, Bad("zone", "no clock in %s ever showed %s; give its offset, such as --zone +02:00", zone, quote(written))
	case 2:
		return wall, Bad("zone", "%s came twice in %s, as the clocks went back; give its offset, such as --zone +02:00", quote(written), zone)
	}
	return found[0], nil
}

// dateWords is a date's numbers in order, and the month and the zone where they are named.
type dateWords struct {
	numbers []string
	month   int
	zone    string
}

func splitDate(text string) (words dateWords, readable bool) {
	for _, each := range strings.FieldsFunc(text, func(char rune) bool { return strings.ContainsRune(" ,./-@年月日", char) }) {
		digits := strings.TrimRight(each, "STNDRH")
		switch month := monthNamed(each); {
		case digits != "" && len(digits) <= 4 && strings.Trim(digits, "0123456789") == "":
			words.numbers = append(words.numbers, digits)
		case month != 0 && words.month == 0:
			words.month = month
		case each == "AT" || each == "OF" || isWeekday(each):
		case words.zone == "" && len(each) <= 5 && !strings.ContainsFunc(each, func(char rune) bool { return !unicode.IsLetter(char) }):
			words.zone = each
		default:
			return words, false
		}
	}
	return words, len(words.numbers) == 3 && words.month == 0 || len(words.numbers) == 2 && words.month != 0
}

func abbreviates(short, name string) bool {
	return len(short) >= 3 && len(short) <= len(name) && strings.EqualFold(short, name[:len(short)])
}

func monthNamed(name string) int {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(name, month.String()) {
			return int(month)
		}
	}
	return 0
}

func isWeekday(name string) bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(name, day.String()) {
			return true
		}
	}
	return false
}

// day tries each order that the date allows, and wants them to agree.
func (r timeReader) day(words dateWords, written string) (time.Time, error) {
	numbers, orders := words.numbers, []DateOrder{DayFirst, MonthFirst, YearFirst}
	if words.month != 0 {
		numbers, orders = []string{numbers[0], strconv.Itoa(words.month), numbers[1]}, []DateOrder{DayFirst, YearFirst}
	}
	switch {
	case len(numbers[0]) == 4:
		orders = []DateOrder{YearFirst}
	case words.month != 0 && r.order != YearFirst:
		orders = []DateOrder{DayFirst}
	case r.order != "":
		orders = []DateOrder{r.order}
	}
	var days []time.Time
	for _, order := range orders {
		part := func(letter string) string { return numbers[strings.Index(string(order), letter)] }
		year, month, day := number(part("y")), time.Month(number(part("m"))), number(part("d"))
		if len(part("y")) == 2 {
			year += 2000
		}
		at := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
		if at.Month() == month && at.Day() == day && year > 999 && !slices.ContainsFunc(days, at.Equal) {
			days = append(days, at)
		}
	}
	switch {
	case len(days) == 1:
		return days[0], nil
	case len(days) > 1:
		return time.Time{}, Bad("date_order", "%s could be %s or %s; say which with --date-order dmy, mdy or ymd",
			quote(written), days[0].Format("2 January 2006"), days[1].Format("2 January 2006"))
	case len(orders) == 1 && orders[0] == r.order:
		return time.Time{}, Bad("date_order", "%s is no date in the order %s; correct it, or change --date-order", quote(written), r.order)
	}
	return time.Time{}, unreadable(written)
}
