//go:build unix

package hardship

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"unicode"

	"github.com/indoubt/indoubt/queue"
)

func TestRemoteTextCannotActOnATerminal(t *testing.T) {
	const escapes = "shown\x1b]0;title\x07\x1b[2J\u009b31m\b\u202e\x7f"
	m := newMachine(t, "")
	m.destination(m.talkative(func(*http.Request) string { return escapes }), "[answer]\nid = \"$.id\"\n"+check)
	m.serve()
	m.lookAtEverything()
	m.run("note", "1", escapes)
	m.run("show", "1")
	m.run("send", escapes, "/", "--key", escapes)
	m.printed.Write(must(os.ReadFile(m.path("indoubt.log"))))
	if !strings.Contains(m.printed.String(), `shown\u001b`) {
		t.Fatal("the text was never shown, so this test shows nothing")
	}
	for line := range strings.Lines(m.printed.String()) {
		if strings.ContainsFunc(strings.TrimRight(line, "\r\n"), func(char rune) bool {
			return char != '\t' && unicode.In(char, unicode.Cc, unicode.Bidi_Control)
		}) {
			t.Errorf("printed %q", queue.Shorten(line, 400))
		}
	}
}
