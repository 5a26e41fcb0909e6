package sdktest

import (
	"encoding/json"
	"strings"
	"testing"
)

// run gives a command's exit code and all that it printed.
func (w *world) run(input string, arguments ...string) (int, string) {
	command := w.command("indoubt", arguments...)
	command.Stdin = strings.NewReader(input)
	output, _ := command.CombinedOutput()
	return command.ProcessState.ExitCode(), string(output)
}

func TestImportAndExportAsCommands(t *testing.T) {
	w := newWorld(t, plainShop)
	w.serve()
	const file = "destination,key,sent_at,path,body\nshop,=007,1709280000,/records,\x1b[2J\nshop,b,2024-03-01 08:00,/records,two\n"
	for _, step := range []struct {
		arguments string
		code      int
		says      string
	}{
		{"import - --dry-run", 2, "line 3: \"2024-03-01 08:00\" has no time zone; give one, such as --zone"},
		{"import - --json", 2, `{"error":{"code":"invalid","message":"line 3`},
		{"import -", 2, "nothing was imported"},
		{"import absent.csv", 2, "no such file"},
		{"import - --map colour=x", 2, "is not a field"},
		{"import - --zone Mars", 2, "is not a time zone"},
		{"import - --dry-run --zone UTC", 0, `\u001b[2J`},
		{"export --json", 0, "[]"},
		{"import - --skip-bad", 0, "2 rows: 1 imported, 0 known, 0 not in doubt, 1 bad"},
		{"import - --zone UTC --json", 0, `"imported":1`},
		{"export --search 007", 0, "1,shop,'=007,"},
		{"export --history --format jsonl", 0, `"event":"registered"`},
		{"export --format xlsx", 2, "choose csv or jsonl"},
	} {
		code, output := w.run(file, strings.Fields(step.arguments)...)
		if code != step.code || !strings.Contains(output, step.says) || strings.Contains(output, "\x1b") {
			t.Errorf("%s: exit %d: %q", step.arguments, code, output)
		}
	}
	_, array := w.run("", "export", "--json")
	var intents []json.RawMessage
	must(t, json.Unmarshal([]byte(array), &intents))
	w.expect("exported", len(intents), 2)
	_, output := w.run(array, "import", "-")
	w.expectText(output, "0 imported, 2 known")
}

func TestATokenNeedsNoServiceAndOutlivesOne(t *testing.T) {
	w := newWorld(t, plainShop)
	before := w.token()
	if code, _ := w.run("", "status"); code == 0 {
		t.Error("asking for a token started a service")
	}
	w.serve()
	_, issued := w.run("", "gateway", "token", "shop", "--json")
	w.expectText(issued, `{"token":"`+before+`","url":"`+w.url()+`"}`)
	code, _ := w.run("", "serve", "--gateway", "0.0.0.0:0")
	w.expect("exit for an address that is not loopback", code, 2)
}
