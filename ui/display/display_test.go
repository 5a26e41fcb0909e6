package display_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/indoubt/indoubt/ui/display"
)

func TestJSONIsIndentedAsTheStandardLibraryWouldAndOtherwiseUntouched(t *testing.T) {
	for _, body := range []string{
		`{"amount":12345678901234567890123,"rate":1.10,"e":1E400,"b":1,"a":2,"a":3}`,
		`{"empty":{},"none":[ ],"nested":[{"quote":"a \"b\", {c}: [d]\\"},[[]],null]}`,
		`"just text, with: marks"`,
	} {
		var want bytes.Buffer
		if err := json.Indent(&want, []byte(body), "", "  "); err != nil {
			t.Fatal(err)
		}
		if got := display.Preview([]byte(body)); got != (display.Body{Kind: "JSON", Text: want.String()}) {
			t.Errorf("Preview(%s) = %+v, want %s", body, got, &want)
		}
	}
}

func TestAPreviewIsShortAndValidWhateverTheBody(t *testing.T) {
	for kind, bodies := range map[string][]string{
		"JSON":   {`"` + strings.Repeat("日本語", 1<<19) + `"`, strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "[" + strings.Repeat("1,", 1<<20) + "1]"},
		"text":   {strings.Repeat("\n", 1<<20), strings.Repeat("\x1b\u202e", 1<<20)},
		"binary": {strings.Repeat("\xff\xfe", 1<<20), strings.Repeat("\x00", 1<<20)},
	} {
		for _, body := range bodies {
			got := display.Preview([]byte(body))
			if got.Kind != kind || !got.Cut || len(got.Text) > 20_000 || !utf8.ValidString(got.Text) || strings.ContainsAny(got.Text, "\x00\x1b\u202e") {
				t.Errorf("a %s body that starts %q gave %s of %d bytes, cut %v", kind, body[:8], got.Kind, len(got.Text), got.Cut)
			}
		}
	}
}

func TestWords(t *testing.T) {
	now := time.Date(2024, 6, 3, 9, 0, 0, 0, time.UTC)
	for _, each := range [][2]string{
		{display.Number(1234567), "1,234,567"}, {display.Badge(9999), "9,999"}, {display.Badge(12_900), "12k"}, {display.Badge(1_999_999), "1.9M"},
		{display.Count(1, "write"), "1 write"}, {display.Span(119*time.Minute + 59*time.Second), "119 min"}, {display.Span(-27 * time.Hour), "27 h"},
		{display.When(now.Add(-time.Hour), now), "08:00:00"}, {display.When(now.Add(-48*time.Hour), now), "Sat 09:00"}, {display.When(now.AddDate(-1, 0, 0), now), "3 Jun 2023"},
	} {
		if each[0] != each[1] {
			t.Errorf("got %q, want %q", each[0], each[1])
		}
	}
}

func TestParseMoment(t *testing.T) {
	now := time.Date(2024, 6, 3, 9, 0, 0, 0, time.UTC)
	for text, ago := range map[string]time.Duration{"90m": 90 * time.Minute, " 3d ": 72 * time.Hour, "08:30": 30 * time.Minute, "2024-06-02": 33 * time.Hour, "2024-06-03 08:00": time.Hour} {
		if got, err := display.ParseMoment(text, now); err != nil || now.Sub(got) != ago {
			t.Errorf("ParseMoment(%q) = %v, %v; want %v ago", text, got, err, ago)
		}
	}
	for _, text := range []string{"3", "-2h", "01/02/2024", "soon"} {
		if got, err := display.ParseMoment(text, now); err == nil {
			t.Errorf("ParseMoment(%q) = %v, want an error", text, got)
		}
	}
}

func TestASentenceKeepsTheSpellingOfANameAtItsStart(t *testing.T) {
	for clause, want := range map[string]string{
		"refused.": "Refused.", "the file is a.toml": "The file is a.toml.", "key.window is missing": "key.window is missing.",
		"settings.toml:2: no": "settings.toml:2: no.", "not_after has passed": "not_after has passed.",
	} {
		if got := display.Sentence(clause); got != want {
			t.Errorf("%q gave %q", clause, got)
		}
	}
}
