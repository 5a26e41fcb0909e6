package destination

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
	"github.com/indoubt/indoubt/reconciler/internal/slot"
)

// Route is how one kind of write is made, answered and checked.
type Route struct {
	method  string
	pattern *regexp.Regexp
	when    *selector.Selector
	// unless and equals are as in a Condition.
	unless *selector.Selector
	equals []string
	// variant means that it takes some of a later route's writes, and carries their keys in the same way or finds them harmless.
	variant bool
	promise queue.Promise
	// profileSetsWindow means that its own window comes from a profile.
	profileSetsWindow bool

	// Name is set where the destination's routes differ in window, lag or polling.
	Name    string
	Summary *selector.Template
	Write   Write
	Key     Key
	Answer  Answer
	// Check is nil where there is no read-back.
	Check *Check
	// Outcome is nil where a write that ran is done.
	Outcome *Outcome
	// Money is nil where writes move none.
	Money *Money
	// Webhook is nil where no delivery tells of these writes.
	Webhook *Delivered
}

func (r *Route) takes(method, path string, request *selector.Message) (map[string]string, bool) {
	if r.method != "" && r.method != method {
		return nil, false
	}
	pieces := map[string]string{}
	if r.pattern != nil {
		found := r.pattern.FindStringSubmatch(path)
		if found == nil {
			return nil, false
		}
		for n, name := range r.pattern.SubexpNames()[1:] {
			pieces[name] = found[n+1]
		}
	}
	if r.unless.Finds(request) {
		return nil, false
	}
	if len(r.equals) > 0 {
		return pieces, Condition{When: r.when, Equals: r.equals}.Holds(0, request)
	}
	return pieces, r.when == nil || slices.ContainsFunc(r.when.SelectLazily(request), func(value any) bool { return value != "" })
}

// Repeat says what a second send of a write does.
type Repeat string

const (
	// RepeatLeased is recalled inside the window.
	RepeatLeased Repeat = "leased"
	// RepeatUnsafe runs again, whatever the window.
	RepeatUnsafe Repeat = "unsafe"
	// RepeatHarmless may run again at no cost, as an upload does.
	RepeatHarmless Repeat = "harmless"
	// RepeatRead changes nothing, whatever its method. The gateway passes it on, and it is never recorded.
	RepeatRead Repeat = "read"
)

// Write is the [write] table.
type Write struct {
	Method      string
	ContentType string
	Repeat      Repeat
	// Headers are set on each attempt.
	Headers []Named
	// Fill holds members, as JSON, that are added to a body that lacks them.
	Fill []Named
	// SignNostr makes the body a signed Nostr event.
	SignNostr bool
	// Order is empty where the method decides, and Resource nil where it is the path without the query.
	Order    queue.Ordering
	Resource *selector.Template
}

// Named is a template under a name.
type Named struct {
	Name  string
	Value *selector.Template
}

// KeyForm is how a key becomes its wire form.
type KeyForm string

// The values of key.form.
const (
	FormPlain KeyForm = "plain"
	FormHash  KeyForm = "hash"
	FormUUID  KeyForm = "uuid"
	FormTID   KeyForm = "tid"
)

// Key is how the key is made and how it travels.
type Key struct {
	Header string
	Quoted bool
	// Field is the member of the body that holds the key, and FieldSlot leads to it.
	Field     string
	FieldSlot *slot.Slot
	// Reference is nil where no field of ours is given back.
	Reference *Reference
	// Marker is the member of a JSON body whose text gets the key as an HTML comment.
	Marker string
	// InPath makes the key the last segment of the path.
	InPath bool
	// Wire reads the wire form from a request that already holds it.
	Wire      *selector.Template
	Form      KeyForm
	MaxLength int

	// Fields, or Scope and Set, derive a key from the request.
	Fields     []*selector.Selector
	Scope, Set *selector.Selector
}

// carriage describes how the key travels, and is empty if it does not.
func (k Key) carriage() string {
	var ways []string
	add := func(used bool, way string) {
		if used {
			ways = append(ways, way)
		}
	}
	add(k.Header != "", "header "+http.CanonicalHeaderKey(k.Header))
	add(k.Header != "" && k.Quoted, "quoted")
	add(k.Field != "", "field "+k.Field)
	add(k.Marker != "", "marker in "+k.Marker)
	add(k.InPath, "path")
	add(k.Wire != nil, "as "+k.Wire.String())
	add(len(ways) > 0 && k.Form != FormPlain, "form "+string(k.Form))
	return strings.Join(ways, ", ")
}

// Means is what a rule says about an answer.
type Means string

// The values of answer.rule.means.
const (
	Accepted    Means = "accepted"
	Duplicate   Means = "duplicate"
	Rejected    Means = "rejected"
	NotExecuted Means = "not-executed"
	Unknown     Means = "unknown"
	// UnknownFinal may have run, and a repeat would get the same answer.
	UnknownFinal Means = "unknown-final"
	// Deferred may still run, as when it waits for someone's approval, so no replay follows.
	Deferred Means = "deferred"
	// Throttled and Unauthorized did not run, and say something about the whole destination.
	Throttled    Means = "throttled"
	Unauthorized Means = "unauthorized"
)

// Answer is the [answer] table.
type Answer struct {
	ID, Link *selector.Template
	// Key shows the wire key of the record that stands, which may be someone else's.
	Key *selector.Selector
	// ReplayHeader is the publisher's replay marker, when its value is true.
	ReplayHeader string
	// RetryAfter is where an answer says how long to wait.
	RetryAfter *selector.Selector
	Rules      []Rule
}

// Rule gives a meaning to the answers that meet its condition.
type Rule struct {
	Condition
	Means Means
	ID    *selector.Template
	// Wait is how long a throttled destination waits where the answer names no time.
	Wait time.Duration
	// Original is set where a duplicate points at the record that has our key.
	Original *Original
}

// Condition is a test of an answer. Every part that is set must hold.
type Condition struct {
	Statuses []int
	// When must select something, and with Equals one of those texts, which may begin or end with *.
	// Unless must select nothing.
	When, Unless *selector.Selector
	Equals       []string
	// Headers holds the value that each header must have, or * for any.
	Headers map[string]string
}

// HoldsForHead tests the status and the headers.
func (c Condition) HoldsForHead(status int, header http.Header) bool {
	for name, wanted := range c.Headers {
		if values := header.Values(name); len(values) == 0 || wanted != "*" && !strings.EqualFold(values[0], wanted) {
			return false
		}
	}
	return len(c.Statuses) == 0 || slices.Contains(c.Statuses, status)
}

// ReadsBody reports whether the condition cannot be judged without the whole body.
func (c Condition) ReadsBody() bool { return c.When.ReadsBody() || c.Unless.ReadsBody() }

// Holds tests the whole answer.
func (c Condition) Holds(status int, answer *selector.Message) bool {
	return c.HoldsForHead(status, answer.Header) && c.holdsWhen(answer) && !c.Unless.Finds(answer)
}

func (c Condition) holdsWhen(answer *selector.Message) bool {
	if c.When == nil || len(c.Equals) == 0 {
		return c.When == nil || c.When.Finds(answer)
	}
	for text := range c.When.Texts(answer, false) {
		if slices.ContainsFunc(c.Equals, func(pattern string) bool { return resembles(text, pattern) }) {
			return true
		}
	}
	return false
}

func resembles(text, pattern string) bool {
	pattern, anyStart := strings.CutPrefix(pattern, "*")
	pattern, anyEnd := strings.CutSuffix(pattern, "*")
	switch {
	case anyStart && anyEnd:
		return strings.Contains(text, pattern)
	case anyStart:
		return strings.HasSuffix(text, pattern)
	case anyEnd:
		return strings.HasPrefix(text, pattern)
	}
	return text == pattern
}

// Check is the [check] table.
type Check struct {
	Method string
	Path   *selector.Template
	// Body is nil, or what a POST sends as ContentType.
	Body        *selector.Template
	ContentType string
	// Lag is how long a record may take to show.
	Lag time.Duration
	// ForwardHeaders names the write's headers that the check needs, beside those that choose an account.
	ForwardHeaders []string
	// Records is nil for a lookup, whose whole answer is the one record.
	Records *selector.Selector
	// Missing is the answer that means "no such record".
	Missing *Condition
	Next    Next
	Pages   int
	// Detail is read for each record, and joins it as $.detail.
	Detail *selector.Template

	ID, Link *selector.Template
	Key      *selector.Selector
	// Reference is where a record shows the reference, if that is not at Key.
	Reference *selector.Selector
	// KeyIs is what Key must select, where that is more than the key.
	KeyIs  *selector.Template
	Author *selector.Selector
	// Time is when a record was made. With it the list must run newest first.
	Time *selector.Selector
	// Slack is how long before the first attempt the search begins.
	Slack time.Duration
	// Where keeps only the records that have these values.
	Where []Filter
	// Failed marks a record of a write that did not succeed.
	Failed *Condition
	// Unfinished marks a record that shows only that a write began.
	Unfinished *Condition
	Match      []Match
	Loose      bool
	// Mrkdwn compares text as it was before Slack rewrote it.
	Mrkdwn bool
	// Added names the members that the publisher adds to an object which lacks them.
	Added []string
	// Unchanged marks, where every pair is equal, the version that the write is to replace.
	Unchanged []Match
}

// Next finds the next page where a Link header does not.
type Next struct {
	URL    *selector.Selector
	Cursor *selector.Selector
	// Param takes the cursor. Without one it takes its own value from the link, and the rest of the link is not used.
	Param string
	// More is true while pages are left.
	More *selector.Selector
	// Field takes the cursor in the body, in place of Param.
	Field *slot.Slot
	// Numbered sends the next page's number in place of a cursor, up to the one that Total selects.
	Numbered bool
	Total    *selector.Selector
}

// Filter is a value that a record must have.
type Filter struct {
	Found *selector.Selector
	Is    *selector.Template
}

// Match pairs a field of the request with one of a record.
type Match struct {
	Sent, Found *selector.Selector
	// IfSent compares the pair only when the request has the field.
	IfSent bool
}
