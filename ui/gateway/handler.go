package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

// ownPaths is the one prefix that is not the publisher's.
const ownPaths = "/_indoubt/"

type handler struct {
	proxy service.Proxy
	// shared means that callers may be on other machines.
	shared bool
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The server reads what is left of a body that was turned away, and that must end too.
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(transferTimeout))
	}
	if why := h.stranger(r); why != "" {
		fail(w, http.StatusForbidden, "forbidden", why)
		return
	}
	in := &incoming{Request: r}
	uri, tokens := takeFromURI(r.RequestURI)
	in.uri = uri
	offered := append(offeredTokens(r.Header), tokens[:min(len(tokens), fieldTokensMax)]...)
	from, admitted, err := h.admit(r, offered)
	if !admitted && err == nil && hasForm(r.Header) {
		if !in.readBody(w, "") {
			return
		}
		from, admitted, err = h.admit(r, in.formTokens[:min(len(in.formTokens), fieldTokensMax)])
	}
	if from.session != nil {
		defer from.session.End()
		in.enter(&from)
	}
	switch {
	case err != nil:
		// A 503 would say that the write was not sent, and an earlier request may have sent it.
		failForNow(w, r, http.StatusGatewayTimeout, noAnswer, err.Error()+"; repeat the request with the same key")
	case !admitted:
		h.turnAway(w, r, len(offered)+len(in.formTokens) > 0)
	case from.session != nil && !from.session.Role.Includes(service.Submitter):
		fail(w, http.StatusForbidden, string(queue.Forbidden), "the gateway needs the role submitter, and this user only reads")
	case from.Metrics || strings.HasPrefix(r.URL.Path, ownPaths):
		h.own(w, in.Request, from)
	case holdsToken(uri, from.token):
		fail(w, http.StatusBadRequest, string(queue.Invalid), "the URL"+strayToken)
	case r.Method == http.MethodTrace || r.Method == http.MethodConnect:
		fail(w, http.StatusMethodNotAllowed, string(queue.Invalid), "the gateway does not pass on "+r.Method)
	default:
		h.pass(w, in, from)
	}
}

const strayToken = " holds the gateway token, which must not reach the publisher; send it in a header, or in a parameter named token"

// incoming is a request without the parameters and form fields that held gateway tokens.
type incoming struct {
	*http.Request
	uri        string
	body       []byte
	formTokens []string
	hasBody    bool
}

// readBody reads the whole request, or answers it and reports false. The destination is empty if it is not known yet.
func (in *incoming) readBody(w http.ResponseWriter, destination string) bool {
	if in.hasBody {
		return true
	}
	var body []byte
	var err error = &http.MaxBytesError{}
	if in.ContentLength <= service.BodyBytesMax {
		body, err = service.ReceiveBody(in.Context(), destination, http.MaxBytesReader(w, in.Body, service.BodyBytesMax))
	}
	_, large := errors.AsType[*http.MaxBytesError](err)
	switch {
	case large:
		fail(w, http.StatusRequestEntityTooLarge, string(queue.Invalid),
			fmt.Sprintf("a body may have at most %d MiB; nothing was sent", service.BodyBytesMax>>20))
	case errors.Is(err, os.ErrDeadlineExceeded):
		fail(w, http.StatusRequestTimeout, string(queue.Invalid),
			fmt.Sprintf("the body did not arrive within %s; nothing was sent", transferTimeout))
	case errors.Is(err, service.ErrNoRoom), errors.Is(err, context.Canceled):
		// A 4xx would say that the write did not run, and an earlier request may have sent it.
		failForNow(w, in.Request, http.StatusGatewayTimeout, noAnswer, err.Error()+"; repeat the request with the same key")
	case err != nil:
		fail(w, http.StatusBadRequest, string(queue.Invalid), "the body was cut short; nothing was sent")
	default:
		// Left in place, the deadline would look like a caller that hung up.
		_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
		in.body, in.formTokens = takeFromBody(in.Header, body)
		in.hasBody = true
	}
	return in.hasBody
}

// holdsToken looks through the encoding of a URL or a form too.
func holdsToken(text, token string) bool {
	return strings.Contains(text, token) || strings.Contains(unescape(text), token)
}

// pass takes a request to the publisher.
func (h handler) pass(w http.ResponseWriter, in *incoming, from caller) {
	if !in.readBody(w, from.Destination) {
		return
	}
	name, _ := mediaType(in.Header)
	if bytes.Contains(in.body, []byte(from.token)) || name == formType && holdsToken(string(in.body), from.token) {
		fail(w, http.StatusBadRequest, string(queue.Invalid), "the body"+strayToken)
		return
	}
	request := queue.Request{Method: in.Method, Path: in.uri, Headers: from.headers(in.Request), Body: in.body}
	if in.Method == http.MethodGet || in.Method == http.MethodHead || in.Method == http.MethodOptions {
		h.read(w, in.Request, from, request)
	} else {
		h.write(w, in.Request, from, request)
	}
}

func (h handler) write(w http.ResponseWriter, r *http.Request, from caller, request queue.Request) {
	write := service.Write{
		Destination: from.Destination, Method: request.Method, Path: request.Path, Headers: request.Headers, Body: request.Body,
	}
	err := h.deliver(r.Context(), write, func(result service.Forwarded) bool {
		if result.Read {
			answerRead(w, r, *result.Answer)
			return true
		}
		// Asked any later, a caller that has its answer and closes the connection would look like one that hung up.
		present := r.Context().Err() == nil
		result.Why = h.conceal(result.Why)
		watched := &watchedWriter{ResponseWriter: w, careful: result.Receipt}
		answerWrite(watched, r, result)
		return present && watched.arrived
	})
	if err != nil {
		// Without the store there is no telling what an earlier request for this write did.
		answerError(w, r, h.concealError(err), "; repeat the request with the same key")
	}
}

func (h handler) deliver(ctx context.Context, write service.Write, hand func(service.Forwarded) bool) error {
	if courier, ok := h.proxy.(service.Courier); ok {
		return courier.Deliver(ctx, write, hand)
	}
	result, err := h.proxy.Forward(ctx, write)
	if err == nil {
		hand(result)
	}
	return err
}

func (h handler) read(w http.ResponseWriter, r *http.Request, from caller, request queue.Request) {
	answer, err := h.proxy.Fetch(r.Context(), from.Destination, request)
	if err != nil {
		answerError(w, r, h.concealError(err), "")
		return
	}
	answerRead(w, r, answer)
}

// own serves what a token may read of indoubt itself.
func (h handler) own(w http.ResponseWriter, r *http.Request, from caller) {
	number, isIntent := strings.CutPrefix(r.URL.Path, ownPaths+"intents/")
	switch {
	case r.Method != http.MethodGet, from.Metrics != (r.URL.Path == ownPaths+"metrics"):
		fail(w, http.StatusForbidden, "forbidden",
			"a destination's token can submit and read, never decide; the one from `indoubt gateway token --metrics` reads "+ownPaths+"metrics")
	case from.Metrics:
		status, err := h.proxy.Status(r.Context())
		if err != nil {
			fail(w, http.StatusServiceUnavailable, "failed", h.conceal(err.Error()))
			return
		}
		w.Header().Set("Content-Type", service.MetricsType)
		send(w, http.StatusOK, []byte(status.Metrics()))
	default:
		id, _ := strconv.ParseUint(number, 10, 64)
		detail, err := h.proxy.Show(r.Context(), queue.ID(id))
		if _, refused := errors.AsType[*queue.Refusal](err); err != nil && !refused {
			fail(w, http.StatusServiceUnavailable, "failed", h.conceal(err.Error()))
		} else if !isIntent || refused || from.Destination != "" && detail.Destination != from.Destination {
			fail(w, http.StatusNotFound, string(queue.Missing), "this token's destination has no such intent; ask for "+ownPaths+"intents/ID")
		} else {
			sendJSON(w, http.StatusOK, detail.Intent)
		}
	}
}
