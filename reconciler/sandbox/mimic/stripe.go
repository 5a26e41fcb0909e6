package mimic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

// Payment methods that change what Stripe does with a payment intent.
const (
	// StripeDeclined makes the objects, and fails the payment with a 402.
	StripeDeclined = "pm_card_chargeDeclined"
	// StripeBreaks completes the payment, and answers with a 500 that is stored like any result.
	StripeBreaks = "pm_breaks"
)

// Stripe is version 1 of Stripe's API: creating objects, and the events that it leaves.
type Stripe struct {
	base
	window  time.Duration
	objects []object
	events  []object
	results map[string]stripeResult
}

type stripeResult struct {
	at      time.Time
	request string
	status  int
	body    object
}

// NewStripe remembers keys for the window, or for 24 hours if that is zero.
func NewStripe(window time.Duration) *Stripe {
	s := &Stripe{window: cmp.Or(window, 24*time.Hour), results: map[string]stripeResult{}}
	refusal := stripeError("invalid_request_error", "Invalid API Key provided")
	s.guarded("POST /v1/{objects}", refusal, s.create)
	s.guarded("GET /v1/events", refusal, s.listEvents)
	s.guarded("GET /v1/customers", refusal, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"object": "list", "data": []object{}, "has_more": true})
	})
	return s
}

// Created gives the ids of the objects that were created with a description.
func (s *Stripe) Created(description string) []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var ids []string
	for _, made := range s.objects {
		if made["description"] == description {
			ids = append(ids, selector.Scalar(made["id"]))
		}
	}
	return ids
}

func stripeError(kind, message string) object {
	return object{"error": object{"type": kind, "message": message}}
}

func (s *Stripe) create(w http.ResponseWriter, r *http.Request) {
	given, key := parameters(r), r.Header.Get("Idempotency-Key")
	request := r.URL.Path + selector.Canonical(given)
	result, known := s.results[key]
	switch known = known && s.now().Sub(result.at) < s.window; {
	case given == nil || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded"):
		answer(w, http.StatusBadRequest, stripeError("invalid_request_error", "Invalid request (check that your POST content type is application/x-www-form-urlencoded)."))
		return
	case known && result.request != request:
		answer(w, http.StatusBadRequest, stripeError("idempotency_error", "Keys for idempotent requests can only be used with the same parameters."))
		return
	case known:
		w.Header().Set("Idempotent-Replayed", "true")
	default:
		result = stripeResult{at: s.now(), request: request}
		if result.status, result.body = s.run(strings.TrimSuffix(r.PathValue("objects"), "s"), given, key); key != "" {
			s.results[key] = result
		}
	}
	answer(w, result.status, result.body)
}

func (s *Stripe) run(kind string, given object, key string) (int, object) {
	number := len(s.objects) + 1
	made := maps.Clone(given)
	made["id"], made["object"] = fmt.Sprintf("%.3s_%d", kind, number), kind
	if amount := selector.Scalar(given["amount"]); amount != "" {
		made["amount"] = json.Number(amount)
	}
	s.objects = append(s.objects, made)
	emit := func(about object, what string) {
		s.events = append(s.events, object{
			"id": fmt.Sprintf("evt_%d", len(s.events)+1), "type": fmt.Sprint(about["object"], ".", what), "created": s.now().Unix(),
			"data": object{"object": about}, "request": object{"id": fmt.Sprintf("req_%d", number), "idempotency_key": orNull(key)},
		})
	}
	emit(made, "created")
	if kind != "payment_intent" {
		return http.StatusOK, made
	}
	charge := maps.Clone(made)
	charge["id"], charge["object"] = fmt.Sprintf("ch_%d", number), "charge"
	if given["payment_method"] == StripeDeclined {
		emit(charge, "failed")
		emit(made, "payment_failed")
		return http.StatusPaymentRequired, stripeError("card_error", "Your card was declined.")
	}
	emit(charge, "succeeded")
	emit(made, "succeeded")
	if given["payment_method"] == StripeBreaks {
		return http.StatusInternalServerError, stripeError("api_error", "An unknown error occurred")
	}
	return http.StatusOK, made
}

func (s *Stripe) listEvents(w http.ResponseWriter, r *http.Request) {
	since, _ := strconv.ParseInt(r.URL.Query().Get("created[gte]"), 10, 64)
	events := slices.Clone(s.events)
	if n := slices.IndexFunc(events, func(event object) bool { return event["id"] == r.URL.Query().Get("starting_after") }); n >= 0 {
		events = events[:n]
	}
	events = slices.DeleteFunc(events, func(event object) bool {
		created, _ := event["created"].(int64)
		return created < since
	})
	slices.Reverse(events)
	size := min(pageSize(r, "limit", 10, 100), len(events))
	answer(w, http.StatusOK, object{"object": "list", "data": append([]object{}, events[:size]...), "has_more": size < len(events)})
}
