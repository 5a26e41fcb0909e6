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
		if isNamed || isScope || mayChooseAccount(name) {
			header[name] = append(header[name], values...)
		}
	}
	return header
}

// oneRequestWords mark a header that is good for one request alone, such as X-Merchant-Signature.
var oneRequestWords = []string{"request", "signature", "nonce", "timestamp", "trace", "correlation", "idempoten"}

func mayChooseAccount(headerName string) bool {
	name := strings.ToLower(headerName)
	isForOneRequest := slices.ContainsFunc(oneRequestWords, func(word string) bool { return strings.Contains(name, word) })
	return queue.NamesAccount(name) && !isForOneRequest
}

// otherAccount is why a write cannot be read about once a default of key.scoped_by has been edited.
const otherAccount = "the destination's [headers] now choose another account than the write was made for; put the former value back"
