package selector

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

const formType, multipartType = "application/x-www-form-urlencoded", "multipart/form-data; boundary=b"

func message(contentType, body string) *Message {
	return &Message{Header: http.Header{"Content-Type": {contentType}, "Etag": {`"7"`}}, Query: "page=2", Body: []byte(body)}
}

func mustParse(t testing.TB, text string) *Selector {
	t.Helper()
	selector, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return selector
}

var selections = []struct{ contentType, body, selector, want string }{
	{"", `{"id": 9007199254740993}`, "$.id", "[9007199254740993]"},
	{"", "\ufeff{\"id\": 1}", "$.id", "[1]"},
	{"", `{"id": null}`, "$.id", "[]"},
	{"", `{"id": 1} trailing`, "$.id", "null"},
	{formType, "a=1+2&m[k]=%26&l[]=x&r=1&r=2", "$", `[{"a":"1 2","l":["x"],"m":{"k":"&"},"r":["1","2"]}]`},
	{multipartType, "--b\r\nContent-Disposition: form-data; name=file; filename=a.png\r\n\r\nxx\r\n--b\r\nContent-Disposition: form-data; name=alt\r\n\r\nA cat\r\n--b--\r\n",
		"$", `[{"alt":"A cat","file":"a.png"}]`},
	{"application/xml", `<?xml version="1.0"?><Error><Code>SlowDown</Code></Error>`, "$.Error.Code", `["SlowDown"]`},
	{"", "", "header:ETag", `["\"7\""]`},
	{"", "", "query:page", `["2"]`},
	{"", "abc", "body:sha256", `["ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"]`},
}

func TestSelect(t *testing.T) {
	for _, c := range selections {
		if got := Text(mustParse(t, c.selector).Select(message(c.contentType, c.body))); got != c.want {
			t.Errorf("%s of %q: %s", c.selector, c.body, got)
		}
	}
}

func TestAMissingListIsNotAnEmptyOne(t *testing.T) {
	for _, c := range []struct {
		selector, body string
		want           int
	}{
		{"$.items[*]", `{"items": []}`, 0}, {"$.items", `{"items": [{}, {}]}`, 2}, {"$[*]", `[]`, 0}, {"$", `{"id": 1}`, 1},
		{"$.data[?@.ok].object", `{"data": [{"no": 1}]}`, 0},
		{"$.items[*]", `{"data": []}`, -1}, {"$.items[*]", `{"items": null}`, -1}, {"$.items[*]", `{"items": "none"}`, -1},
		{"$[*]", `{"message": "moved"}`, -1}, {"$[*]", `{}`, -1}, {"$[*]", `<html>`, -1}, {"$[*]", ``, -1},
	} {
		records, err := mustParse(t, c.selector).Records(message("", c.body))
		if (err != nil) != (c.want < 0) || err == nil && len(records) != c.want {
			t.Errorf("%s of %s: %v, %v", c.selector, c.body, records, err)
		}
	}
}

func TestSame(t *testing.T) {
	long := strings.Repeat("x", 250)
	for _, c := range []struct {
		sent, found  string
		exact, loose bool
	}{
		{`9007199254740993`, `9007199254740992`, false, false}, {`0.1`, `0.10000000000000001`, false, false},
		{`1.50`, `15e-1`, true, true}, {`-0`, `0`, true, true}, {`1e999999999999`, `10e999999999998`, true, true}, {`100`, `1`, false, false},
		{`"1250"`, `1250`, true, true}, {`"007"`, `7`, false, false}, {`"true"`, `true`, true, true}, {`"1"`, `"1.0"`, false, false},
		{`" a\r\nb "`, `"a\nb"`, false, true}, {`"a"`, `"A"`, false, false}, {`"` + long + `y"`, `"` + long + `…"`, false, true}, {`"ab"`, `"a…"`, false, false},
		{`{"a": 1, "b": [2]}`, `{"b": [2], "a": 1}`, true, true}, {`{"a": 1}`, `{"a": 1, "b": 2}`, false, true}, {`{"a": 1, "b": 2}`, `{"a": 1}`, false, false},
		{`[1, 2]`, `[2, 1]`, false, false},
	} {
		sent, _ := parseJSON([]byte(c.sent))
		found, _ := parseJSON([]byte(c.found))
		if Same(sent, found, false) != c.exact || Same(sent, found, true) != c.loose {
			t.Errorf("%.30s and %.30s", c.sent, c.found)
		}
	}
}

func TestTemplates(t *testing.T) {
	values := Values{Names: map[string]string{"key": "a b/&#"}, Encoded: map[string]string{"room": "%21r"}, Message: message("", `{"a}": "..", "n": 5}`)}
	for text, want := range map[string][3]string{
		"/x/{key}?r={room}": {"/x/a b/&#?r=!r", "/x/a%20b%2F%26%23?r=%21r", ""},
		"/{$['a}']}/{{x}":   {"/../{x}", "/%2E%2E/{x}", ""},
		"$.n":               {"5", "5", ""},
		"/{$.none}":         {"", "/", "{$.none}"},
	} {
		template, err := ParseTemplate(text, []string{"key", "room"})
		if err != nil {
			t.Fatal(err)
		}
		if address, missing := template.FillURL(values); [3]string{template.Fill(values), address, missing} != want {
			t.Errorf("%s: %q, %q, %q", text, template.Fill(values), address, missing)
		}
	}
}

func FuzzSelect(f *testing.F) {
	for _, c := range selections {
		f.Add(c.contentType, c.body, c.selector)
	}
	f.Fuzz(func(t *testing.T, contentType, body, text string) {
		selector, err := Parse(text)
		if err != nil || len(text) > 64 {
			return
		}
		parsed := message(contentType, body)
		_, _ = selector.Records(parsed)
		for _, value := range selector.Select(parsed) {
			if !Same(value, value, false) || !Same(value, value, true) {
				t.Fatalf("%s differs from itself", Canonical(value))
			}
		}
	})
}

// FuzzTemplate holds that no value can leave its place in a URL.
func FuzzTemplate(f *testing.F) {
	f.Add("/x/{key}/{$['a']}{{", "a/../?b=#c")
	f.Add("{key", "..")
	place, _ := ParseTemplate("/x/{key}?k={key}", []string{"key"})
	f.Fuzz(func(t *testing.T, text, key string) {
		values := Values{Names: map[string]string{"key": key}}
		if template, err := ParseTemplate(text, []string{"key"}); err == nil {
			template.FillSome(values)
		}
		filled, _ := place.FillURL(values)
		if address, err := url.Parse(filled); err != nil || address.Path != "/x/"+key || address.Query().Get("k") != key || strings.Count(filled, "/") != 2 {
			t.Fatalf("%q: %v", filled, err)
		}
	})
}
