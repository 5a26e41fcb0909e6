// Package mimic imitates publishers that cannot be run on loopback, as far as their handling of repeats goes.
//
// Each is an http.Handler, written from the publisher's source or specification, and each can say what really took effect.
// None has faults of its own: put a faultproxy in front.
package mimic

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

// Token is the secret that every mimic accepts, as a bearer token.
const Token = "mimic-token-5c1e7a90d2"

// object is a JSON answer.
type object = map[string]any

// base is what the mimics share: routes, one lock around every request, and a clock that can be set ahead.
type base struct {
	mux   http.ServeMux
	mutex sync.Mutex
	ahead time.Duration
}

func (b *base) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	w.Header().Set("Date", b.now().UTC().Format(http.TimeFormat))
	b.mux.ServeHTTP(w, r)
}

// Advance moves the publisher's clock, which shows in its Date header and ages its keys.
func (b *base) Advance(by time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.ahead += by
}

func (b *base) now() time.Time { return time.Now().Add(b.ahead) }

// guarded adds a route that needs the token.
func (b *base) guarded(pattern string, refusal object, handler http.HandlerFunc) {
	b.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if bearer(r) != Token {
			answer(w, http.StatusUnauthorized, refusal)
			return
		}
		handler(w, r)
	})
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func answer[T object | []object](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

// parameters reads a JSON, form or multipart body.
func parameters(r *http.Request) object {
	body, _ := io.ReadAll(r.Body)
	document, _ := (&selector.Message{Header: r.Header, Body: body}).Document()
	fields, _ := document.(object)
	return fields
}

func texts(value any) []string {
	list, _ := value.([]any)
	var all []string
	for _, member := range list {
		all = append(all, selector.Scalar(member))
	}
	return all
}

// pageSize reads a query's page size, and silently cuts one that is too large.
func pageSize(r *http.Request, name string, usual, most int) int {
	asked, _ := strconv.Atoi(r.URL.Query().Get(name))
	return min(cmp.Or(max(asked, 0), usual), most)
}

// linkNext adds a Link header to the same URL with one parameter changed.
func linkNext(w http.ResponseWriter, r *http.Request, name, value string) {
	query := r.URL.Query()
	query.Set(name, value)
	w.Header().Set("Link", "<http://"+r.Host+r.URL.Path+"?"+query.Encode()+`>; rel="next"`)
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}
