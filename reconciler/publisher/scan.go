package publisher

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
	"github.com/indoubt/indoubt/reconciler/internal/budget"
)

const (
	scanBytesMax = 64 << 20
	detailsMax   = 100
	shownBodyMax = 120
)

// scanOrder says what to read.
type scanOrder struct {
	check  *destination.Check
	values selector.Values
	header http.Header
	since  time.Time
	// until is zero for a scan that reads up to the present.
	until   time.Time
	account string
}

// request gives what asks for the first page, or else the first placeholder that has no value.
func (o scanOrder) request(since time.Time) (path, body, missing string) {
	values := o.values
	if o.canEnd() || o.canStart() {
		values.Names = o.namesWithTimes(since)
	}
	path, missingInPath := o.check.Path.FillURL(values)
	body, missingInBody := o.check.Body.FillBody(values)
	return path, body, cmp.Or(missingInPath, missingInBody)
}

func (o scanOrder) namesWithTimes(since time.Time) map[string]string {
	names := maps.Clone(o.values.Names)
	names["since"] = since.UTC().Format(time.RFC3339)
	names["since_unix"] = strconv.FormatInt(since.Unix(), 10)
	names["since_ms"] = strconv.FormatInt(since.UnixMilli(), 10)
	// With no end, a time well ahead of any publisher's clock that stays the same all day.
	until := cmp.Or(o.until, time.Now().AddDate(0, 0, 2).Truncate(24*time.Hour))
	names["until"] = until.UTC().Format(time.RFC3339)
	names["until_unix"] = strconv.FormatInt(until.Unix(), 10)
	names["until_ms"] = strconv.FormatInt(until.UnixMilli(), 10)
	names["since_date"] = since.UTC().Format(time.DateOnly)
	// A publisher may take a date for the start of that day.
	names["until_date"] = until.UTC().AddDate(0, 0, 1).Format(time.DateOnly)
	return names
}

// uses reports whether the path or the body holds one of the names.
func (o scanOrder) uses(names ...string) bool {
	return slices.ContainsFunc(names, o.check.Path.Uses) || slices.ContainsFunc(names, o.check.Body.Uses)
}

// canEnd reports whether the scan can leave out what is newer than until.
func (o scanOrder) canEnd() bool {
	return o.uses("until", "until_unix", "until_ms", "until_date")
}

// canStart reports whether the publisher is asked to leave out what is older than since.
func (o scanOrder) canStart() bool {
	return o.uses("since", "since_unix", "since_ms", "since_date")
}

// bounded reports whether the scan leaves out what is older than since.
func (o scanOrder) bounded() bool { return o.check.Time != nil || o.canStart() }

// scan is what one reading of a list saw. Its records do not change once it is returned.
type scan struct {
	began, ended time.Time
	since        time.Time
	// reached is the time of the oldest record that was read.
	reached  time.Time
	searched string
	trouble  string
	listing
	// details holds JSON, by the path that it was read at.
	details map[string][]byte
	tenancy

	// catalogues is by the marker of the route that asks, and is filled on first use.
	mutex      sync.Mutex
	catalogues map[string]*catalogue
	stamped    []queue.Stamp
}

// scanner reads one list, page by page.
type scanner struct {
	*scan
	publisher *Publisher
	order     scanOrder
	// known holds the details that an earlier scan read.
	known  map[string][]byte
	signal Signal
	turn   *longTurn
	// reads is what the check selects from records.
	reads []*selector.Selector
	// bytes and count are what it has read.
	bytes, count int
	// oldest is what reached will be once the records at hand are kept.
	oldest time.Time
}

// scan gives a scan that the caller must leave in keptRecords.
func (p *Publisher) scan(ctx context.Context, order scanOrder, known map[string][]byte, turn *longTurn) (*scan, Signal) {
	s := &scanner{
		scan:      &scan{began: time.Now(), since: order.since, details: map[string][]byte{}, tenancy: tenancy{users: 1}},
		publisher: p, order: order, known: known, turn: turn, reads: p.readOfRecords(order.check),
	}
	path, body, missing := order.request(order.since)
	if route, _, _ := strings.Cut(path, "?"); missing != "" || climbs(route) {
		return failedScan("the check needs " + cmp.Or(missing, "a value that is not just dots") + ", which this write lacks"), Signal{}
	}
	first := call{method: order.check.Method, url: p.address(path), header: order.header}
	s.searched = order.check.Method + " " + path
	if order.check.Body != nil {
		first.body, first.header = []byte(body), order.header.Clone()
		first.header.Set("Content-Type", order.check.ContentType)
		s.searched += " " + oneLine(p.redactor.text(body), shownBodyMax)
	}
	pages, err := s.pages(ctx, first)
	if order.check.Records != nil && pages > 0 {
		s.searched += fmt.Sprintf(" (%s, %s)", counted(s.count, "record"), counted(pages, "page"))
	}
	if s.searched, s.ended = p.redactor.line(s.searched), time.Now(); err != nil {
		s.trouble = p.redactor.line(err.Error())
	}
	return s.scan, s.signal
}

func failedScan(trouble string) *scan { return &scan{trouble: trouble, tenancy: tenancy{users: 1}} }

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func (s *scanner) pages(ctx context.Context, current call) (int, error) {
	check := s.order.check
	seen := map[string]bool{}
	room := &budget.Room{Budget: pageRooms, Owner: s.publisher.destination.Name}
	defer room.Leave()
	for pages := 0; ; {
		seen[current.url.String()+" "+string(current.body)] = true
		earlier := s.count
		page, err := s.get(ctx, current, room)
		if err == nil && reportsErrors(check, page) {
			return pages, fmt.Errorf("the search reported errors (%s)", s.publisher.complaint(page))
		}
		if err == nil && pages == 0 && check.Missing != nil && check.Missing.Holds(page.Status, page.message) {
			return pages, nil
		}
		if err == nil {
			err = s.take(ctx, page)
		}
		if err != nil {
			return pages, err
		}
		if pages++; check.Records == nil || !s.reached.IsZero() && s.reached.Before(s.since) {
			return pages, nil
		}
		next, err := nextCall(check.Next, current, page, s.count-earlier)
		switch {
		case err != nil || next == nil:
			return pages, err
		case !s.publisher.isOrigin(next.url):
			return pages, fmt.Errorf("the next page is at another origin, %s, and was not read", next.url.Host)
		case seen[next.url.String()+" "+string(next.body)]:
			return pages, errors.New("the pages run in a circle")
		case pages >= check.Pages || s.bytes > scanBytesMax:
			return pages, fmt.Errorf("the list goes on past the limit of %s; narrow the check, or raise check.pages", counted(pages, "page"))
		case cmp.Or(page.Header.Get("X-RateLimit-Remaining"), page.Header.Get("RateLimit-Remaining")) == "0":
			s.signal.Throttled, s.signal.RetryAfter = true, retryAfter(page)
			return pages, fmt.Errorf("the publisher's rate limit was used up after %s", counted(pages, "page"))
		}
		current = *next
		room.Leave()
	}
}

func (s *scanner) get(ctx context.Context, c call, room *budget.Room) (response, error) {
	p := s.publisher
	c.room = s.turn.in(room)
	answer, err := p.read(ctx, c)
	if err != nil {
		s.signal = p.signalOfFailure(err)
		return answer, err
	}
	s.bytes += len(answer.Body)
	s.signal = p.signalOfReading(meansOf(p.destination.Default().Answer, answer), answer)
	switch {
	case s.signal.Throttled || s.signal.Unauthorized:
		return answer, fmt.Errorf("the publisher answered %s", p.complaint(answer))
	case answer.Cut:
		return answer, fmt.Errorf("the answer was cut short, or is over %d MiB", pageMax>>20)
	}
	return answer, nil
}

// take adds a page's records to the scan.
func (s *scanner) take(ctx context.Context, page response) error {
	check := s.order.check
	if !succeeded(page.Status) {
		return fmt.Errorf("the publisher answered %s", s.publisher.complaint(page))
	}
	if check.Records != nil {
		return s.takeRecords(ctx, page)
	}
	if err := s.weigh(page.message, len(page.Body)); err != nil {
		return err
	}
	// A small answer keeps its tree too.
	const treeSizeMax = 1 << 20
	return s.keepFirst(ctx, listed{message: page.message}, len(page.Body)+min(20*len(page.Body), treeSizeMax))
}

// withDetail gives a record with its detail, which it reads unless an earlier scan has. A record from before the scan's time needs none.
func (s *scanner) withDetail(ctx context.Context, text []byte, header http.Header) ([]byte, error) {
	check := s.order.check
	record := selector.RecordInText(text, header)
	if made := listedOf(record, check).time; !made.IsZero() && made.Before(s.since) {
		return text, nil
	}
	detail, err := s.detailOf(ctx, record)
	if err != nil {
		return nil, err
	}
	members := bytes.TrimSpace(text[:len(text)-1])
	if len(members) == 1 {
		return slices.Concat([]byte(`{"detail":`), detail, []byte("}")), nil
	}
	return slices.Concat(members, []byte(`,"detail":`), detail, []byte("}")), nil
}

func (s *scanner) detailOf(ctx context.Context, record *selector.Message) ([]byte, error) {
	check := s.order.check
	values := selector.Values{Message: record}
	id := cmp.Or(check.ID.Fill(values), usualID.First(record))
	values.Names = map[string]string{"id": id}
	path, missing := check.Detail.FillURL(values)
	if missing != "" || climbs(path) {
		return nil, errors.New("a record has no id to read its detail by")
	}
	room := &budget.Room{Budget: detailRooms, Owner: s.publisher.destination.Name}
	defer room.Leave()
	detail, known := s.known[path]
	if !known {
		if len(s.details)-len(s.known) >= detailsMax {
			return nil, fmt.Errorf("more than %d records each need a read of their own", detailsMax)
		}
		answer, err := s.get(ctx, call{method: http.MethodGet, url: s.publisher.address(path), header: s.order.header}, room)
		if err != nil {
			return nil, err
		}
		if detail, known = answer.message.JSON(); !known || !succeeded(answer.Status) {
			return nil, fmt.Errorf("%s answered %s", path, s.publisher.complaint(answer))
		}
	}
	if err := s.reserve(ctx, len(detail)); err != nil {
		return nil, err
	}
	s.details[path] = detail
	return detail, nil
}

var (
	linkPattern = regexp.MustCompile(`<([^>]*)>([^<]*)`)
	nextPattern = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"(?:[^"]* )?next(?: [^"]*)?"|next\s*(?:[;,]|$))`)
)

// nextPage gives nil after the last page.
func nextPage(next destination.Next, current *url.URL, page response) (*url.URL, error) {
	if last, err := saysLast(next, page); last || err != nil {
		return nil, err
	}
	target := next.URL.First(page.message)
	for _, link := range linkPattern.FindAllStringSubmatch(strings.Join(page.Header.Values("Link"), ","), -1) {
		if target == "" && nextPattern.MatchString(link[2]) {
			target = link[1]
		}
	}
	linked, err := current.Parse(target)
	if err != nil {
		return nil, errors.New("the link to the next page is no URL")
	}
	cursor := next.Cursor.First(page.message)
	if next.Cursor == nil && target != "" {
		cursor = linked.Query().Get(next.Param)
	}
	switch {
	case cursor != "":
		return withParam(current, next.Param, cursor), nil
	case target != "":
		return linked, nil
	case next.More != nil:
		return nil, errors.New("the answer says that pages are left, but not where")
	}
	return nil, nil
}
