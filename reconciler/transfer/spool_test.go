package transfer

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
)

func TestTheSpoolKeepsOneRowForEachKey(t *testing.T) {
	folder := t.TempDir()
	spool, err := NewSpool(folder)
	must(t, err)
	line := 0
	row := func(key, hash string, second int64) Row {
		line++
		return Row{Line: line, Destination: "d", Key: key, BodySHA256: hash, SentAt: time.Unix(second, 0)}
	}
	for _, each := range []Row{row("a", "1", 5), row("b", "1", 5), row("c", "1", 5), row("", "1", 5), row("", "1", 6), row("", "1", 5)} {
		must(t, spool.Add(each))
	}
	// Enough to send every bucket to the disk.
	const filler = buckets * marksPerBlock * 2
	for n := range filler {
		must(t, spool.Add(row(strconv.Itoa(n), "1", 5)))
	}
	must(t, spool.Add(row("a", "1", 4)))
	must(t, spool.Add(row("b", "2", 5)))
	must(t, spool.AddAnswered(row("c", "1", 9)))
	var repeats []Repeat
	must(t, spool.DropRepeats(func(repeat Repeat) { repeats = append(repeats, repeat) }))
	slices.SortFunc(repeats, func(a, b Repeat) int { return a.Line - b.Line })
	want := []Repeat{{Again, 0, 1, filler + 7}, {Answered, 2, 3, filler + 9}, {Again, 5, 6, 4}, {Conflicting, filler + 7, filler + 8, 2}}
	if !slices.Equal(repeats, want) {
		t.Errorf("repeats %v, want %v", repeats, want)
	}
	var lines []int
	must(t, spool.Each(func(row Row) error { lines = append(lines, row.Line); return nil }))
	if len(lines) != filler+4 || !slices.Equal(lines[:4], []int{2, 4, 5, 7}) || lines[len(lines)-1] != filler+7 {
		t.Errorf("kept %d rows, the first on lines %v", len(lines), lines[:4])
	}
	spool.Close()
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func FuzzWhatIsWrittenComesBackAndNeverRuns(f *testing.F) {
	for _, key := range []string{"007", "=1+1", "'=1+1", "''@x", "'quoted", "-5", " =x", "\t", "＝x", `a"b,c;d`, "1.5E+10", " padded "} {
		f.Add(key, []byte(key))
	}
	f.Add("k", []byte("a\r\nb\rc\n"))
	f.Add("k", []byte("\x00\xff\x1b"))
	f.Fuzz(func(t *testing.T, key string, body []byte) {
		if !IsText(key) {
			t.Skip("no key is binary")
		}
		var file bytes.Buffer
		text, encoded := BodyCells(body)
		AppendCSV(&file, strings.Fields("state settled_by evidence_set sent_at path key body body_base64 body_sha256"))
		AppendCSV(&file, []string{"review", "", "false", "1709280000", "/p", key, text, encoded, queue.HashBody(body)})
		if row := mustRead(t, file.String(), Options{})[0]; row.Key != key || !bytes.Equal(row.Body, body) || row.Bodiless {
			t.Fatalf("%q and %q came back as %+v", key, body, row)
		}
		records, err := csv.NewReader(&file).ReadAll()
		must(t, err)
		for _, cell := range records[1] {
			if trimmed := strings.TrimSpace(cell); trimmed != "" && strings.ContainsAny(trimmed[:1], "=+-@") {
				t.Fatalf("a spreadsheet would run %q", cell)
			}
		}
	})
}

// BenchmarkReadAndSpool reports the heap, which must not grow with the rows. Try -benchtime 1000000x.
func BenchmarkReadAndSpool(b *testing.B) {
	for name, form := range map[string]struct{ head, row string }{
		"csv":   {header, `d,order-%d,2024-03-01T08:00:00Z,POST,/records,"{""text"": ""one""}"` + "\n"},
		"jsonl": {"", strings.Replace(firstObject, "007", "order-%d", 1) + "\n"},
	} {
		b.Run(name, func(b *testing.B) {
			file, feed := io.Pipe()
			go func() {
				buffered := bufio.NewWriter(feed)
				fmt.Fprint(buffered, form.head)
				for n := range b.N {
					fmt.Fprintf(buffered, form.row, n)
				}
				feed.CloseWithError(buffered.Flush())
			}()
			reader, err := Open(file, Options{})
			must(b, err)
			spool, err := NewSpool(b.TempDir())
			must(b, err)
			defer spool.Close()
			for range b.N {
				row, err := reader.Next()
				if err == nil {
					row.Scrub(isOdd)
					err = spool.Add(row)
				}
				must(b, err)
			}
			must(b, spool.DropRepeats(func(repeat Repeat) { b.Fatal(repeat) }))
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapSys)/(1<<20), "heap-MiB")
		})
	}
}
