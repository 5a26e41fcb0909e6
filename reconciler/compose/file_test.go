package compose

import (
	"strings"
	"testing"

	"github.com/indoubt/indoubt/queue"
)

func TestFrontMatterIsReadAsPeopleTypeIt(t *testing.T) {
	const settings = "visibility: private\nwarning: a \"b\"\n"
	for _, opening := range []string{
		"---\n" + settings,
		"\n \n--- \n\n" + settings + "\n",
		"---\n# for friends\npubDate: 2027-03-01\n" + settings,
		"---\n  visibility:\u00a0private # quiet\n  cw: \"a \\\"b\\\"\" # why\n",
		"---\n\"visibility\": private\n'cw': a \"b\"\n",
		"---\nvisibility: 'private'\nwarning: >\n  a\n  \"b\"\n",
	} {
		got, err := ReadFile([]byte(opening+"---\nHello\n"), true)
		if err != nil || got.Visibility != queue.Followers || got.Warning != `a "b"` || len(got.Entries) != 1 || got.Entries[0].Text != "Hello" {
			t.Errorf("%q gave %+v (%v)", opening, got, err)
		}
	}
	if got, err := ReadFile([]byte("---\ntags: [a]\n---\nHello"), true); err != nil || len(got.Entries) != 1 {
		t.Errorf("a blog's front matter gave %+v (%v)", got, err)
	}
}

func TestASettingThatCannotBeReadIsNeverPostedAsText(t *testing.T) {
	for block, cause := range map[string]string{
		"Visibility: private\n---":          `line 2: "Visibility" may be a setting or a post`,
		"visiblity: private\n---":           "would be public",
		"# note\nvisiblity: private\n---":   "would be public",
		"toot:\n  visibility: private\n---": "would have no effect",
		"toot: {cw: food}\n---":             "would have no effect",
		"visibility:private\n---":           "name: value",
		"visibility: private":               "has no end",
		"visibility: [private]\n---":        "not plain text",
		"cw: a\nwarning: b\n---":            `line 3: "warning" is set twice`,
		"title: Bug: it broke\n---":         "not YAML (line 2",
		"title: Mend #12\n---":              "what follows its #",
		"warning: #food\ntitle: T\n---":     "what follows its #",
		"title: T\nwarning: #food\n---":     "what follows its #",
		"title: !important thing\n---":      "not plain text",
	} {
		if got, err := ReadFile([]byte("---\n"+block+"\nHello"), true); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %+v (%v), want %q", block, got, err, cause)
		}
	}
	if _, err := ReadFile([]byte("---\nvisibility: private\n---\nHello"), false); err == nil || !strings.Contains(err.Error(), "--markdown") {
		t.Errorf("front matter in plain text gave %v", err)
	}
}

func TestBlanksAtALinesEndGoUnlessMarkdownNeedsThem(t *testing.T) {
	if got, err := ReadFile([]byte("a \t\n \nb  \nc"), false); err != nil || got.Entries[0].Text != "a\n\nb\nc" {
		t.Errorf("plain text gave %+v (%v)", got, err)
	}
	if got, err := ReadFile([]byte("a \nb  \n```\nc \n```"), true); err != nil || got.Entries[0].Text != "a\nb  \n```\nc \n```" {
		t.Errorf("Markdown gave %+v (%v)", got, err)
	}
}

func TestAnImageMayHaveBracketsInItsNameAndIsNoneInCode(t *testing.T) {
	const text = "Write\n  `![a](b.png)`"
	got, err := ReadFile([]byte(text+"\n![Shot](shot (1).png)"), true)
	if err != nil || got.Entries[0].Text != text || len(got.Entries[0].Pictures) != 1 || got.Entries[0].Pictures[0].Name != "shot (1).png" {
		t.Errorf("got %+v (%v)", got, err)
	}
}
