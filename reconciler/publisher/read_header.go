package publisher

import (
	"net/http"
	"slices"
	"strings"

	"github.com/indoubt/indoubt/queue"
)

// readHeader is for a read about a write, and has those of the write's headers that are named.
// Those that choose an account, or look as if they did, always go along: in another account the same key is another write.
func (p *Publisher) readHeader(write write, names []string) http.Header {
	header := http.Header{"Cache-Control": {"no-cache"}}
	for name, values := range write.message.Header {
		isNamed := slices.ContainsFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
		isScope := slices.ContainsFunc(p.destination.ScopedBy, func(scope queue.Header) bool { return scope.Name == name })
		if isNamed || isScope || queue.NamesAccount(name) {
			header[name] = append(header[name], values...)
		}
	}
	return header
}

// otherAccount is why a write cannot be read about once a header that chose its account has been edited.
const otherAccount = "the destination's [headers] now choose another account than the write was made for; undo that edit"

// hasLeftAccount reports whether the file now chooses another account for a write, by a header that is listed or looks like one.
func (p *Publisher) hasLeftAccount(intent *queue.Intent, headers []queue.Header) bool {
	return intent.HasLeftAccount(p.destination.ScopedBy, headers) || intent.SentWith.DifferFor(headers, p.destination.Terms.AccountHeaders)
}
