package blackbox

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

func TestExitCodesSayWhetherTheWriteRan(t *testing.T) {
	s := newShell(t, sandbox.Options{}, "")
	s.publisher.Fail(sandbox.OK, sandbox.Status(422), sandbox.LoseAnswer)
	s.send("ran").exits(0, "intent 1: confirmed", "started the service in the background")
	s.send("ran").exits(0, "nothing new was registered")
	s.send("refused").exits(3, "rejected")
	s.send("doubtful").exits(4, "no answer came")
	s.send("ran", "-X", "PUT", "--json").exits(6, `"code":"body-conflict"`)
	s.run("retry", "3").exits(6, "--accept-duplicate-risk")
	s.run("cancel", "3", "--json").exits(6, `"code":"blocked"`)
	s.run("abandon", "3", "--note", "gone", "--if-version", "0", "--json").exits(6, `"code":"stale"`)
	s.run("abandon", "3", "--note", "gone").exits(0, "abandoned")
	s.run("wait", "3").exits(4)

	s.publisher.SetOffline(true)
	s.send("offline").exits(5, "queued")
	s.run("wait", "4", "--timeout", "0s").exits(5)
	s.run("cancel", "4").exits(0)
	s.run("wait", "4").exits(3)
}

func TestTheJSONOfAnIntentKeepsItsNamesAndNulls(t *testing.T) {
	s := newShell(t, sandbox.Options{}, "owner = \"payments\"\n")
	s.publisher.SetOffline(true)
	got := parsed[map[string]json.RawMessage](s.run("send", "d", "/records", "--key", "007", "--json").exits(5))
	for name, want := range map[string]string{
		"id": "1", "destination": `"d"`, "key": `"007"`, "state": `"queued"`, "reason": "null", "first_sent_at": "null",
		"lease_ends_at": "null", "owner": `"payments"`, "settled_by": "null", "remote_id": "null", "evidence": "null", "flags": "[]", "replay": "false",
		"body_sha256": `"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"`,
	} {
		if string(got[name]) != want {
			t.Errorf("%s is %s, want %s", name, got[name], want)
		}
	}
	if _, err := time.Parse(`"`+time.RFC3339+`"`, string(got["created_at"])); err != nil {
		t.Error(err)
	}
	shown := parsed[map[string]json.RawMessage](s.run("show", "1", "--json").exits(0))
	if string(shown["attempts"])+string(shown["checks"]) != "[][]" || len(shown["history"]) < 3 || shown["version"] == nil {
		t.Errorf("show gave %s", shown)
	}
	s.run("list", "--state", "review", "--json").exits(0, "[]")
}

func TestABodyGoesOutExactlyFromAnySource(t *testing.T) {
	s := newShell(t, sandbox.Options{}, "twins = \"allow\"\n")
	const body = "\ufeff{\"n\":  9007199254740993}\r\n\xff"
	s.stdin = body
	for key, data := range map[string]string{"argument": body, "file": "@" + s.write("body", body), "input": "@-"} {
		s.run("send", "d", "/records", "--key", key, "-d", data, "-H", "Content-Type: text/plain; a=b,c").exits(0)
	}
	for _, request := range s.publisher.Requests() {
		if string(request.Body) != body || request.Header.Get("Content-Type") != "text/plain; a=b,c" {
			t.Errorf("%s: sent %q as %q", request.Key, request.Body, request.Header.Get("Content-Type"))
		}
	}
	if got := s.run("show", "1", "--body").exits(0).stdout; got != body {
		t.Errorf("show --body gave %q", got)
	}
}

func TestBadInputIsOneLineAndRegistersNothing(t *testing.T) {
	s := newShell(t, sandbox.Options{}, "")
	s.write("destinations/broken.toml", "url = \"http://127.0.0.1:1\"\ntimeout = 30 seconds\n")
	s.run("list").exits(0)
	for phrase, args := range map[string][]string{
		"no destination \"nowhere\"": {"send", "nowhere", "/records", "--key", "k"},
		"broken.toml:2":              {"send", "broken", "/records", "--key", "k"},
		"needs a key":                {"send", "d", "/records"},
		"--key is empty":             {"send", "d", "/records", "--key", ""},
		"key":                        sendArgs("line\nbreak"),
		"path":                       {"send", "d", "http://127.0.0.1:1/records", "--key", "k"},
		"Authorization":              sendArgs("k", "-H", "Authorization: Bearer hunter2"),
		"no colon":                   sendArgs("k", "-H", "Bearer hunter2"),
		"over the limit":             {"send", "d", "/records", "--key", "k", "-d", "@/dev/zero"},
		"cannot read the body":       {"send", "d", "/records", "--key", "k", "-d", "@" + s.home + "/absent"},
		"given 2 times":              sendArgs("k", "-d", "more"),
		"give a time":                sendArgs("k", "--not-after", "01/02/2027"),
		"unknown flag":               sendArgs("k", "--keep"),
		"usage: indoubt send":        {"send", "d"},
		"unknown command":            {"destination", "lst"},
		"not an id":                  {"show", "seven"},
		"no intent 7":                {"show", "7"},
		"is not a state":             {"list", "--state", "reveiw"},
		"--destination is empty":     {"bulk", "cancel", "--destination", ""},
		"no filter":                  {"bulk", "cancel"},
	} {
		plain := s.run(args...).exits(2, phrase)
		if plain.stdout != "" || strings.Count(plain.stderr, "\n") != 1 || strings.Contains(plain.stderr, "hunter2") {
			t.Errorf("%s: printed %q and %q", plain.line, plain.stdout, plain.stderr)
		}
		if parsed[map[string]map[string]string](s.run(append(args, "--json")...).exits(2))["error"]["code"] == "" {
			t.Errorf("%s: no error code", plain.line)
		}
	}
	if len(s.intents())+len(s.publisher.Requests()) != 0 {
		t.Error("something was registered or sent")
	}
}

func TestRemoteTextCannotActOnTheTerminal(t *testing.T) {
	s := newShell(t, sandbox.Options{}, "")
	const hostile = "\x1b[2J\u009b2J\u202e"
	s.publisher.Fail(sandbox.Handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, hostile, http.StatusBadGateway) }))
	results := []result{
		s.run("send", "d", "/records", "--key", "k", "-d", hostile).exits(4),
		s.run("note", "1", hostile).exits(0, "in its history"), s.run("assign", "1", hostile).exits(0, "its owner is now"),
		s.run("show", "1").exits(0, `\u001b[2J`), s.run("list"), s.run("show", "1", "--json"), s.run("bulk", "abandon", "--dry-run"),
	}
	for _, each := range results {
		if strings.ContainsAny(each.stdout+each.stderr, "\x1b\u009b\u202e") {
			t.Errorf("%s printed %q", each.line, each.stdout+each.stderr)
		}
	}
	if owner := parsed[service.Detail](results[5]).Owner; owner != hostile {
		t.Errorf("the JSON changed the text to %q", owner)
	}
}
