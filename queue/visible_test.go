package queue_test

import (
	"testing"

	"github.com/indoubt/indoubt/queue"
)

func TestVisibleSpellsOutWhatWouldAct(t *testing.T) {
	for text, want := range map[string]string{
		"plain, héllo, 注文, שלום, 👩\u200d💻": "plain, héllo, 注文, שלום, 👩\u200d💻",
		"\x1b[2Jgone":     `\u001b[2Jgone`,
		"a\r\nb\tc":       `a\r\nb\tc`,
		"\u009b31m":       `\u009b31m`,
		"txt.\u202eexe":   `txt.\u202eexe`,
		"one\u2028two":    `one\u2028two`,
		"bad \xff \ufffd": `bad \xff ` + "\ufffd",
	} {
		if got := queue.Visible(text); got != want {
			t.Errorf("Visible(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestShortenCutsBetweenCharacters(t *testing.T) {
	for text, want := range map[string]string{"": "", "注文番号": "注文番号", "注文番号1": "注文番…", "abcdefg": "abc…"} {
		if got := queue.Shorten(text, 4); got != want {
			t.Errorf("Shorten(%q, 4) = %q, want %q", text, got, want)
		}
	}
}
