package destination

import (
	"maps"
	"strings"
	"testing"
	"unicode/utf8"
)

type changes = map[string]string

var edits = []struct {
	name, text string
	changes    changes
	want       string
}{
	{"a new file", "", changes{"key.window": "24h", "url": "https://a", "profile": "http", "auth.secret": "keyring", "auth.type": "bearer", "replay.max": "3", "key.quoted": "1", "owner": ""},
		"profile = \"http\"\nurl = \"https://a\"\n\n[auth]\ntype = \"bearer\"\nsecret = \"keyring\"\n\n[key]\nquoted = true\nwindow = \"24h\"\n\n[replay]\nmax = 3\n"},
	{"comments stay", "# Ours\nurl = 'a'   # old\n[key]\n# why\nwindow = '''1h'''\n", changes{"url": "b", "key.window": "2h"},
		"# Ours\nurl = \"b\"   # old\n[key]\n# why\nwindow = \"2h\"\n"},
	{"a top-level setting goes before the tables", "url = 'a'\n\n[key]\nwindow = '1h'", changes{"owner": `A "B" \`},
		"url = 'a'\nowner = \"A \\\"B\\\" \\\\\"\n\n[key]\nwindow = '1h'\n"},
	{"not into a list of tables", "[[answer.rule]]\nid = '$.a'\n", changes{"answer.id": "$.b"}, "[[answer.rule]]\nid = '$.a'\n\n[answer]\nid = \"$.b\"\n"},
	{"beside dotted keys", "auth.type = 'basic'\nurl = 'a'\n", changes{"auth.user": "me"}, "auth.type = 'basic'\nauth.user = \"me\"\nurl = 'a'\n"},
	{"inside an inline table", "key = { window = '1h', quoted = true }\n", changes{"key.margin": "5m", "key.quoted": "", "key.window": "2h"},
		"key = { margin = \"5m\", window = \"2h\" }\n"},
	{"a table goes with its last setting", "url = 'a'\n\n[check]\npath = '/x'\n\n[key]\nwindow = '1h'\n", changes{"check.path": ""}, "url = 'a'\n\n[key]\nwindow = '1h'\n"},
	{"a list", "[key]\nwindow = '1h'\n", changes{"key.from.fields": "$.a, $.b"}, "[key]\nwindow = '1h'\n\n[key.from]\nfields = [\"$.a\", \"$.b\"]\n"},
	{"a header", "", changes{"headers.X-Tenant": "7"}, "[headers]\nX-Tenant = \"7\"\n"},
	{"Windows line ends stay", "\ufeffurl = 'a'\r\n", changes{"owner": "b"}, "url = 'a'\r\nowner = \"b\"\r\n"},
	{"a value stays a value", "", changes{"owner": "a\"\nurl = \"b"}, "owner = \"a\\\"\\u000Aurl = \\\"b\"\n"},
}

func TestEdit(t *testing.T) {
	for _, edit := range edits {
		if got, err := Edit([]byte(edit.text), edit.changes); err != nil || string(got) != edit.want {
			t.Errorf("%s: %v\n got %q\nwant %q", edit.name, err, got, edit.want)
		}
	}
}

func TestEditRefusesWhatItCannotWrite(t *testing.T) {
	for name, want := range map[string]string{
		"key.windw": "did you mean key.window?", "window": "it belongs to [key]", "kye.window": "did you mean key?", "replay.max": "whole number", "key.quoted": "true or false",
		"answer.rule.means": "edit the file", "check.match": "edit the file", "headers.a = 1\nb": "no setting",
	} {
		if _, err := Edit(nil, changes{name: "many"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

// FuzzEdit holds that an edit changes the one setting and no other.
func FuzzEdit(f *testing.F) {
	f.Add(full, "key.window", "")
	for _, edit := range edits {
		for name, value := range edit.changes {
			f.Add(edit.text, name, value)
		}
	}
	settingsOf := func(text []byte) (changes, error) {
		tree, err := readTree("d.toml", text)
		settings := changes{}
		if err == nil {
			listSettings(tree, "", settings)
		}
		return settings, err
	}
	f.Fuzz(func(t *testing.T, text, name, value string) {
		edited, err := Edit([]byte(text), changes{name: value})
		want, unsound := settingsOf([]byte(text))
		if err != nil || unsound != nil || schema[name] != textShape && schema[name] != durationShape || !utf8.ValidString(value) {
			return
		}
		if want[name] = value; value == "" {
			delete(want, name)
		}
		if got, err := settingsOf(edited); err != nil || !maps.Equal(got, want) {
			t.Fatalf("%q: %v", edited, err)
		}
	})
}
