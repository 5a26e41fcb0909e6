package queue

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

var (
	accountWords    = []string{"account", "tenant", "organisation", "organization", "merchant", "workspace", "project"}
	oneRequestWords = []string{"request", "signature", "nonce", "timestamp", "trace", "correlation", "idempoten"}
)

// NamesAccount reports whether a header's name suggests that it chooses an account. The last telling word decides:
// X-Request-Merchant does, and X-Merchant-Request-Id changes with each request.
func NamesAccount(headerName string) bool {
	words := strings.FieldsFunc(strings.ToLower(headerName), func(char rune) bool { return char == '-' || char == '_' })
	for _, word := range slices.Backward(words) {
		has := func(part string) bool { return strings.Contains(word, part) }
		if word == "org" || word == "orgid" || slices.ContainsFunc(accountWords, has) {
			return true
		}
		if slices.ContainsFunc(oneRequestWords, has) {
			return false
		}
	}
	return false
}

// AccountHeaders stands for those of a destination's own headers that look as if they chose an account.
// It is a query of their names and the hashes of their values. The zero value means that they are not known.
type AccountHeaders string

// AccountHeadersOf never gives the zero value.
func AccountHeadersOf(headers map[string][]string) AccountHeaders {
	hashes := url.Values{}
	for name, values := range headers {
		if NamesAccount(name) {
			hashes.Set(name, HashBody([]byte(strings.Join(values, ",")))[:16])
		}
	}
	return AccountHeaders("?" + hashes.Encode())
}

func (a AccountHeaders) hashes() url.Values {
	// What cannot be read counts as a header that was not there.
	hashes, _ := url.ParseQuery(strings.TrimPrefix(string(a), "?"))
	return hashes
}

// DifferFor reports whether a request would go to another account with the others. A header that it has itself stays as it is.
func (a AccountHeaders) DifferFor(request []Header, others AccountHeaders) bool {
	if a == others || a == "" || others == "" {
		return false
	}
	was, is := a.hashes(), others.hashes()
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	return slices.ContainsFunc(names, func(name string) bool { return was.Get(name) != is.Get(name) && headerValue(request, name) == "" })
}
