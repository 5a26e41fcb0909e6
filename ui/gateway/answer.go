package gateway

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

// The codes of the gateway's own 503 and 504.
const (
	notSent  = "not-sent"
	noAnswer = "no-answer"
)

type failure struct {
	Error cause `json:"error"`
}

// passingFailure is a failure for stripe-go, which retries no error that it can parse, whatever Stripe-Should-Retry says.
type passingFailure struct {
	Error cause `json:"indoubt_error"`
}

// cause has the shape that the most SDKs can read.
type cause struct {
	Type    string `json:"type"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

// answerError adds its advice where the error is no refusal.
func answerError(w http.ResponseWriter, r *http.Request, err error, advice string) {
	refusal, refused := errors.AsType[*queue.Refusal](err)
	switch {
	case !refused:
		failForNow(w, r, http.StatusGatewayTimeout, noAnswer, err.Error()+advice)
	case refusal.Code == queue.BodyConflict:
		fail(w, http.StatusUnprocessableEntity, string(refusal.Code), refusal.Message)
	case refusal.Code == queue.Forbidden:
		fail(w, http.StatusForbidden, string(refusal.Code), refusal.Message)
	case refusal.Code == queue.Invalid:
		fail(w, http.StatusBadRequest, string(refusal.Code), refusal.Message)
	default:
		failForNow(w, r, http.StatusServiceUnavailable, notSent, refusal.Message)
	}
}

func answerRead(w http.ResponseWriter, r *http.Request, answer queue.Answer) {
	if answer.Cut {
		fail(w, http.StatusBadGateway, noAnswer, "the publisher's answer broke off or was too large; ask for a smaller page")
		return
	}
	copyHeaders(w.Header(), answer, r.Method == http.MethodHead)
	sendHead(w, answer.Status)
	// A caller that has gone can ask again.
	_ = service.SendBody(r.Context(), w, answer.Body)
}

// watchedWriter finds out whether an answer, which is written in one piece, has left whole.
type watchedWriter struct {
	http.ResponseWriter
	// careful sends the head apart from the body, since only a second write fails on a connection that has just been closed.
	careful bool
	arrived bool
}

func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *watchedWriter) Write(body []byte) (written int, err error) {
	controller := http.NewResponseController(w.ResponseWriter)
	if w.careful {
		err = controller.Flush()
	}
	if err == nil && len(body) > 0 {
		written, err = w.ResponseWriter.Write(body)
	}
	if err == nil {
		err = controller.Flush()
	}
	w.arrived = err == nil
	return written, err
}

func answerWrite(w http.ResponseWriter, r *http.Request, result service.Forwarded) {
	header, state := w.Header(), result.Intent.State
	if result.Answer != nil {
		copyHeaders(header, *result.Answer, false)
	}
	header.Set("Indoubt-Intent", result.Intent.ID.String())
	header.Set("Indoubt-State", string(state))
	if result.Answer != nil {
		if result.Replayed {
			header.Set("Idempotent-Replayed", "true")
		}
		send(w, result.Answer.Status, result.Answer.Body)
		return
	}
	if result.Intent.RemoteID != "" {
		header.Set("Indoubt-Remote-Id", queue.Visible(string(result.Intent.RemoteID)))
	}
	if result.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(result.RetryAfter.Seconds()))))
	}
	if state.Settled() && !result.RepeatCanHelp {
		// A repeat would be harmless and would get the same. These are the hints that SDKs heed.
		header.Set("Stripe-Should-Retry", "false")
		header.Set("X-Should-Retry", "false")
	}
	// A write that ran but left no answer gets 504 too: a 2xx would be invented, and a 4xx would say that it did not run.
	status, code := http.StatusGatewayTimeout, noAnswer
	if state == queue.Queued || state == queue.Cancelled || state == queue.Rejected {
		status, code = http.StatusServiceUnavailable, notSent
	}
	if result.RepeatCanHelp || repeatCanHelp(result.Intent) {
		failForNow(w, r, status, code, result.Why)
	} else {
		fail(w, status, code, result.Why)
	}
}

// repeatCanHelp reports whether the caller's repeat could get the publisher's answer, with no person's help.
func repeatCanHelp(intent service.Intent) bool {
	switch intent.State {
	case queue.Sending:
		return true
	case queue.Queued:
		return !intent.Held
	case queue.Unknown:
		return !intent.Held && intent.LeaseEndsAt.After(time.Now())
	case queue.Review, queue.Confirmed, queue.Abandoned, queue.Rejected, queue.Cancelled:
		// It is settled, or waits for a person.
	}
	return false
}

func copyHeaders(header http.Header, answer queue.Answer, keepLength bool) {
	for _, each := range answer.Headers {
		header.Add(each.Name, each.Value)
	}
	dropHopHeaders(header)
	// Only the gateway speaks under these names.
	header.Del("Indoubt-Error")
	header.Del("Indoubt-Remote-Id")
	if !keepLength {
		// Taking out an echo of a secret may have changed it.
		header.Set("Content-Length", strconv.Itoa(len(answer.Body)))
	}
	if header["Content-Type"] == nil {
		// A name without a value keeps the server from guessing one.
		header["Content-Type"] = nil
	}
}

func fail(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Indoubt-Error", code)
	sendJSON(w, status, failure{causeOf(code, message)})
}

// failForNow is fail where a repeat of the request can help.
func failForNow(w http.ResponseWriter, r *http.Request, status int, code, message string) {
	if !strings.HasPrefix(r.UserAgent(), "Stripe/v1 GoBindings/") {
		fail(w, status, code, message)
		return
	}
	w.Header().Set("Indoubt-Error", code)
	sendJSON(w, status, passingFailure{causeOf(code, message)})
}

func causeOf(code, message string) cause {
	return cause{Type: "indoubt_error", Code: code, Message: "indoubt: " + message}
}

func sendJSON[T failure | passingFailure | service.Intent](w http.ResponseWriter, status int, value T) {
	body, err := json.Marshal(value)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	body = append(body, '\n')
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	send(w, status, body)
}

func sendHead(w http.ResponseWriter, status int) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	w.WriteHeader(status)
}

func send(w http.ResponseWriter, status int, body []byte) {
	sendHead(w, status)
	// A caller that has gone gets the same answer when it repeats.
	_, _ = w.Write(body)
}
