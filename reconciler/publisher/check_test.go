package publisher

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
)

const (
	listCheck = "[check]\npath = '/list'\nrecords = '$.items[*]'\nid = '$.id'\nkey = '$.key'\n"
	matchText = "match = { '$.text' = '$.text', '$.n' = '$.n' }\n"
)

// seenIn writes a finding in brief: each record's id with K for the key, C for the content and A for another author, then ? unless it is complete.
func seenIn(finding queue.Finding) string {
	var words []string
	for _, record := range finding.Records {
		marks := map[bool]string{true: "K"}[record.HasKey] + map[bool]string{true: "C"}[record.SameContent] + map[bool]string{true: "A"}[record.OtherAuthor]
		words = append(words, record.ID+":"+marks)
	}
	if !finding.Complete {
		words = append(words, map[bool]string{true: "?", false: "incomplete for no reason"}[finding.Trouble != ""])
	}
	return strings.Join(words, " ")
}

func check(t *testing.T, p *Publisher, key, body string) (string, Signal) {
	t.Helper()
	intent, request := register(t, p, key, "/records", body)
	finding, signal := p.Check(t.Context(), intent, request, time.Now())
	return seenIn(finding), signal
}

func TestWhatARecordIsWorth(t *testing.T) {
	for _, c := range []struct{ text, key, body, items, want string }{
		{matchText, "k", `{"text": "a"}`, `{"id":1,"key":"k","text":"a"}, {"id":2,"key":"k","text":"b"}, {"id":3,"key":"K","text":"a"}, {"id":4,"key":"kk"}`, "1:KC 2:K 3:C"},
		{matchText, "k", `{"n": 9007199254740993}`, `{"id":1,"key":"k","n":9007199254740992}, {"id":2,"n":9007199254740992}`, "1:K"},
		{matchText, "k", `{"text": "a"}`, `{"id":1,"key":"k"}, {"id":2,"key":"k","text":"a","n":1}`, "1:K 2:K"},
		{matchText, "k", `{"other": 1}`, `{"id":1}, {"id":2,"text":null}`, ""},
		{matchText, "007", `{"text": "a"}`, `{"id":1,"key":7,"text":"a"}`, "1:C"},
		{matchText, "0", `{"text": "a"}`, `{"id":1,"key":0,"text":"a"}, {"id":2,"key":false,"text":"b"}`, "1:KC"},
		{"", "k", `{"text": "a"}`, `{"id":1,"key":"k"}, {"id":2,"text":"a"}`, "1:KC"},
		{"author = '$.by'\n[auth]\nauthor = 'me'", "k", `{}`, `{"id":1,"key":"k","by":"me"}, {"id":2,"key":"k","by":"you"}, {"id":3,"key":"k"}`, "1:KC 2:KCA 3:KCA"},
		{"where = { '$.kind' = 'order' }", "k", `{}`, `{"id":1,"key":"k","kind":"order"}, {"id":2,"key":"k","kind":"mail"}`, "1:KC"},
		{"failed = { when = '$.state', equals = '*failed' }", "k", `{}`, `{"id":1,"key":"k"}, {"id":2,"key":"k","state":"pay_failed"}`, "2:K"},
		{"failed = { when = '$.error' }", "k", `{}`, `{"id":1,"key":"k"}, {"id":2,"key":"other","error":1}`, "1:KC"},
		{"failed = { when = '$.error' }\nwhere = { '$.kind' = 'a' }", "k", `{}`,
			`{"id":1,"key":"k","kind":"a"}, {"id":2,"key":"k","error":1}`, "1:KC"},
		{"unfinished = { when = '$.new' }", "k", `{}`, `{"id":1,"key":"k","new":1}`, "?"},
		{"unfinished = { when = '$.new' }", "k", `{}`, `{"id":1,"key":"k"}, {"id":1,"key":"k","new":1}`, "1:KC"},
		{matchText + "time = '$.at'", "k", `{"text": "a"}`, `{"id":1,"text":"a","at":"2001-01-01T00:00:00Z"}`, ""},
	} {
		p, _ := serve(t, listCheck+c.text, answering(200, `{"items": [`+c.items+`]}`))
		if got, _ := check(t, p, c.key, c.body); got != c.want {
			t.Errorf("%s in %s: %q, want %q", c.body, c.items, got, c.want)
		}
	}
}

func TestWithoutItsBodyAnIntentsKeyIsOnlyShownToAPerson(t *testing.T) {
	p, _ := serve(t, listCheck+matchText, answering(200, `{"items": [{"id": 1, "key": "k", "text": "a"}, {"id": 2}]}`))
	if finding, _ := p.Check(t.Context(), &queue.Intent{Key: "k", Bodiless: true}, queue.Request{}, time.Now()); seenIn(finding) != "1:C" {
		t.Errorf("%+v", finding)
	}
}

func TestOnlyAListThatWasReadCanBeEmpty(t *testing.T) {
	const empty = `{"items": []}`
	for n, answer := range []http.HandlerFunc{
		answering(200, `{"data": []}`), answering(200, `<html>`), answering(200, ``), answering(200, empty, "Content-Length", "99"),
		answering(302, empty, "Location", "/other"), answering(401, empty), answering(403, empty), answering(404, empty), answering(429, empty), answering(500, empty),
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		p, server := serve(t, listCheck, answer)
		if got, _ := check(t, p, "k", "{}"); got != "?" || len(server.seen()) != 1 {
			t.Errorf("case %d: %q after %d requests", n, got, len(server.seen()))
		}
	}
}

func TestALookup(t *testing.T) {
	const lookup = "[check]\npath = '/records/{key}?of={$.text}'\nid = 'header:ETag'\nkey = 'header:X-Key'\n"
	for n, c := range []struct {
		text   string
		answer http.HandlerFunc
		want   string
	}{
		{"", answering(200, "", "ETag", "e", "X-Key", "a/b?c&d #"), "e:KC"}, {"", answering(404, ""), ""},
		{"", answering(200, "", "X-Key", "other"), "?"}, {"", answering(403, ""), "?"},
		{"missing = { status = 400, when = '$.error', equals = 'Gone' }", answering(400, `{"error": "Gone"}`), ""},
		{"missing = { status = 400, when = '$.error', equals = 'Gone' }", answering(400, `{"error": "Expired"}`), "?"},
	} {
		p, server := serve(t, lookup+c.text, c.answer)
		if got, _ := check(t, p, "a/b?c&d #", `{"text": "x&y=+"}`); got != c.want || server.seen()[0].RequestURI != "/records/a%2Fb%3Fc%26d%20%23?of=x%26y%3D%2B" {
			t.Errorf("case %d: %q at %s", n, got, server.seen()[0].RequestURI)
		}
	}
	p, server := serve(t, lookup, answering(404, ""))
	for key, body := range map[string]string{"k": `{}`, "..": `{"text": "a"}`} {
		if got, _ := check(t, p, key, body); got != "?" || len(server.seen()) > 0 {
			t.Errorf("key %q, body %s: %q", key, body, got)
		}
	}
}

// pagedList has pages 0 to 3. Page 1 is empty, and page 3 holds the key. Each page is a day older than the one before.
func pagedList(more func(w http.ResponseWriter, next int) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		item := fmt.Sprintf(`{"id": %d, "key": %q, "at": %d}`, page, map[int]string{3: "k"}[page], time.Now().AddDate(0, 0, -page).Unix())
		if page == 1 {
			item = ""
		}
		rest := `"more": false`
		if page < 3 {
			rest = more(w, page+1)
		}
		_, _ = fmt.Fprintf(w, `{"items": [%s], %s}`, item, rest)
	}
}

func TestPaging(t *testing.T) {
	_, elsewhere := serve(t, "", answering(200, `{"items": []}`))
	link := func(format string, headers ...string) func(http.ResponseWriter, int) string {
		return func(w http.ResponseWriter, next int) string {
			answering(200, "", append(headers, "Link", strings.ReplaceAll(format, "N", strconv.Itoa(next)))...)(w, nil)
			return `"more": true`
		}
	}
	member := func(format string) func(http.ResponseWriter, int) string {
		return func(_ http.ResponseWriter, next int) string {
			return strings.ReplaceAll(format, "N", strconv.Itoa(next))
		}
	}
	const cursor = "next = { cursor = '$.cursor', param = 'page', more = '$.more' }"
	for name, c := range map[string]struct {
		text  string
		more  func(http.ResponseWriter, int) string
		want  string
		pages int
	}{
		"by link":                    {"", link(`</list?page=9>; rel="last", </list?a=b,c&page=N>; rel="next"`), "3:KC", 4},
		"by cursor":                  {cursor, member(`"cursor": N, "more": true`), "3:KC", 4},
		"by a URL in the body":       {"next.url = '$.next'", member(`"next": "?page=N"`), "3:KC", 4},
		"by the link's parameter":    {"next.param = 'page'", link("<" + elsewhere.URL + "/x?page=N>; rel=next"), "3:KC", 4},
		"to another origin":          {"", link("<" + elsewhere.URL + "/list?page=N>; rel=next"), "?", 1},
		"in a circle":                {"", link(`</list?page=2>; rel="next"`), "?", 2},
		"past the limit":             {"pages = 3", link(`</list?page=N>; rel="next"`), "?", 3},
		"past the rate limit":        {"", link(`</list?page=N>; rel="next"`, "X-RateLimit-Remaining", "0"), "?", 1},
		"more, but no cursor":        {cursor, member(`"more": true`), "?", 1},
		"no word on more":            {cursor, member(`"changed": true`), "?", 1},
		"only as far as the attempt": {"time = '$.at'", link(`</list?page=N>; rel="next"`), "", 3},
	} {
		p, server := serve(t, bearerAuth+listCheck+c.text, pagedList(c.more))
		if got, _ := check(t, p, "k", "{}"); got != c.want || len(server.seen()) != c.pages {
			t.Errorf("%s: %q after %d pages", name, got, len(server.seen()))
		}
	}
	if len(elsewhere.seen()) > 0 {
		t.Error("a link was followed to another origin")
	}
}

func TestACheckLooksInTheWritesAccountWhetherOrNotItsHeaderIsListed(t *testing.T) {
	p, server := serve(t, "[key]\nscoped_by = ['seller']\n"+listCheck+"forward_headers = ['x-version']\n", answering(200, `{"items": []}`))
	carried := map[string]string{"Seller": "s1", "X-Tenant-Id": "t1", "X-Version": "2", "X-Trace": "", "X-Merchant-Signature": ""}
	var request queue.Request
	for name, value := range carried {
		request.Headers = append(request.Headers, queue.Header{Name: name, Value: cmp.Or(value, "left behind")})
	}
	p.Check(t.Context(), &queue.Intent{Key: "k"}, request, time.Now())
	for name, want := range carried {
		if got := strings.Join(server.seen()[0].Header.Values(name), ","); got != want {
			t.Errorf("the check has %s: %q, want %q", name, got, want)
		}
	}
}

func TestIntentsShareAScanThatBeganAfterTheirLastNews(t *testing.T) {
	const intents = 400
	var items []string
	for n := range intents {
		items = append(items, fmt.Sprintf(`{"id": %d, "key": "k%[1]d"}`, n))
	}
	p, server := serve(t, strings.Replace(listCheck, "/list", "/list?since={since}", 1), answering(200, `{"items": [`+strings.Join(items, ",")+`]}`))
	notBefore := time.Now().Add(-time.Millisecond)
	var checks sync.WaitGroup
	for n := range intents {
		checks.Go(func() {
			intent := &queue.Intent{Key: fmt.Sprint("k", n), FirstSentAt: notBefore.Add(-time.Duration(n) * 100 * time.Millisecond)}
			if finding, _ := p.Check(t.Context(), intent, queue.Request{}, notBefore); seenIn(finding) != fmt.Sprint(n, ":KC") {
				t.Errorf("%d: %s", n, seenIn(finding))
			}
		})
	}
	checks.Wait()
	scans := func(age time.Duration, notBefore time.Time) (int, bool) {
		_, signal := p.Check(t.Context(), &queue.Intent{Key: "k", FirstSentAt: time.Now().Add(-age)}, queue.Request{}, notBefore)
		return len(server.seen()), signal.Date.IsZero()
	}
	if count, dateless := scans(0, notBefore); count != 1 || !dateless {
		t.Errorf("%d scans; an old one's date must not vouch for the time", count)
	}
	if count, dateless := scans(0, time.Now()); count != 2 || dateless {
		t.Errorf("%d scans; one that began before the attempt ended must not serve", count)
	}
	count, _ := scans(72*time.Hour, notBefore)
	if since, _ := time.Parse(time.RFC3339, server.seen()[count-1].URL.Query().Get("since")); count != 3 || time.Since(since) < 72*time.Hour {
		t.Errorf("%d scans, the last since %s; one that does not reach back to the attempt must not serve", count, since)
	}
}

func TestReadsKeepTheirPace(t *testing.T) {
	p, server := serve(t, "pace = { reads = '1/h', burst = 2 }\n"+listCheck, pagedList(func(w http.ResponseWriter, next int) string {
		w.Header().Set("Link", fmt.Sprintf("<?page=%d>; rel=next", next))
		return `"more": true`
	}))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if finding, _ := p.Check(ctx, &queue.Intent{Key: "k"}, queue.Request{}, time.Now()); seenIn(finding) != "?" || len(server.seen()) != 2 {
		t.Errorf("%+v after %d pages", finding, len(server.seen()))
	}
}
