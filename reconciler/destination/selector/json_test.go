package selector

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func FuzzJSONReadsAsEncodingJSONDoes(f *testing.F) {
	for _, seed := range []string{
		``, ` `, `null`, `{} {}`, `[1,]`, `{"a":1,}`, `{"a"}`, `{1:2}`, `[}`, `01`, `-`, `1e400`, `"\ud800"`, "\"\xff\xc3\"", "\"\n\"", `"a\u0000\/"`,
		`{"a":1,"a":{"b":[true,false,null,[],{}]}}`, ` [12345678901234567890123, -0.10, 1E+2] `,
		strings.Repeat("[", 10_000) + strings.Repeat("]", 10_000), strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		given := bytes.Clone(body)
		got, ok := parseJSON(given)
		if ok != json.Valid(body) || !bytes.Equal(given, body) {
			t.Fatalf("valid: %v, and the body is now %q", ok, given)
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(body))
		if decoder.UseNumber(); ok && (decoder.Decode(&want) != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	})
}
