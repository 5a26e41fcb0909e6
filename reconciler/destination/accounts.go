package destination

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/indoubt/indoubt/queue"
)

// readScope needs the headers.
func (d *Destination) readScope(r reader) {
	var names []string
	for _, name := range r.texts("key.scoped_by") {
		switch {
		case name == "":
			continue
		case !httpguts.ValidHeaderFieldName(name):
			r.fail("key.scoped_by", `lists %q, which cannot name a header; write it like ["Stripe-Account"]`, name)
		case IsCredential(name):
			r.fail("key.scoped_by", "lists %s, which is for credentials; give each secret a destination of its own", name)
		}
		names = append(names, http.CanonicalHeaderKey(name))
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		d.ScopedBy = append(d.ScopedBy, queue.Header{Name: name, Value: d.Headers.Get(name)})
	}
}

// accountHeaders describes the file's own headers that choose an account. Keys mean nothing in another, so an edit ends the leases.
func (d *Destination) accountHeaders() string {
	var described string
	for _, name := range slices.Sorted(maps.Keys(d.Headers)) {
		isListed := slices.ContainsFunc(d.ScopedBy, func(listed queue.Header) bool { return listed.Name == name })
		if isListed || queue.NamesAccount(name) {
			described += fmt.Sprintf("; for %s: %s", name, d.Headers.Get(name))
		}
	}
	return described
}
