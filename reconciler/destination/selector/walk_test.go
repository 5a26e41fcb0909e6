package selector

import (
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var walkedPaths = []string{
	"$", "$.a", "$.a.b", "$.*", "$[*]", "$.a[*]", "$.a[*].b", "$.a[0]", "$.a[-1]", "$.a[-9]",
	"$.a[1:]", "$.a[::2]", "$.a[::-2]", "$.a[2:0:-1]",
	"$..b", "$..*", "$['a','c']", "$.a[?@.b == 1]", "$.a[?@.b == $.c]", "$[?@.b]", "$.é", "$.r.a[*]", "$.r.a",
}

func canonicals(values []any) []string {
	var texts []string
	for _, value := range values {
		texts = append(texts, Canonical(value))
	}
	return texts
}

func sameInPlace(t *testing.T, tree, text *Message) {
	t.Helper()
	for _, path := range walkedPaths {
		s, _ := Parse(path)
		want, got := canonicals(s.Select(tree)), canonicals(s.Select(text))
		if !strings.HasPrefix(path, "$.a[:") && !strings.HasPrefix(path, "$.a[2") {
			slices.Sort(want) // A tree gives an object's members in any order.
			slices.Sort(got)
		}
		wantTexts, gotTexts := slices.Sorted(s.Texts(tree, true)), slices.Sorted(s.Texts(text, true))
		if !slices.Equal(got, want) || !slices.Equal(gotTexts, wantTexts) || s.Finds(tree) != s.Finds(text) ||
			s.SkipsItem(tree) != s.SkipsItem(text) || (s.First(tree) == "") != (s.First(text) == "") {
			t.Fatalf("%s in %s: %v, want %v", path, tree.Body, got, want)
		}
		records, wantErr := s.Records(tree)
		texts, err := s.RecordTexts(text)
		if (err == nil) != (wantErr == nil) || err == nil && len(slices.Collect(texts)) != len(records) {
			t.Fatalf("records at %s in %s: %v, want %v and %v", path, tree.Body, err, records, wantErr)
		}
	}
}

// Space after a body changes nothing but its size, so the tree of the short one is the reference.
func FuzzALargeBodyGivesWhatItsTreeWould(f *testing.F) {
	for _, body := range []string{
		`{"a":[{"b":1},{"b":null},{"b":"x\"]}\\"} , {} ,{"b":""}],"c":1}`, `{"a":{"b":1},"\u0061":{"b":2,"b":3e1}}`,
		` [ 1 , true,null ,[{"b":false}] ] `,
		`{"a":[]}`, `{"a":null}`, `"a"`, `7`, `null`, `{"a":[1,2`, `{"a":1}{"a":2}`, "\xef\xbb\xbf{\"é\":\"\xff\"}", `{"a":[[{"b":1}],{"b":2}]}`,
		strings.Repeat(`{"b":`, 70) + "1" + strings.Repeat("}", 70), `<r><a><b>1</b></a><c>"x"</c><a/></r>`, `<r><a><b>1</b></a></r>`, `<r><a>`,
	} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if len(body) > 2000 {
			return
		}
		header := http.Header{"Content-Type": {"text/xml"}}
		small := &Message{Header: header, Body: []byte(body)}
		sameInPlace(t, small, &Message{Header: header, Body: []byte(body + strings.Repeat(" ", treeMax))})
		// A path of names is followed in place in a small body too, but not in a record.
		if document, ok := small.Document(); ok {
			sameInPlace(t, Record(document, header), small)
		}
	})
}

func TestPickingFromADenseBodyBuildsNoTree(t *testing.T) {
	body := []byte(`{"items":[` + strings.Repeat("{},", 100_000) + `{"id":7}],"id":"x"}`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	message := &Message{Body: body}
	last, _ := Parse("$.items[*].id")
	items, _ := Parse("$.items")
	leaves, _ := message.Leaves(4)
	if last.First(message) != "7" || items.First(message) != "" || !items.Finds(message) || message.Member("id") != "x" ||
		len(leaves) != 1 || string(leaves[0].Text) != "x" || items.Heavier(message, 1<<20) {
		t.Error("a value is wrong")
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > uint64(len(body)) {
		t.Errorf("%d bytes were allocated for a body of %d", used, len(body))
	}
}

func TestFieldsKeepWhatASelectorCanReach(t *testing.T) {
	const record = `{"a":1, "b":[2], "\u0063":3}`
	for path, want := range map[string]string{
		"$.b[0]": `{"b":[2]}`, "$['a','c']": `{"a":1,"\u0063":3}`, "header:X": `{}`,
		"$..a": record, "$.*": record, "$": record, "$.b[?@ > $.a]": record,
	} {
		s, _ := Parse(path)
		if got := FieldsOf([]*Selector{nil, s}).Append(nil, []byte(record)); string(got) != want {
			t.Errorf("%s keeps %s, want %s", path, got, want)
		}
	}
}

// Fields of a name that no path picks change nothing but the form's size.
func FuzzALargeFormGivesWhatItsTreeWould(f *testing.F) {
	for _, body := range []string{
		"a=1&c=2", "a[]=1", "a=1&a=2&a[]=3", "a[b]=1&a[c][]=2&a[b]=3", "a=1&a[b]=2", "a[b]=1&a=2&a=3", "a[b]=1&a=2&a[c]=3&a[d]=4&a=5",
		"a[0][b]=%22x+y&%C3%A9=1&=2&&c", "a" + strings.Repeat("[b]", 40) + "=1", "[=1&[]=2&]=3", "a=%zz",
	} {
		f.Add(body)
	}
	filler := strings.Repeat("&zz=", formStepsMax+1)
	f.Fuzz(func(t *testing.T, body string) {
		if plain, _ := url.QueryUnescape(body); len(body) > 2000 || !utf8.ValidString(plain) {
			return
		}
		header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
		want, sound := parseForm(formIn(header.Get("Content-Type"), []byte(body+filler)))
		large := &Message{Header: header, Body: []byte(body + filler)}
		got, parsed := large.Document()
		if parsed != sound || sound && (large.large() == nil || Canonical(got) != Canonical(want)) {
			t.Fatalf("%s gives %.200s, want %.200s", body, Text(got), Text(want))
		}
	})
}

func FuzzLazyValuesCompareAsTreesDo(f *testing.F) {
	values := []string{
		`{"a":1,"b":[1,"x",{}]}`, `{"b":[1.0,"x ",{"c":1}],"a":"1"}`, `{"a":1}`, `{"a":2,"a":1}`, `{"a":null}`, `{}`,
		`[]`, `[[]]`, `[1]`, `[1,1]`, `1`, `"[]"`, `null`,
	}
	for _, sent := range values {
		for _, found := range values {
			f.Add(sent, found)
		}
	}
	f.Fuzz(func(t *testing.T, sent, found string) {
		ours, theirs := validRaw([]byte(sent)), validRaw([]byte(found))
		if ours == nil || theirs == nil {
			return
		}
		if Canonical(ours.lazily()) != Canonical(ours.value()) || Gist(ours.lazily()) != Gist(ours.value()) {
			t.Fatalf("%s is spelled %s", sent, Canonical(ours.lazily()))
		}
		for _, loose := range []bool{false, true} {
			want := Same(ours.value(), theirs.value(), loose)
			if Same(ours.lazily(), theirs.lazily(), loose) != want || Same(ours.value(), theirs.lazily(), loose) != want ||
				Same(ours.lazily(), theirs.value(), loose) != want {
				t.Fatalf("%s and %s, loosely %v: want %v", sent, found, loose, want)
			}
		}
	})
}

func TestOnlyWhatCannotBeReadInPlaceIsHeavy(t *testing.T) {
	dense := "[" + strings.Repeat("{},", 20_000) + "{}]"
	deep := strings.Repeat("[", descentMax) + dense + strings.Repeat("]", descentMax)
	wide := "{" + strings.Repeat(`"a":1,`, 20_000) + `"a":1}`
	for _, each := range []struct {
		path, body string
		heavy      bool
	}{{"$", dense, false}, {"$[*]", dense, true}, {"$", deep, true}, {"$", wide, true}} {
		s, _ := Parse(each.path)
		if s.Heavier(&Message{Body: []byte(each.body)}, 1<<20) != each.heavy {
			t.Errorf("%s in %.20s: want heavy to be %v", each.path, each.body, each.heavy)
		}
	}
}
