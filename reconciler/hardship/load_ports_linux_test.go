package hardship

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

const signingSecret = "made-up-secret-for-a-test"

type delivery struct{ body, signature string }

// signed signs as GitHub does.
func signed(body string) delivery {
	signer := hmac.New(sha256.New, []byte(signingSecret))
	must(io.WriteString(signer, body))
	return delivery{body, hex.EncodeToString(signer.Sum(nil))}
}

// deliver calls midway, and only then sends the body's last byte.
func (r *rig) deliver(address string, sent delivery, midway func()) {
	body := sent.body
	connection := must(new(net.Dialer).DialContext(r.ctx, "tcp", address))
	defer func() { _ = connection.Close() }()
	const head = "POST /d HTTP/1.1\r\nHost: indoubt\r\nContent-Length: %d\r\nX-Hub-Signature-256: sha256=%s\r\n\r\n"
	// The answer tells of whatever goes wrong here.
	_, _ = fmt.Fprintf(connection, head, len(body), sent.signature)
	_, _ = io.WriteString(connection, body[:len(body)-1])
	midway()
	_, _ = io.WriteString(connection, body[len(body)-1:])
	answer, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		r.t.Error(err)
		return
	}
	defer func() { _ = answer.Body.Close() }()
	if answer.StatusCode != http.StatusOK {
		r.t.Errorf("a delivery of %d bytes got %s", len(body), answer.Status)
	}
}

func TestLoadOfLargeDeliveries(t *testing.T) {
	r := newRig(t, answering(accepted, always(nil)))
	r.write(r.path("hook"), []byte(signingSecret))
	r.point("d", "[webhook]\nsecret = \"file:../hook\"\nsignature = \"github\"\nkey = \"$.key\"\n")
	r.serve("--webhooks", "127.0.0.1:0")
	address := string(r.status().Webhooks)
	large := signed(fmt.Sprintf(`{"key":"k","text":%q}`, strings.Repeat("x", sized(70<<10, 1<<20-100))))
	// That many take every place, and the others must wait.
	const stalling = 64
	count := many(stalling+8, 100)
	var stalled, senders sync.WaitGroup
	resume := make(chan struct{})
	r.within(callersMiB, 10*time.Second, func() {
		stalled.Add(stalling)
		senders.Go(func() {
			together(stalling, func(int) {
				r.deliver(address, large, func() {
					stalled.Done()
					<-resume
				})
			})
		})
		stalled.Wait()
		senders.Go(func() { together(count-stalling, func(int) { r.deliver(address, large, func() {}) }) })
		r.deliver(address, signed(`{"key":"small"}`), func() {})
		close(resume)
		senders.Wait()
	})
}

func TestLoadOfAnAgentsLargeCalls(t *testing.T) {
	r := newRig(t, answering(accepted, always(nil)))
	r.start()
	tools := r.command("mcp", "--destination", "d")
	calls := must(tools.StdinPipe())
	results := bufio.NewScanner(must(tools.StdoutPipe()))
	r.succeed(tools.Start())
	defer func() {
		_ = calls.Close()
		_ = tools.Wait()
	}()
	must(io.WriteString(calls, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":`+
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"0"}}}`+"\n"))
	results.Scan()
	must(io.WriteString(calls, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"))

	const call = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":` +
		`{"name":"send","arguments":{"destination":"d","path":"/records","key":"k%[1]d","body":"%s"}}}` + "\n"
	count, body := many(3, 8), strings.Repeat("x", largest())
	r.processWithin(tools.Process.Pid, callersMiB, 30*time.Second, func() {
		go func() {
			for n := range count {
				// A call that is lost shows as a result that is missing.
				_, _ = fmt.Fprintf(calls, call, n+1, body)
			}
		}()
		for range count {
			if !results.Scan() || !strings.Contains(results.Text(), `"state":"confirmed"`) {
				t.Fatalf("a call gave %s (%v)", results.Text(), results.Err())
			}
		}
	})
}
