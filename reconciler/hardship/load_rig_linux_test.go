package hardship

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/api"
	"github.com/indoubt/indoubt/reconciler/service"
)

var load = flag.Int("load", 0, "run the load tests with inputs at the limits, and so many times the usual number of callers")

// sized gives a quick run a small input, and a run with -load one at the limits.
func sized(quick, full int) int {
	if *load == 0 {
		return quick
	}
	return full
}

// many is sized for a number that -load multiplies.
func many(quick, usual int) int { return sized(quick, usual**load) }

// rig is a machine with a gateway, whose destinations all lead to one scripted publisher.
type rig struct {
	*machine
	url, gateway string
}

func newRig(t *testing.T, publisher http.HandlerFunc) *rig {
	r := &rig{machine: newMachine(t, "")}
	if *load > 0 {
		r.ctx = t.Context()
	}
	server := httptest.NewServer(publisher)
	t.Cleanup(func() {
		r.kill(syscall.SIGKILL)
		server.Close()
	})
	r.url = server.URL
	r.point("d", "")
	return r
}

func (r *rig) point(name, tables string) {
	r.write(r.path("destinations/"+name+".toml"), fmt.Appendf(nil, "url = %q\ntimeout = \"10m\"\ntwins = \"allow\"\n%s", r.url, tables))
}

func (r *rig) start() {
	r.serve("--gateway", "127.0.0.1:0")
	r.gateway = string(r.status().Gateway)
}

func (r *rig) token(destination string) string {
	return must(r.client.GatewayToken(r.ctx, service.TokenOrder{Destination: destination})).Token
}

// together runs so many callers at once.
func together(count int, caller func(n int)) {
	var callers sync.WaitGroup
	for n := range count {
		callers.Go(func() { caller(n) })
	}
	callers.Wait()
}

// exchange wants a 200, and gives the length of its body.
func (r *rig) exchange(client *http.Client, request *http.Request) int {
	answer, err := client.Do(request)
	if err != nil {
		r.t.Error(err)
		return 0
	}
	defer func() { _ = answer.Body.Close() }()
	start, _ := io.ReadAll(io.LimitReader(answer.Body, 300))
	rest, err := io.Copy(io.Discard, answer.Body)
	if err != nil || answer.StatusCode != http.StatusOK {
		r.t.Errorf("%s answered %s: %s (%v)", request.URL.Path, answer.Status, start, err)
	}
	return len(start) + int(rest)
}

func (r *rig) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", api.SocketPath(r.home))
}

// post takes its body in parts, so that many callers can share a large one.
func (r *rig) post(route string, parts ...string) int {
	var body []io.Reader
	for _, part := range parts {
		body = append(body, strings.NewReader(part))
	}
	client := &http.Client{Transport: &http.Transport{DialContext: r.dial, DisableKeepAlives: true}}
	return r.exchange(client, must(http.NewRequestWithContext(r.ctx, http.MethodPost, "http://indoubt/v1/"+route, io.MultiReader(body...))))
}

func (r *rig) submit(destination, key, base64Body string) {
	r.post("intents/submit", fmt.Sprintf(`{"destination":%q,"key":%q,"path":"/records","body":"`, destination, key), base64Body, `"}`)
}

func (r *rig) through(method, token, key, contentType string, body []byte) int {
	request := must(http.NewRequestWithContext(r.ctx, method, "http://"+r.gateway+"/records", bytes.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", contentType)
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	return r.exchange(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, request)
}

// doubt imports a write in doubt for each row.
func (r *rig) doubt(count int, row func(n int) (destination, body string)) {
	var file strings.Builder
	for n := range count {
		destination, body := row(n)
		fmt.Fprintf(&file, `{"destination":%q,"key":"k%d","sent_at":%d,"path":"/records","body":%q}`+"\n",
			destination, n, time.Now().Unix()-60, body)
	}
	must(r.client.Import(r.ctx, strings.NewReader(file.String()), service.ImportOptions{}, nil))
}

func (r *rig) await(state queue.State, count int) {
	r.t.Helper()
	r.eventually(fmt.Sprint(count, " are ", state), func() bool {
		time.Sleep(time.Duration(sized(0, 250)) * time.Millisecond) // Asking is work for the service too.
		return r.t.Failed() || r.status().States[state] == count
	})
}

func proc(pid int, file string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	return string(text)
}

// processor is the time that a process has used. The system counts it in hundredths of a second.
func processor(pid int) time.Duration {
	_, rest, _ := strings.Cut(proc(pid, "stat"), ") ")
	fields := strings.Fields(rest)
	return time.Duration(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12]))) * 10 * time.Millisecond
}

// within caps the service's private memory during some work, and with -load its processor time for each multiple.
// The store's own pages are left out, since the system takes those back when it likes.
func (r *rig) within(mebibytes int, each time.Duration, work func()) {
	r.t.Helper()
	r.processWithin(r.service.Process.Pid, mebibytes, each, work)
}

func (r *rig) processWithin(pid, mebibytes int, each time.Duration, work func()) {
	r.t.Helper()
	before, done, peak := processor(pid), make(chan struct{}), 0
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			if _, line, found := strings.Cut(proc(pid, "status"), "RssAnon:"); found {
				peak = max(peak, must(strconv.Atoi(strings.Fields(line)[0]))>>10)
			}
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	defer watcher.Wait()
	stop := sync.OnceFunc(func() { close(done) })
	defer stop()
	work()
	stop()
	watcher.Wait()
	used, allowed := processor(pid)-before, each*time.Duration(*load)
	r.t.Logf("%d MiB, %s of processor", peak, used)
	if peak > mebibytes || *load > 0 && used > allowed {
		r.t.Errorf("the caps are %d MiB and %s", mebibytes, allowed)
	}
}

// listOf gives a JSON object with a list of about so many bytes under a name.
func listOf(name string, size int, item func(n int) string) []byte {
	list := fmt.Appendf(nil, `{"id":"r",%q:[%s`, name, item(0))
	for n := 1; len(list) < size; n++ {
		list = append(append(list, ','), item(n)...)
	}
	return append(list, "]}"...)
}

func rowsOf(size int) []byte {
	return listOf("rows", size, func(n int) string { return fmt.Sprintf(`{"id":%d,"sku":"A%d","qty":1}`, n, n) })
}

// answering loses the answer to every write if that answer is nil.
func answering(write []byte, read func(*http.Request) []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		answer := write
		if r.Method != http.MethodPost {
			answer = read(r)
		} else if write == nil {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(answer)
	}
}

func always(page []byte) func(*http.Request) []byte {
	return func(*http.Request) []byte { return page }
}
