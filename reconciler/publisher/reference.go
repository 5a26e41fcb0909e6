package publisher

import (
	"slices"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
	"github.com/indoubt/indoubt/reconciler/internal/meaning"
	"github.com/indoubt/indoubt/reconciler/internal/slot"
)

// typed gives bytes with the type of the write's body.
func (w write) typed(body []byte) slot.Body {
	return slot.Body{ContentType: w.message.Header.Get("Content-Type"), Bytes: body}
}

// withReference gives the body as it was, and no reference, where the place is taken or the body has no room for it.
func (w write) withReference(body []byte, wireKey string) (changed []byte, reference string) {
	place := w.route.Key.Reference
	if place == nil || len(body) == 0 {
		return body, ""
	}
	if _, taken := place.Slot.Get(w.typed(body)); taken {
		return body, ""
	}
	reference = place.For(wireKey)
	changed, fits := place.Slot.Set(w.typed(body), reference)
	if !fits {
		return body, ""
	}
	return changed, reference
}

// heldReference is whatever stands in the reference's place, ours or the caller's.
func (w write) heldReference() string {
	place := w.route.Key.Reference
	if place == nil {
		return ""
	}
	held, _ := place.Slot.Get(w.typed(w.message.Body))
	return held
}

// CallersReference stands for what a caller wrote at key.reference, of whatever type. It is empty if nothing is there.
// The request is one that has no key.
func (p *Publisher) CallersReference(request queue.Request) string {
	request, err := p.Normalize(request)
	write := p.writeOf(request)
	if err != nil || write.route.Key.Reference == nil {
		return ""
	}
	whole := plainMeaning(request, headerOf(request.Headers))
	hash := whole.Hash()
	if hash == write.withoutSlot(whole, write.route.Key.Reference.Slot).Hash() {
		return ""
	}
	return hash
}

// ReferenceMoved reports whether a request is an intent's own bytes, with its reference in a place that key.reference no longer names.
func (p *Publisher) ReferenceMoved(request queue.Request, old *queue.Intent) bool {
	return old.Reference != "" && queue.HashBody(request.Body) == old.BodySHA256 && p.writeOf(request).heldReference() != old.Reference
}

// WithoutReference takes an intent's reference out of a request, so that Freeze puts a new one. A caller's own value stays.
func (p *Publisher) WithoutReference(request queue.Request, old *queue.Intent) queue.Request {
	write := p.writeOf(request)
	if old.Reference != "" && write.heldReference() == old.Reference {
		request.Body = write.route.Key.Reference.Slot.Remove(write.typed(request.Body))
	}
	return request
}

// withoutSlot leaves one place out of a request's meaning.
func (w write) withoutSlot(request meaning.Request, place *slot.Slot) meaning.Request {
	if names := place.Names(); names != nil {
		request.SkipMembers = append(request.SkipMembers, names)
	}
	// Names alone do not reach into a list or a URL, nor match a form's field that was named with its brackets.
	if len(place.Names()) == 0 || w.typed(request.Body).IsForm() {
		request.Body = place.Remove(w.typed(request.Body))
	}
	return request
}

// keyShowsReference reports whether check.key is where records show the reference, in which callers write too.
func (w write) keyShowsReference() bool {
	return w.route.Key.Reference != nil && w.route.Check.Reference == nil
}

// nameKeys gives a check's templates the values to search by.
func (w write) nameKeys(intent *queue.Intent) {
	names := w.values.Names
	names["key"], names["reference"] = intent.KeyOnWire(), intent.Reference
	if intent.Reference == "" {
		names["reference"] = w.heldReference() // It proves nothing, but may find a look-alike.
	} else if w.keyShowsReference() {
		names["key"] = intent.Reference
	}
}

// showsReference reports whether a record has the reference that we put in the write.
func (c comparison) showsReference(record *selector.Message) bool {
	check := c.write.route.Check
	place := check.Reference
	if place == nil && check.KeyIs == nil {
		place = check.Key
	}
	isOurs := func(value any) bool { return selector.Scalar(value) == c.intent.Reference }
	return c.intent.Reference != "" && slices.ContainsFunc(place.SelectLazily(record), isOurs)
}
