package compare

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
	"github.com/indoubt/indoubt/reconciler/internal/slot"
	"github.com/indoubt/indoubt/reconciler/internal/statement"
	"github.com/indoubt/indoubt/storage"
)

// write is an intent with its request, as the compared fields see it.
type write struct {
	intent  *queue.Intent
	request *selector.Message
	route   *destination.Route
	amount  queue.Money
	content content
	// unknown means that its content can be neither proved nor denied, since the body was not kept, or not as it was sent.
	unknown bool
}

func (r *run) loadWrite(tx *storage.Tx, id queue.ID) (write, error) {
	intent, err := tx.Intent(id)
	if err != nil {
		return write{}, err
	}
	stored, err := tx.Request(id)
	if err != nil {
		return write{}, err
	}
	path, query, _ := strings.Cut(cmp.Or(stored.Path, intent.Path), "?")
	request := &selector.Message{Header: http.Header{}, Query: query, Body: stored.Body}
	for _, header := range stored.Headers {
		request.Header.Add(header.Name, header.Value)
	}
	for _, header := range r.destination.ScopedBy {
		if request.Header.Get(header.Name) == "" && header.Value != "" {
			request.Header.Set(header.Name, header.Value)
		}
	}
	loaded := write{intent: intent, request: request, amount: intent.Amount}
	loaded.route, _ = r.destination.Route(cmp.Or(stored.Method, intent.Method), path, request)
	if r.fields.amount && !intent.Bodiless {
		// The destination may have learnt how to read amounts since the write was registered.
		loaded.amount = cmp.Or(loaded.route.Money.Of(request), intent.Amount)
	}
	loaded.content = r.fields.ofRequest(request, loaded.amount)
	bodyIsLost := intent.Bodiless || intent.BodyFlaw != ""
	loaded.unknown = bodyIsLost && (r.fields.needBody() || r.fields.amount && loaded.amount.IsZero())
	return loaded, nil
}

// callersReference is what the caller had put in the place of our reference, which proves nothing.
func (w write) callersReference() string {
	if w.route.Key.Reference == nil || w.intent.Reference != "" {
		return ""
	}
	value, _ := w.route.Key.Reference.Slot.Get(slot.Body{ContentType: w.request.Header.Get("Content-Type"), Bytes: w.request.Body})
	return value
}

// sending is when a write was on the wire, and when the publisher's declared lag is over.
type sending struct{ first, last, shown time.Time }

func sendingOf(intent *queue.Intent, terms queue.Terms) sending {
	first := cmp.Or(intent.FirstSentAt, intent.CreatedAt)
	times := sending{first: first, last: first}
	if intent.LastAttempt != nil && intent.LastAttempt.StartedAt.After(first) {
		times.last = intent.LastAttempt.StartedAt
	}
	times.shown = times.last
	lagEnds := intent.LagEndsAt(terms)
	if lagEnds.After(times.shown) {
		times.shown = lagEnds
	}
	return times
}

// target is as much of an intent as matching needs, with the rows that it has been given.
type target struct {
	id queue.ID
	// identity is the same for the intents that have one key and one scope. freesKey is as in an Intent.
	identity digest
	freesKey bool
	state    queue.State
	sent     bool
	// answered means that its remote id is of the kind that the publisher's answers give.
	answered bool
	imported bool
	sending  sending
	slack    time.Duration

	shape   shape
	content digest
	amount  queue.Money
	// unknown is as in a write. Empty means that it has nothing that a row could resemble.
	unknown, empty bool

	hits []hit
	// sharedRow is one of sharedRows, which fit another intent as well as this one.
	sharedRows int
	sharedRow  rowNumber
	// sharedName means that the row has its key or id, and not only its content.
	sharedName bool
}

// holder is an intent that a key or an id leads to.
type holder struct {
	*target
	// borrowed means that the value is only the caller's own reference.
	borrowed bool
}

// index finds a destination's intents by what a row may show.
type index struct {
	// targets is in order of id.
	targets      []*target
	byKey, byID  map[string][]holder
	shapes       []shape
	contents     map[digest]bool
	fieldIsFound []bool
	hasBodies    bool
}

func (r *run) indexIntents(ctx context.Context) (*index, error) {
	made := &index{
		byKey: map[string][]holder{}, byID: map[string][]holder{}, contents: map[digest]bool{},
		fieldIsFound: make([]bool, len(r.fields.list)),
	}
	var ids []queue.ID
	err := r.Store.View(func(tx *storage.Tx) error {
		ids = tx.IDsAt(r.destination.Name)
		return nil
	})
	if err != nil {
		return nil, err
	}
	terms := r.Loop.Terms(r.destination.Name)
	for chunk := range slices.Chunk(ids, chunkSize) {
		if err := r.goOn(ctx, 0); err != nil {
			return nil, err
		}
		err := r.Store.View(func(tx *storage.Tx) error {
			for _, id := range chunk {
				loaded, err := r.loadWrite(tx, id)
				if err != nil {
					return err
				}
				made.add(loaded, terms)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return made, r.checkFields(made)
}

// checkFields refuses a misspelt selector, which would make a conflict of every row.
func (r *run) checkFields(intents *index) error {
	for n, each := range r.fields.list {
		if intents.hasBodies && !intents.fieldIsFound[n] && !each.guessed {
			return refuse("no write to %s has %s; check that selector against `indoubt show ID --body`",
				r.destination.Name, quote(each.selector.String()))
		}
	}
	return nil
}

// usualSlack allows for clocks that differ, where no [check] says how much to allow.
const usualSlack = 10 * time.Minute

func (x *index) add(w write, terms queue.Terms) {
	intent := w.intent
	answered := intent.RemoteID != "" && (intent.SettledBy == queue.ByAnswer || intent.SettledBy == queue.ByReplay)
	added := &target{
		id: intent.ID, identity: digestOf(intent.Scope, intent.LookupKey()), state: intent.State, sent: intent.WasOnWire(),
		freesKey: intent.FreesKey(),
		answered: answered, imported: intent.Origin == queue.Imported, sending: sendingOf(intent, terms), slack: usualSlack,
		shape: w.content.shape, content: w.content.digest(), amount: w.amount, unknown: w.unknown, empty: w.content.isEmpty(),
	}
	if w.route.Check != nil {
		added.slack = max(w.route.Check.Slack, time.Minute)
	}
	x.targets = append(x.targets, added)
	own := keysOf(intent)
	for _, key := range own {
		x.byKey[key] = append(x.byKey[key], holder{target: added})
	}
	borrowed := strings.TrimSpace(w.callersReference())
	if borrowed != "" && !slices.Contains(own, borrowed) {
		x.byKey[borrowed] = append(x.byKey[borrowed], holder{target: added, borrowed: true})
	}
	if intent.RemoteID != "" {
		x.byID[intent.RemoteID] = append(x.byID[intent.RemoteID], holder{target: added})
	}
	x.hasBodies = x.hasBodies || !w.unknown
	for n := range x.fieldIsFound {
		x.fieldIsFound[n] = x.fieldIsFound[n] || w.content.values[n] != ""
	}
	if added.canResemble() {
		x.contents[added.content] = true
		if !slices.Contains(x.shapes, added.shape) {
			x.shapes = append(x.shapes, added.shape)
		}
	}
}

// keysOf gives the forms in which a statement may show an intent's key.
func keysOf(intent *queue.Intent) []string {
	var keys []string
	for _, key := range []string{intent.Key, intent.WireKey, intent.Reference} {
		key = strings.TrimSpace(key)
		if key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (t *target) canResemble() bool { return t.sent && !t.unknown && !t.empty }

// takesCurrency reports whether a row's currency, as it is shown, may be the write's.
func (t *target) takesCurrency(shown string) bool {
	return !t.shape.hasAmount() || statement.CouldBe(shown, t.amount.Currency)
}
