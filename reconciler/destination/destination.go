// Package destination reads destination files and the profiles that they build on.
package destination

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/time/rate"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

// Destination is a publisher, an account there, and what it promises. It does not change once parsed.
type Destination struct {
	Name    string
	File    string
	Profile string
	// Guarantee is one sentence.
	Guarantee string
	// Terms lacks Account, Clock and KeyIgnored, and Owner unless the file names one.
	Terms queue.Terms
	Pace  Pace
	// Secret is "keyring", "env:NAME" or "file:/absolute/path", and empty if none is needed.
	Secret string
	// Network names the kind of post that the composer makes for it, if any.
	Network string
	// Settings holds the plain values that its own file sets, by dotted name.
	Settings map[string]string

	// URL is as the file gives it. A ws or wss scheme means a Nostr relay.
	URL *url.URL
	// APIRoot ends the URL, and a path that begins with it too does not get it twice.
	APIRoot string
	// Roots is nil where only the system's authorities are trusted.
	Roots *x509.CertPool
	// Certificate is the client's, where the publisher asks for one.
	Certificate *tls.Certificate
	// Proxy is nil for the environment's, or with Direct for none.
	Proxy  *url.URL
	Direct bool
	// Headers go with every request.
	Headers http.Header
	// ScopedBy lists the headers that choose an account, each with its value in Headers.
	ScopedBy []queue.Header
	// OnceScopedBy is the other lists that key.scoped_by may have held. It is not in the file: whoever has the store sets it.
	OnceScopedBy [][]queue.Header

	Auth Auth
	// OAuth2 is set for AuthOAuth2.
	OAuth2 *OAuth2
	Whoami Whoami
	// Requires is nil unless the window holds only for servers that pass a test.
	Requires *Requirement
	Probe    Probe
	// Keyless lets the gateway take a write that brings no key.
	Keyless bool
	// Webhook is nil where there is no such table.
	Webhook *Webhook
	// Routes are tried in order. The last is made of the top-level tables and takes every request.
	Routes []*Route
}

// Pace is how hard a publisher may be driven.
type Pace struct {
	// Writes and Reads are rate.Inf where there is no limit.
	Writes, Reads rate.Limit
	Burst         int
	Concurrency   int
	// Doubts is how many first attempts in a row may end in doubt before new writes wait. Zero never stops them.
	Doubts int
}

// AuthType is how credentials are presented.
type AuthType string

// The values of auth.type.
const (
	AuthNone    AuthType = "none"
	AuthBearer  AuthType = "bearer"
	AuthBasic   AuthType = "basic"
	AuthHeader  AuthType = "header"
	AuthPath    AuthType = "path"
	AuthQuery   AuthType = "query"
	AuthOAuth2  AuthType = "oauth2"
	AuthSigV4   AuthType = "sigv4"
	AuthATProto AuthType = "atproto"
	AuthNostr   AuthType = "nostr"
)

// Auth is the [auth] table.
type Auth struct {
	Type AuthType
	// User is a user name, an access key id, a client id or a handle.
	User string
	// Header and Prefix place the secret for AuthHeader, and the access token for AuthOAuth2.
	Header, Prefix string
	// Param places the secret for AuthQuery.
	Param string
	// Region and Service scope a SigV4 signature.
	Region, Service string
	// Account is the operator's statement of whose secret it is.
	Account string
	// Author is the operator's statement of the author that records show.
	Author string
}

// Whoami is a harmless request that tests the credentials, and may show whose they are.
type Whoami struct {
	Path            string
	Account, Author *selector.Template
}

// Requirement is a read whose answer shows that the server is one that honours keys.
type Requirement struct {
	Path string
	Condition
}

// Probe is the profile's test write.
type Probe struct {
	Path, Body, OtherBody string
}

// Default is the route made of the top-level tables.
func (d *Destination) Default() *Route { return d.Routes[len(d.Routes)-1] }

// Route gives the route that a write takes, and the pieces of its path that the route names, still URL-encoded.
func (d *Destination) Route(method, path string, request *selector.Message) (*Route, map[string]string) {
	path, _, _ = strings.Cut(path, "?")
	for _, route := range d.Routes {
		if pieces, ok := route.takes(method, path, request); ok {
			return route.withKeyPlace(request), pieces
		}
	}
	return d.Default().withKeyPlace(request), map[string]string{}
}

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	deviceName  = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$)`)
)

// ValidName refuses a name that could not be a file's on every system.
func ValidName(name string) error {
	switch {
	case !namePattern.MatchString(name):
		return queue.Refuse(queue.Invalid, "%q cannot name a destination; use up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit",
			queue.Shorten(name, 80))
	case deviceName.MatchString(name):
		return queue.Refuse(queue.Invalid, "%q names a device on Windows; choose another name", name)
	}
	return nil
}

var credentialWords = []string{"authorization", "cookie", "apikey", "accesskey", "secret", "password", "authtoken", "accesstoken",
	"apitoken", "securitytoken", "sessiontoken", "privatetoken", "refreshtoken", "csrftoken", "xsrftoken", "subscriptionkey", "authkey"}

var separators = strings.NewReplacer("-", "", "_", "")

// IsCredential reports whether a header of this name usually holds a secret.
func IsCredential(headerName string) bool {
	name := separators.Replace(strings.ToLower(strings.TrimSpace(headerName)))
	return slices.Contains([]string{"token", "xtoken", "auth", "xauth", "authentication", "xvaulttoken"}, name) ||
		slices.ContainsFunc(credentialWords, func(word string) bool { return strings.HasSuffix(name, word) })
}

// place is where a setting was written.
type place struct {
	file string
	line int
}

func (p place) errorf(format string, args ...any) error {
	return queue.Refuse(queue.Invalid, "%s", queue.Visible(fmt.Sprintf("%s:%d: %s", p.file, p.line, queue.Shorten(fmt.Sprintf(format, args...), 400))))
}
