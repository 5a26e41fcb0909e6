package compare_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/api"
	"github.com/indoubt/indoubt/reconciler/sandbox/harness"
	"github.com/indoubt/indoubt/reconciler/service"
)

const euros = "[money]\namount = \"$.amount\"\ncurrency = \"EUR\"\nunit = \"minor\"\n"

// world is a real service, reached over its socket. Its publisher answers as the path says: /ok/ID, /refuse or /fail.
type world struct {
	*testing.T
	*api.Client
	writes *atomic.Int64
	// noon is a time ten days ago.
	noon time.Time
	// edit gives the destination other tables.
	edit func(tables string)
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func newWorld(t *testing.T, tables string) world {
	w := world{T: t, writes: new(atomic.Int64), noon: time.Now().UTC().AddDate(0, 0, -10).Truncate(24 * time.Hour).Add(12 * time.Hour)}
	publisher := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		if request.Method != http.MethodPost && request.Method != http.MethodPut {
			_, _ = io.WriteString(answer, `{"items": []}`)
			return
		}
		w.writes.Add(1)
		status := map[string]int{"/refuse": http.StatusForbidden, "/fail": http.StatusInternalServerError}[request.URL.Path]
		answer.WriteHeader(max(status, http.StatusOK))
		_, _ = fmt.Fprintf(answer, `{"id": %q}`, filepath.Base(request.URL.Path))
	}))
	home := harness.NewHome(t)
	w.edit = func(tables string) {
		home.Destination("d", publisher.URL, "profile = \"http\"\ntwins = \"allow\"\n[answer]\nid = \"$.id\"\n"+tables)
	}
	w.edit(tables)
	home.Start()
	w.Client = api.NewClient(home.Path)
	t.Cleanup(func() {
		w.Close()
		home.Stop()
		publisher.Close()
	})
	return w
}

func (w world) at(after time.Duration) string { return w.noon.Add(after).Format(time.RFC3339) }

// doubt imports a write that was sent some time after noon. Without cents, only its body's hash is known.
func (w world) doubt(key string, cents int, after time.Duration) {
	w.Helper()
	body := fmt.Sprintf(`"body": {"amount": %d, "order": %q}`, cents, key)
	if cents == 0 {
		body = `"body_sha256": "` + queue.HashBody([]byte(key)) + `"`
	}
	row := fmt.Sprintf(`{"key": %q, "sent_at": %q, "path": "/refunds", %s}`, key, w.at(after), body)
	_, err := w.Import(w.Context(), strings.NewReader(row), service.ImportOptions{Destination: "d"}, nil)
	w.must(err)
}

func (w world) send(key, path, body string, headers ...queue.Header) queue.ID {
	w.Helper()
	intent, err := w.Submit(w.Context(), service.Write{Destination: "d", Key: key, Path: path, Body: []byte(body), Headers: headers})
	w.must(err)
	_, err = w.Wait(w.Context(), service.Wait{ID: intent.ID, Timeout: time.Minute})
	w.must(err)
	return intent.ID
}

func (w world) intents() []service.Intent {
	page, err := w.List(w.Context(), service.Query{})
	w.must(err)
	return page.Intents
}

// expect takes each intent, in order, as its state, evidence, remote id and flags.
func (w world) expect(want ...string) {
	w.Helper()
	var got []string
	for _, intent := range w.intents() {
		flags := slices.DeleteFunc(intent.Flags, func(flag queue.Flag) bool { return flag == queue.Overdue })
		words := fmt.Sprintln(intent.State, intent.Evidence, intent.RemoteID, strings.Trim(fmt.Sprint(flags), "[]"))
		got = append(got, strings.Join(strings.Fields(words), " "))
	}
	if !slices.Equal(got, want) {
		w.Fatalf("got  %q\nwant %q", got, want)
	}
}

func (w world) story(id queue.ID) string {
	detail, err := w.Show(w.Context(), id)
	w.must(err)
	return strings.Join(detail.Story, " ")
}

// compare also holds every comparison to its preview, to sending nothing, and to changing nothing when it is repeated.
func (w world) compare(file string, options service.CompareOptions) service.Comparison {
	w.Helper()
	options.Destination, options.File = "d", "may.csv"
	run := func(dry bool) service.Comparison {
		options.DryRun = dry
		report, err := w.Compare(w.Context(), strings.NewReader(file), options)
		w.must(err)
		return report
	}
	before, writes := w.intents(), w.writes.Load()
	preview := run(true)
	if !reflect.DeepEqual(before, w.intents()) {
		w.Fatal("the preview changed something")
	}
	report := run(false)
	preview.DryRun, preview.To = false, report.To
	if !reflect.DeepEqual(preview, report) {
		w.Fatalf("the preview was %+v\nthe report is %+v", preview, report)
	}
	after := w.intents()
	again := run(false)
	if again.Changed != 0 || !reflect.DeepEqual(after, w.intents()) || w.writes.Load() != writes {
		w.Fatalf("comparing again changed something, or something was sent: %+v", again)
	}
	return report
}

func (w world) expectCounts(report service.Comparison, want string) {
	w.Helper()
	got := fmt.Sprintf("%d matched, %d different, %d twice, %d alike, %d absent, %d inconclusive, %d unexplained", report.Matched.Count,
		report.Different.Count, report.Twice.Count, report.LookAlike.Count, report.Absent.Count,
		report.Inconclusive.Count, report.Unexplained.Count)
	if got != want {
		w.Fatalf("got  %s\nwant %s", got, want)
	}
}

func (w world) wholeTime() service.CompareOptions {
	return service.CompareOptions{From: w.at(-48 * time.Hour), To: time.Now().Add(time.Hour).Format(time.RFC3339)}
}

func TestAKeyDecidesByItsContent(t *testing.T) {
	w := newWorld(t, euros)
	for _, key := range []string{"once", "twice", "other", "absent", "repeated", "idless", "dollars", "reversed", "declined"} {
		w.doubt(key, 4900, 0)
	}
	w.doubt("hashed", 0, 0)
	report := w.compare(`Id,Reference,Amount,Currency,Status
r1,once,-49.00,eur,
r2,twice,49.00,EUR,
r3,twice,49,EUR,
r4,other,25.00,EUR,
r5,repeated,49.00,EUR,
r5,repeated,49.00,EUR,
,idless,49.00,EUR,
,idless,49.00,EUR,
r6,dollars,49.00,USD,
r7,reversed,49.00,EUR,
r8,reversed,-49.00,EUR,
r9,declined,49.00,EUR,Declined
r10,hashed,49.00,EUR,
r11,stranger,1.00,EUR,
r11,stranger,1.00,EUR,
`, w.wholeTime())
	w.expect("confirmed proof r1", "confirmed proof r2 duplicated", "review conflict", "review not-found", "confirmed proof r5",
		"confirmed proof duplicated", "review conflict", "confirmed proof r7", "review conflict", "review likeness")
	w.expectCounts(report, "3 matched, 3 different, 2 twice, 1 alike, 1 absent, 0 inconclusive, 2 unexplained")
	for id, want := range map[queue.ID]string{1: "in line 2 of may.csv", 4: "not among the 15 rows of may.csv, which covers this time"} {
		if story := w.story(id); !strings.Contains(story, want) {
			t.Errorf("the story is %q, without %q", story, want)
		}
	}
	if note := report.Different.Intents[0].Note; note != "amount: sent 49.00 EUR, found 25.00 EUR" {
		t.Errorf("the note is %q", note)
	}
}

func TestAKeyWithNothingToCompareIsProof(t *testing.T) {
	w := newWorld(t, "")
	w.doubt("a", 4900, 0)
	w.doubt("hashed", 0, 0)
	w.compare("id,key,amount\nr1,a,1\nr2,hashed,2\n", service.CompareOptions{})
	w.expect("confirmed proof r1", "confirmed proof r2")
}

func TestARowIsALookAlikeOfAtMostOneWrite(t *testing.T) {
	w := newWorld(t, euros)
	w.doubt("keyed", 100, 0)
	w.doubt("robbed", 100, 0)
	w.doubt("equal-1", 200, 0)
	w.doubt("equal-2", 200, time.Minute)
	w.doubt("morning", 300, -3*time.Hour)
	w.doubt("evening", 300, 6*time.Hour)
	w.doubt("booked later", 400, 0)
	w.doubt("too new", 500, 0)
	report := w.compare(fmt.Sprintf(`id,key,amount,time
r1,,1.00,%[1]s
r1,keyed,1.00,%[1]s
r2,,2.00,%[1]s
r3,,2.00,%[1]s
r4,,3.00,%[2]s
r5,,3.00,%[3]s
,,4.00,%[4]s
,,4.00,%[4]s
r6,,5.00,%[5]s
`, w.at(0), w.at(6*time.Hour), w.at(-3*time.Hour), w.at(48*time.Hour), w.at(-48*time.Hour)), service.CompareOptions{})
	w.expect("confirmed proof r1", "review not-found", "review inconclusive", "review inconclusive",
		"review likeness", "review likeness", "review likeness", "review not-found")
	var lines [][]int
	for _, intent := range report.LookAlike.Intents {
		lines = append(lines, intent.Lines)
	}
	if !reflect.DeepEqual(lines, [][]int{{7}, {6}, {8, 9}}) || report.Unexplained.Count != 1 {
		t.Errorf("the look-alikes are at %v, and %+v are unexplained", lines, report.Unexplained)
	}
	if story := w.story(3); !strings.Contains(story, "2 rows, such as line 4, look like it") {
		t.Errorf("the story is %q", story)
	}
}

func TestAConfirmedWriteContestsARowUnlessTheFileWouldShowItsID(t *testing.T) {
	w := newWorld(t, euros)
	w.send("confirmed", "/ok/r1", `{"amount": 100}`)
	w.send("doubtful", "/fail", `{"amount": 100}`)
	w.send("keyed", "/fail", `{"amount": 200}`)
	w.send("other", "/ok/r4", `{"amount": 400}`)
	w.compare("id,key,amount\ntxn1,,1\ntxn2,keyed,2\n", w.wholeTime())
	w.expect("confirmed r1", "review inconclusive", "confirmed proof txn2", "confirmed r4")
	w.compare("id,amount\nr9,1\nr4,4\n", w.wholeTime())
	w.expect("confirmed r1", "review likeness", "confirmed proof txn2", "confirmed r4")
}

func TestAbsenceNeedsCoverAndTheLag(t *testing.T) {
	w := newWorld(t, "[check]\npath = \"/list\"\nrecords = \"$.items[*]\"\nkey = \"$.key\"\nlag = \"3h\"\n")
	w.doubt("before", 1, -5*time.Hour)
	w.doubt("inside", 2, 0)
	w.doubt("lagging", 3, 2*time.Hour)
	w.doubt("after", 4, 5*time.Hour)
	file := fmt.Sprintf("key,time\nx,%s\ny,%s\n", w.at(-4*time.Hour), w.at(4*time.Hour))
	options := service.CompareOptions{Destination: "d", DryRun: true}
	report, err := w.Compare(w.Context(), strings.NewReader(file), options)
	w.must(err)
	w.expectCounts(report, "0 matched, 0 different, 0 twice, 0 alike, 1 absent, 3 inconclusive, 2 unexplained")
	for n, want := range []string{"begins at", "check.lag", "ends at"} {
		if note := string(report.Inconclusive.Intents[n].Note); !strings.Contains(note, want) {
			t.Errorf("the note is %q, without %q", note, want)
		}
	}
	options.SkipBad = true
	for _, file := range []string{"key,id\nx,1\n", file + "z,never\n", strings.Replace(file, "key", "id", 1)} {
		report, err = w.Compare(w.Context(), strings.NewReader(file), options)
		if err != nil || report.Inconclusive.Count != 4 {
			t.Errorf("%q gave %+v, %v", file, report, err)
		}
	}
}

func TestAFileSaysNothingOfAWriteThatNeverLeft(t *testing.T) {
	w := newWorld(t, "")
	put := func(key string) queue.ID {
		write := service.Write{Destination: "d", Key: key, Method: http.MethodPut, Path: "/items/7", Body: []byte(key)}
		intent, err := w.Submit(w.Context(), write)
		w.must(err)
		return intent.ID
	}
	decide := func(id queue.ID, action queue.Action) {
		_, err := w.Decide(w.Context(), id, queue.Decision{Action: action})
		w.must(err)
	}
	_, err := w.PauseDestination(w.Context(), "d", true)
	w.must(err)
	older := put("older")
	decide(older, queue.Hold)
	_, err = w.PauseDestination(w.Context(), "d", false)
	w.must(err)
	_, err = w.Wait(w.Context(), service.Wait{ID: put("newer"), Timeout: time.Minute})
	w.must(err)
	decide(older, queue.Release)
	w.expect("review", "confirmed 7")

	w.compare(fmt.Sprintf("key,time\nother,%s\n", w.at(0)), service.CompareOptions{})
	w.expect("review", "confirmed 7")
}

func TestSettledWritesAreComparedToo(t *testing.T) {
	w := newWorld(t, euros)
	for n, key := range []string{"fine", "changed", "doubled", "missing"} {
		w.send(key, "/ok/"+key, fmt.Sprintf(`{"amount": %d00}`, n+1))
	}
	w.send("refused", "/refuse", `{"amount": 500}`)
	w.send("refused-alike", "/refuse", `{"amount": 600}`)
	abandoned := w.send("abandoned", "/fail", `{"amount": 700}`)
	_, err := w.Decide(w.Context(), abandoned, queue.Decision{Action: queue.Abandon, Note: "gone"})
	w.must(err)
	report := w.compare("id,key,amount\nfine,,1\nchanged,,9\ndoubled,,3\nr2,doubled,3\nr3,refused,5\nr4,,6\nr5,abandoned,7\n", w.wholeTime())
	w.expect("confirmed fine", "confirmed conflict changed disputed", "confirmed proof doubled duplicated", "confirmed missing",
		"confirmed proof r3 contradicted", "rejected likeness disputed", "confirmed proof r5 contradicted")
	w.expectCounts(report, "3 matched, 1 different, 1 twice, 1 alike, 1 absent, 0 inconclusive, 0 unexplained")
}

func TestOneKeyAtTwoAccountsProvesNeitherByItself(t *testing.T) {
	w := newWorld(t, "[key]\nscoped_by = [\"Account\"]\n")
	w.send("may", "/fail", "{}", queue.Header{Name: "Account", Value: "a"})
	w.send("may", "/fail", "{}", queue.Header{Name: "Account", Value: "b"})
	const file = "id,key,merchant\nr1,may,b\n"
	options := w.wholeTime()
	w.compare(file, options)
	w.expect("review inconclusive", "review inconclusive")
	options.Match = []service.ColumnMatch{{Field: "header:Account", Column: "merchant"}}
	w.compare(file, options)
	w.expect("review not-found", "confirmed proof r1")
}

func TestTwoAccountsStayApartThoughTheFileHasNotAlwaysListedTheirHeader(t *testing.T) {
	for name, each := range map[string]struct{ table, key, header string }{
		"a key that is given": {"[key]\n", "may", "Seller"},
		"an evidence set":     {"[key]\nfrom = { set = \"$.month\" }\n", "", "X-Tenant"},
	} {
		t.Run(name, func(t *testing.T) {
			const body = `{"month": "may"}`
			w := newWorld(t, each.table)
			w.send(each.key, "/fail", body, queue.Header{Name: each.header, Value: "a"})
			w.edit(each.table + fmt.Sprintf("scoped_by = [%q]\n", each.header))
			w.send(each.key, "/fail", body)
			w.compare(fmt.Sprintf("id,key\nr1,%s\n", w.intents()[0].Key), w.wholeTime())
			w.expect("review inconclusive", "review inconclusive")
		})
	}
}

func TestOnlyOurOwnReferenceIsAKey(t *testing.T) {
	w := newWorld(t, "[key]\nreference = \"$.metadata.tag\"\n")
	w.send("ours", "/fail", `{"n": 1}`)
	w.send("taken", "/fail", `{"n": 2}`)
	w.send("theirs", "/fail", `{"metadata": {"tag": "taken"}}`)
	w.send("unrelated", "/fail", `{"metadata": {"tag": "order-7"}}`)
	w.compare("id,tag\nr1,ours\nr2,taken\nr3,order-7\n", w.wholeTime())
	w.expect("confirmed proof r1", "review inconclusive", "review not-found", "review not-found")
}

func TestAStatusGivesTheOutcome(t *testing.T) {
	w := newWorld(t, "[outcome]\nstatus = \"$.status\"\nsucceeded = [\"PAID\"]\nfailed = [\"FAILED\"]\n")
	w.send("a", "/ok/r1", `{"n": 1}`)
	w.doubt("b", 1, 0)
	w.compare("id,key,status\nr1,,Paid\nr2,,Failed\nr2,b,Paid\n", service.CompareOptions{})
	intents := w.intents()
	if intents[0].Outcome != queue.ResultSucceeded || intents[1].Outcome != queue.ResultFailed || intents[1].State != queue.Confirmed {
		t.Errorf("the intents are %+v", intents)
	}
}

func TestABadFileOrFlagChangesNothing(t *testing.T) {
	w := newWorld(t, euros)
	w.doubt("a", 4900, 0)
	const good = "id,key,amount\nr1,a,49.00\n"
	match := func(field, column string) service.CompareOptions {
		return service.CompareOptions{Match: []service.ColumnMatch{{Field: field, Column: column}}}
	}
	for want, each := range map[string]struct {
		file    string
		options service.CompareOptions
	}{
		"line 3":              {file: good + "r2,b,lots\n"},
		"never closed":        {file: good + "r2,\"b,1\n"},
		"minor units":         {file: `{"id": "r1", "key": "a", "amount": 4900}`},
		"no column gives":     {file: "colour,size\nred,2\n"},
		`no column "Gross"`:   {good, match("amount", "Gross")},
		"no write to d has":   {good, match("$.ordr", "key")},
		"neither amount nor":  {good, match("order", "key")},
		"is before --from":    {good, service.CompareOptions{From: w.at(time.Hour), To: w.at(0)}},
		"a column can give":   {good, service.CompareOptions{Mapping: map[service.Role]string{"colour": "id"}}},
		"is not a decimal ma": {good, service.CompareOptions{Decimal: "dot"}},
	} {
		each.options.Destination = "d"
		_, err := w.Compare(w.Context(), strings.NewReader(each.file), each.options)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	w.expect("review")
	w.compare(`{"id": "r1", "key": "a", "amount": 4900}`, match("$.amount", "amount"))
	w.expect("confirmed proof r1")
}

func TestListsAreCappedAndCountsAreNot(t *testing.T) {
	w := newWorld(t, "")
	w.doubt("a", 1, 0)
	report := w.compare("key,id\n"+strings.Repeat("x,\n", 5)+strings.Repeat("a,r1\n", 500)+"a,r2\n", service.CompareOptions{Limit: 2})
	w.expect("confirmed proof r1 duplicated")
	if report.Unexplained.Count != 5 || len(report.Unexplained.Rows) != 2 {
		t.Errorf("unexplained: %+v", report.Unexplained)
	}
}
