package hardship

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

// memoryMax is several times what the largest answer needs, and far less than what these tests offer.
const memoryMax = 512 << 20

// expectBoundedMemory asks /proc, because the peak in a child's rusage starts from its parent's.
func (m *machine) expectBoundedMemory() {
	m.t.Helper()
	_, line, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", m.service.Process.Pid)))), "VmHWM:")
	peak := must(strconv.ParseInt(strings.Fields(line)[0], 10, 64)) << 10
	m.kill(syscall.SIGKILL)
	if m.t.Logf("the service took %s", service.BytesInWords(peak)); peak > memoryMax {
		m.t.Fail()
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	m := newMachine(t, lease)
	m.serve()
	send := func(args ...string) []string {
		return append([]string{"send", "d", "/records", "--key", "key"}, args...)
	}
	m.expect(2, "32 MiB", send("-d", "@/dev/zero")...)
	m.expect(2, "", send("-H", "X-Long: "+strings.Repeat("a", 33<<10))...)
	m.expect(2, "1024", "send", "d", "/records", "--key", strings.Repeat("k", 1025))
	m.expect(2, "", "send", "d", "/"+strings.Repeat("p", 9<<10), "--key", "key")
	m.write(filepath.Join(m.folder, "deep.json"), bytes.Repeat([]byte("["), 5_000_000))
	m.expect(2, "", "import", "deep.json")
	m.expect(2, "", "import", "/dev/zero")
	m.expect(2, "", "post", "--to", "d", "/dev/zero")
	m.expect(2, "", "restore", "--home", filepath.Join(m.folder, "other"), "/dev/zero")
	m.write(m.path("destinations/large.toml"), bytes.Repeat([]byte("# a comment\n"), 30_000))
	m.expect(2, "256", "send", "large", "/", "--key", "key")
	m.write(m.path("destinations/deep.toml"), append([]byte("url = "), bytes.Repeat([]byte("["), 200_000)...))
	m.expect(2, "", "send", "deep", "/", "--key", "key")
	m.write(m.path("settings.toml"), append([]byte("a = "), bytes.Repeat([]byte("["), 4_000_000)...))
	m.expect(0, "settings.toml", "status")
	m.expect(0, "[]", "list", "--json")
	m.wire(0)
	m.expectBoundedMemory()
}

func TestInputAtTheLimitsGoesThroughWhole(t *testing.T) {
	m := newMachine(t, lease)
	m.serve()
	body, key := bytes.Repeat([]byte("["), service.BodyBytesMax), strings.Repeat("k", 1024)
	m.succeed(os.WriteFile(filepath.Join(m.folder, "body"), body, 0o600))
	m.expect(0, "confirmed", "send", "d", "/"+strings.Repeat("p", 8000), "--key", key, "-d", "@body", "-H", "X-Long: "+strings.Repeat("a", 31<<10))
	if got := m.publisher.Requests()[0]; got.Key != key || !bytes.Equal(got.Body, body) {
		t.Errorf("the publisher got %d bytes under a key of %d", len(got.Body), len(got.Key))
	}
	m.expect(0, "1 intent", "backup", "copy.db")
}

func endlessly(w io.Writer, chunk string, pause func()) {
	for {
		if _, err := io.WriteString(w, chunk); err != nil {
			return
		}
		pause()
	}
}

func TestAnAnswerWithoutEndCostsOneTimeout(t *testing.T) {
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	must(packer.Write(make([]byte, 16<<20)))
	must(0, packer.Close())
	raw := func(head, chunk string, gap time.Duration) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			connection, _ := must2(http.NewResponseController(w).Hijack())
			defer func() { _ = connection.Close() }()
			_, _ = io.WriteString(connection, head)
			endlessly(connection, chunk, func() { time.Sleep(gap) })
		}
	}
	const ok = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
	for name, answer := range map[string]http.HandlerFunc{
		"endless body":      raw(ok+"\r\n", strings.Repeat("a", 64<<10), 0),
		"endless nesting":   raw(ok+"\r\n", strings.Repeat("[", 64<<10), 0),
		"endless headers":   raw(ok, "X-More: "+strings.Repeat("a", 1000)+"\r\n", 0),
		"endless interim":   raw("", "HTTP/1.1 103 Early Hints\r\n\r\n", time.Millisecond),
		"trickling body":    raw(ok+"\r\n", " ", 50*time.Millisecond),
		"trickling headers": raw(ok+"X-Slow: ", "a", 50*time.Millisecond),
		"compression bomb":  raw(ok+"Content-Encoding: gzip\r\n\r\n", member.String(), 0),
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, "")
			var writes atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, _ = io.Copy(io.Discard, r.Body); r.Method == http.MethodPost {
					writes.Add(1)
				}
				answer(w, r)
			}))
			t.Cleanup(server.Close)
			m.destination(server.URL, fmt.Sprintf("timeout = \"1s\"\n[answer]\nid = \"$.id\"\n%s", check))
			m.serve()
			m.expect(4, "review", "send", "d", "/records", "--key", "key", "-d", bodyOf("key"), "--wait", "90s")
			if detail := m.show(1); writes.Load() != 1 || string(detail.Evidence) != string(queue.Inconclusive) {
				t.Errorf("%d writes, and the evidence is %s", writes.Load(), detail.Evidence)
			}
			m.expectBoundedMemory()
		})
	}
}
