package transfer

import (
	"errors"
	"strings"
	"testing"
	"time"
)

var spellings = []string{
	"2024-03-14T18:05:00Z", "2024-03-14 18:05:00Z", "2024-03-14t18:05z", "2024-03-14T23:35:00+05:30", "2024-03-14T19:05:00+0100",
	"2024-03-14 14:05:00-04", "2024-03-14 18:05:00,000 UTC", "2024/03/14 18:05 GMT", "20240314T180500Z", "14/03/2024 18:05 UTC",
	"3/14/2024 6:05 PM UTC", "3/14/2024, 6:05:00\u202fp.m. +00:00", "14.03.2024 19:05:00 +01:00", "14-Mar-2024 18:05:00 UTC", "14-Mar-24 18:05 UTC",
	"Thu, 14 Mar 2024 18:05:00 GMT", "Thu Mar 14 18:05:00 UTC 2024", "Thu Mar 14 19:05:00 +0100 2024", "March 14th, 2024 at 6:05 pm UTC",
	"Mar 14, 2024 @ 18:05:00.000 UTC", "[14/Mar/2024:11:05:00 -0700]", "2024-03-14 19:05:00 +0100 CET m=+0.001",
	"Thu Mar 14 2024 19:05:00 GMT+0100 (Central European Standard Time)", "2024-03-14T19:05:00+01:00[Europe/Berlin]",
	"2024年3月14日 18:05 UTC", "1710439500", "1710439500.0", "1710439500000", "1710439500000000", "1710439500000000000", "1.7104395000e9",
}

func TestTimesAsTheyAreWritten(t *testing.T) {
	want := time.Date(2024, 3, 14, 18, 5, 0, 0, time.UTC)
	for _, written := range spellings {
		if got, err := (timeReader{}).read(written); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %v, %v", written, got, err)
		}
	}
}

func TestTimesThatNeedAnOption(t *testing.T) {
	for _, each := range []struct {
		written, zone string
		order         DateOrder
		want, option  string
	}{
		{written: "2024-03-01 09:00:00", option: "zone"},
		{written: "2024-03-01 09:00:00 IST", option: "zone"},
		{written: "2024-03-01 09:00:00.25", zone: "Europe/Berlin", want: "2024-03-01T08:00:00.25Z"},
		{written: "2024-07-01 09:00", zone: "Europe/Berlin", want: "2024-07-01T07:00:00Z"},
		{written: "2024-03-01 12:30 AM", zone: "-03:30", want: "2024-03-01T04:00:00Z"},
		{written: "20240301", zone: "utc", want: "2024-03-01T00:00:00Z"},
		{written: "2024-03-01T08:00:00Z", zone: "Asia/Tokyo", want: "2024-03-01T08:00:00Z"},
		{written: "2024-10-27 02:30", zone: "Europe/Berlin", option: "zone"},
		{written: "2024-10-27 02:30 CEST", zone: "Europe/Berlin", want: "2024-10-27T00:30:00Z"},
		{written: "2024-03-31 02:30", zone: "Europe/Berlin", option: "zone"},
		{written: "2024-03-01 09:00 PST", zone: "Europe/Berlin", option: "zone"},
		{written: "01/02/2024 08:00 UTC", option: "date_order"},
		{written: "01.02.2024 08:00 UTC", option: "date_order"},
		{written: "14/03/24 08:00 UTC", option: "date_order"},
		{written: "02/02/2024 08:00 UTC", want: "2024-02-02T08:00:00Z"},
		{written: "01/02/2024 08:00 UTC", order: DayFirst, want: "2024-02-01T08:00:00Z"},
		{written: "1/2/24 08:00 UTC", order: MonthFirst, want: "2024-01-02T08:00:00Z"},
		{written: "14/03/2024 08:00 UTC", order: MonthFirst, option: "date_order"},
		{written: "2024-02-30T08:00:00Z"},
		{written: "2024-03-01 25:00 UTC"},
		{written: "0001-01-01T00:00:00Z"},
		{written: "0"},
		{written: "45352.33", zone: "UTC"},
		{written: "1.70928E+12"},
	} {
		reader, err := newTimeReader(each.zone, each.order)
		if err != nil {
			t.Fatal(err)
		}
		got, err := reader.read(each.written)
		bad, refused := errors.AsType[*BadRow](err)
		if each.want != "" && (err != nil || got.Format(time.RFC3339Nano) != each.want) || each.want == "" && (!refused || bad.Option != each.option) {
			t.Errorf("%+v: got %v, %v", each, got, err)
		}
		if refused && bad.Option != "" && !strings.Contains(bad.Cause, "--"+strings.ReplaceAll(bad.Option, "_", "-")) {
			t.Errorf("%s: the cause names no flag: %s", each.written, bad.Cause)
		}
	}
}

func FuzzTime(f *testing.F) {
	for _, written := range spellings {
		f.Add(written)
	}
	reader, _ := newTimeReader("America/New_York", "")
	f.Fuzz(func(t *testing.T, written string) {
		if at, err := reader.read(written); err == nil && (at.Year() < yearMin-1 || at.Year() > yearMax+1) {
			t.Fatalf("%q gave %v", written, at)
		}
	})
}
