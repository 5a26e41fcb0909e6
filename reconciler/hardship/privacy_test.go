//go:build unix

package hardship

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/indoubt/indoubt/queue"
)

// talkative is a publisher that puts what say gives in every place that an answer has. A write's path names its status.
func (m *machine) talkative(say func(*http.Request) string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text := say(r)
		inHeader := strings.Map(func(char rune) rune {
			if char < ' ' || char == 0x7f {
				return -1
			}
			return char
		}, text)
		if r.URL.Path == "/garbage" {
			connection, _ := must2(http.NewResponseController(w).Hijack())
			_, _ = fmt.Fprintf(connection, "%s\r\n\r\n", text)
			_ = connection.Close()
			return
		}
		status := http.StatusOK
		_, _ = fmt.Sscanf(r.URL.Path, "/%d", &status)
		w.Header().Set("X-Echo", inHeader)
		w.Header().Set("Location", "/?next="+url.QueryEscape(text))
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		record := map[string]string{"id": text, "key": r.URL.Query().Get("key"), "text": text, "message": text, "error": text}
		_, _ = fmt.Fprintf(w, `{"id": %s, "message": %[1]s, "error": %[1]s, "items": [%s]}`, must(json.Marshal(text)), must(json.Marshal(record)))
	}))
	m.t.Cleanup(server.Close)
	return server.URL
}

func must2[A, B any](a A, b B, err error) (A, B) { return a, must(b, err) }

// lookAtEverything sends a write to each kind of answer, and then runs every command that shows anything.
func (m *machine) lookAtEverything() {
	m.t.Helper()
	paths := []string{"/201", "/400", "/302", "/500", "/garbage", "/401"}
	for _, path := range paths {
		m.run("send", "d", path, "--key", "key"+path, "-d", bodyOf(path))
	}
	m.expectState(1, queue.Confirmed)
	m.expectState(2, queue.Rejected)
	commands := [][]string{
		{"list"}, {"status"}, {"doctor"}, {"destination", "list"}, {"destination", "test", "d"}, {"bulk", "confirm", "--state", "review", "--dry-run"},
	}
	for n := range paths {
		commands = append(commands, []string{"check", fmt.Sprint(n + 1)}, []string{"show", fmt.Sprint(n + 1)})
	}
	for _, command := range commands {
		m.run(command...)
		m.run(append(command, "--json")...)
	}
	m.expect(0, "key/201", "export", "--format", "csv")
	m.expect(0, "key/201", "export", "--format", "jsonl")
}

func (m *machine) eachFile(visit func(path string, info fs.FileInfo)) {
	m.succeed(filepath.Walk(m.folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			visit(path, info)
		}
		return err
	}))
}

func TestASecretIsInNoFileAndNoOutputEvenWhenItIsEchoed(t *testing.T) {
	const secret = "sk_live/9f8e+7d6c=5b4a"
	basic := base64.StdEncoding.EncodeToString([]byte("shop:" + secret))[8:]
	for _, auth := range []string{`type = "bearer"`, "type = \"basic\"\nuser = \"shop\"", "type = \"header\"\nheader = \"X-Api-Key\""} {
		t.Run(strings.Split(auth, `"`)[1], func(t *testing.T) {
			m := newMachine(t, "")
			m.env = append(m.env, "TOKEN="+secret, "INDOUBT_LOG=debug")
			m.destination(m.talkative(func(r *http.Request) string {
				_, password, _ := r.BasicAuth()
				return "you sent " + r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") + " " + password
			}), "[auth]\n"+auth+"\nsecret = \"env:TOKEN\"\n[answer]\nid = \"$.id\"\n"+check)
			m.serve()
			m.lookAtEverything()
			m.expect(2, "", "send", "d", "/201", "--key", "header", "-H", "Authorization: Bearer "+secret)
			m.expect(0, "", "backup", "copy.db")
			m.kill(syscall.SIGABRT)
			if !strings.Contains(m.printed.String(), "you sent") {
				t.Fatal("no echo was shown, so this test shows nothing")
			}

			places := map[string][]byte{"the output": m.printed.Bytes()}
			m.eachFile(func(path string, info fs.FileInfo) {
				if info.Mode().IsRegular() {
					places[path] = must(os.ReadFile(path))
				}
			})
			for place, content := range places {
				for _, form := range []string{secret, url.QueryEscape(secret), basic, url.QueryEscape(basic)} {
					if bytes.Contains(content, []byte(form)) {
						t.Errorf("%s holds the secret as %s", place, form)
					}
				}
			}
		})
	}
}

func TestTheHomeAndAllThatIsWrittenArePrivate(t *testing.T) {
	m := newMachine(t, lease)
	m.queueTwo()
	m.expect(0, "", "backup", "copy.db")
	m.expect(0, "", "compact")
	m.expect(0, "", "gateway", "token", "d")
	m.stop()
	m.expect(0, "", "restore", "copy.db")
	m.serve()
	socket := false
	m.eachFile(func(path string, info fs.FileInfo) {
		socket = socket || info.Mode()&fs.ModeSocket != 0
		if madeByTheTest := strings.HasPrefix(path, m.path("destinations")); info.Mode().Perm()&0o077 != 0 && !madeByTheTest {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	})
	if !socket {
		t.Error("the socket was not seen")
	}
}
