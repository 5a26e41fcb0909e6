package publisher

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/indoubt/indoubt/queue"
)

var badPaths = []string{
	"https://elsewhere.example/x", "HTTP:elsewhere", "//elsewhere.example/x", "@elsewhere.example", "me@elsewhere.example/x", ":8080/x", "ftp://x",
	"/..", "../x", "/a/../../x", "/%2e%2E/x", "/.%2e/x", "/%252e%252e/x", "/a%2f..%2fx", "/..;/x", `/\elsewhere`, "/a%5c..%5cx",
	"/a\r\nHost: x", "/a\x00", "/a\xff", "/a#b", "/100%", "/x?access_token=abc", "/" + strings.Repeat("a", pathMax),
}

func TestAPathThatCouldLeaveTheDestinationIsRefused(t *testing.T) {
	p := publisherAt(t, unreachable+"/v1", "")
	for _, path := range badPaths {
		_, err := p.Normalize(queue.Request{Path: path})
		if _, readErr := p.Read(t.Context(), queue.Request{Path: path}); !isInvalid(err) || !isInvalid(readErr) {
			t.Errorf("%.40q: %v, %v", path, err, readErr)
		}
	}
	for path, want := range map[string]string{
		"": "/v1", "/": "/v1", "orders": "/v1/orders", "/users/@me": "/v1/users/@me", "things:batch": "/v1/things:batch",
		"/a..b/.well-known": "/v1/a..b/.well-known", "/x?next=https://a/../b": "/v1/x?next=https://a/../b",
	} {
		if request, err := p.Normalize(queue.Request{Path: path}); err != nil || p.address(request.Path).String() != unreachable+want {
			t.Errorf("%q: %s, %v", path, p.address(request.Path), err)
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, path := range append(badPaths, "/orders?a=b", "ü x") {
		f.Add(queue.Shorten(path, 100))
	}
	p := publisherAt(f, unreachable+"/v1", "")
	f.Fuzz(func(t *testing.T, path string) {
		request, err := p.Normalize(queue.Request{Path: path})
		if err != nil {
			return
		}
		address, err := url.Parse(p.address(request.Path).String())
		if err != nil || !p.isOrigin(address) || !strings.HasPrefix(address.JoinPath().Path+"/", "/v1/") {
			t.Fatalf("%v: %v", address, err)
		}
	})
}

func TestHeadersAndMethodsThatMustNotBeStoredOrSentAreRefused(t *testing.T) {
	p := publisherAt(t, unreachable, "auth = { type = 'header', header = 'X-Pass' }")
	requests := []queue.Request{{Method: "get"}, {Method: "HEAD"}, {Method: "CONNECT"}, {Method: "PO ST"}}
	for _, name := range []string{"Authorization", "proxy-authorization", "Cookie", "X-Api-Key", "api_key", "X-Auth-Token", "Private-Token", "x-pass",
		"Host", "Content-Length", "Transfer-Encoding", "idempotency-key", "Bearer hunter2", ""} {
		requests = append(requests, queue.Request{Headers: []queue.Header{{Name: name, Value: "hunter2"}}})
	}
	for _, value := range []string{"hunter2\r\nX: y", "hunter2\x00", strings.Repeat("a", headersMax)} {
		requests = append(requests, queue.Request{Headers: []queue.Header{{Name: "X-Note", Value: value}}})
	}
	for _, request := range requests {
		if _, err := p.Normalize(request); !isInvalid(err) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80v: %v", request.Headers, err)
		}
	}
	kept := []queue.Header{{Name: "X-Page-Token", Value: "7"}, {Name: "content-type", Value: "text/plain"}}
	got, err := p.Normalize(queue.Request{Method: "put", Headers: append([]queue.Header{{Name: "Accept-Encoding", Value: "br"}}, kept...)})
	if err != nil || got.Method != "PUT" || len(got.Headers) != 2 || [2]queue.Header(got.Headers) != [2]queue.Header(kept) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestAKeyThatNoHeaderCanCarryIsRefused(t *testing.T) {
	plain, hashed := publisherAt(t, unreachable, ""), publisherAt(t, unreachable, "key.form = 'uuid'")
	for key, hashable := range map[string]bool{"": false, "a\nb": false, "a\tb": false, " a": false, "a ": false, "\xff": false, strings.Repeat("k", 1025): false, "Bestellung-ü": true} {
		_, plainErr := plain.Freeze(t.Context(), queue.Request{}, key)
		if _, err := hashed.Freeze(t.Context(), queue.Request{}, key); !isInvalid(plainErr) || (err == nil) != hashable {
			t.Errorf("%.20q: %v, %v", key, plainErr, err)
		}
	}
}

// TestDerivedKeys has one list for each key: its bodies must share it, and no other list's may.
func TestDerivedKeys(t *testing.T) {
	for from, c := range map[string]struct {
		keys    [][]string
		refused []string
	}{
		"{ fields = ['$.a', '$.b'] }": {[][]string{
			{`{"a": "aa", "b": "bb"}`, `{"b":"bb","a":"aa","c":1}`}, {`{"a": "aab", "b": "b"}`}, {`{"a": "AA", "b": "bb"}`}, {`{"a": "bb", "b": "aa"}`},
			{`{"a": 9007199254740993, "b": 0}`}, {`{"a": 9007199254740992, "b": 0}`}, {`{"a": 1, "b": 10}`, `{"a": 1.0, "b": 1e1}`}, {`{"a": "1", "b": 10}`},
		}, []string{`{"a": 1}`, `{"a": 1, "b": null}`, `{"a": 1, "b": ""}`, `not JSON`}},
		"{ scope = '$.c', set = '$.s[*]' }": {[][]string{
			{`{"c": "x", "s": ["aa", "bb"]}`, `{"c": "x", "s": ["BB", "aa", "Aa"], "text": "other"}`}, {`{"c": "x", "s": ["aab", "b"]}`},
			{`{"c": "x", "s": ["aa\" \"bb"]}`}, {`{"c": "x", "s": ["aa,bb"]}`}, {`{"c": "xaa", "s": ["bb"]}`}, {`{"c": "y", "s": ["aa", "bb"]}`},
		}, []string{`{"c": "x", "s": []}`, `{"c": "x"}`, `{"s": ["a"]}`, `{"c": "x", "s": [{}]}`, `{"c": "x", "s": [""]}`}},
	} {
		p := publisherAt(t, unreachable, "key.from = "+from)
		owners := map[string]int{}
		for n, bodies := range c.keys {
			for _, body := range bodies {
				key, _, err := p.Key(queue.Request{Body: []byte(body)}, "")
				if owner, known := owners[key]; err != nil || known && owner != n || !known && body != bodies[0] {
					t.Errorf("%s: %s, %v", body, key, err)
				}
				owners[key] = n
			}
		}
		for _, body := range c.refused {
			if _, _, err := p.Key(queue.Request{Body: []byte(body)}, ""); !isInvalid(err) {
				t.Errorf("%s: %v", body, err)
			}
		}
		key, evidenceSet, _ := p.Key(queue.Request{Body: []byte(c.keys[0][0])}, "the-caller's")
		if evidenceSet != strings.Contains(from, "set") || (key == "the-caller's") == evidenceSet {
			t.Errorf("%s with the caller's key gives %s", from, key)
		}
	}
}

func TestHowAKeyTravels(t *testing.T) {
	const body = `{"n": 9007199254740993, "text": "<a>" }`
	for key, want := range map[string]string{
		"quoted = true":                    `^/r "a\\"b/c" ` + regexp.QuoteMeta(body) + `$`,
		"form = 'uuid'":                    `^/r [0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12} `,
		"header = ''\nin_path = true":      `^/r/a%22b%2Fc  `,
		"header = ''\nmarker = 'text'":     `^/r  \{"n":9007199254740993,"text":"<a>\\n\\n<!-- indoubt:[0-9a-f]{32} -->"\}$`,
		"field = 'rkey'\nform = 'tid'":     `"text":"<a>","rkey":"[2-7a-j][2-7a-z]{12}"\}$`,
		"field = 'n'":                      `^/r 9007199254740993 \{"n":9007199254740993,`,
		"form = 'hash'\nmax_length = 25\n": `^/r [0-9a-f]{25} `,
	} {
		p, server := serve(t, "[key]\n"+key, answering(201, ""))
		intent, request := register(t, p, `a"b/c`, "/r", body)
		attempt(t, p, intent, request)
		got := server.seen()[0]
		if wire := got.RequestURI + " " + got.Header.Get("Idempotency-Key") + " " + got.body; !regexp.MustCompile(want).MatchString(wire) {
			t.Errorf("%q: %s", key, wire)
		}
	}
}

func TestAdoptChangesNoByte(t *testing.T) {
	p := publisherAt(t, unreachable, "profile = 'bluesky'\nauth.user = '@me.test'")
	for body, wireKey := range map[string]string{`{"record": {}, "rkey": "3abc"}`: "3abc", `{"record": {}}`: ""} {
		frozen, err := p.Adopt(queue.Request{Method: "POST", Path: "/xrpc/com.atproto.repo.createRecord", Body: []byte(body)}, "k")
		if err != nil || string(frozen.Request.Body) != body || frozen.WireKey != wireKey || frozen.Unleased != (wireKey == "") {
			t.Errorf("%s: %+v, %v", body, frozen, err)
		}
	}
}

func FuzzFreeze(f *testing.F) {
	f.Add(`{"title": "a", "body": "b\u2028"}`, "k")
	f.Add(`{"body": null, "body": 1}`, "--> <b>")
	p := publisherAt(f, unreachable, "profile = 'github'")
	f.Fuzz(func(t *testing.T, body, key string) {
		frozen, err := p.Freeze(t.Context(), queue.Request{Method: "POST", Path: "/repos/a/b/issues", Body: []byte(body)}, key)
		if err != nil {
			return
		}
		var members map[string]json.RawMessage
		var text string
		if json.Unmarshal(frozen.Request.Body, &members) != nil || json.Unmarshal(members["body"], &text) != nil ||
			!strings.Contains(text, marker((&queue.Intent{Key: key, WireKey: frozen.WireKey}).KeyOnWire())) || frozen.Summary != queue.Visible(frozen.Summary) {
			t.Fatalf("%q, summed up as %q", frozen.Request.Body, frozen.Summary)
		}
	})
}

func TestSummaries(t *testing.T) {
	for _, c := range []struct{ text, body, want string }{
		{"", `{"zz": 1, "currency": "EUR", "amount": 12.50, "order_id": 9007199254740993}`, "order_id 9007199254740993 · amount 12.50 EUR · zz 1"},
		{"", `{"data": {"to": "a@example.org", "subject": "Hi\n\u001b[2J", "password": "x"}}`, `Hi \u001b[2J · to a@example.org`},
		{"", `{"text": "` + strings.Repeat("é", 500) + `"}`, strings.Repeat("é", 119) + "…"},
		{"", "plain\ntext", "plain text"}, {"", "\x00\x01", "POST /v1/charges · 2 bytes"}, {"", "", "POST /v1/charges"},
		{"summary = 'Order {$.order} {$.note}'", `{"order": 7}`, "Order 7"}, {"summary = 'Order {$.order}'", `{"text": "a"}`, "a"},
		{"profile = 'stripe'", "amount=1250&currency=eur&description=Order+7", "/v1/charges · 1250 eur Order 7"},
	} {
		if intent, _ := register(t, publisherAt(t, unreachable, c.text), "k", "/v1/charges", c.body); intent.Summary != c.want {
			t.Errorf("%.40q: %q", c.body, intent.Summary)
		}
	}
}
