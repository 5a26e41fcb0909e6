package publisher

import (
	"bytes"
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
)

func trust(t *testing.T, server *witness) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	return "ca = '" + file + "'\n"
}

// overEachProtocol runs a test on HTTP/1.1 with and without TLS, and on HTTP/2.
func overEachProtocol(t *testing.T, text string, handler http.HandlerFunc, test func(*testing.T, *Publisher, *witness)) {
	for _, protocol := range []string{"plain", "HTTP/1.1", "HTTP/2.0"} {
		t.Run(protocol, func(t *testing.T) {
			server, ca := unstartedWitness(t, handler), ""
			if server.EnableHTTP2 = protocol == "HTTP/2.0"; protocol == "plain" {
				server.Start()
			} else {
				server.StartTLS()
				ca = trust(t, server)
			}
			test(t, publisherAt(t, server.URL, ca+text), server)
			if seen := server.seen(); protocol != "plain" && len(seen) > 0 && seen[0].Proto != protocol {
				t.Errorf("it spoke %s", seen[0].Proto)
			}
		})
	}
}

// warm sends until a connection is reused, which is when net/http's own pool would resend.
func warm(t *testing.T, p *Publisher, server *witness) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		send(t, p, "{}")
		seen := server.seen()
		if len(seen) > 1 && seen[len(seen)-1].RemoteAddr == seen[len(seen)-2].RemoteAddr {
			return
		}
	}
	t.Fatal("no connection was reused")
}

func TestOneAttemptIsOneSendWhenTheConnectionDrops(t *testing.T) {
	drop := func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/drop" {
			panic(http.ErrAbortHandler)
		}
	}
	overEachProtocol(t, "", drop, func(t *testing.T, p *Publisher, server *witness) {
		for _, body := range []string{`{"a": 1}`, ""} {
			warm(t, p, server)
			before := len(server.seen())
			intent, request := register(t, p, "k", "/drop", body)
			reply := attempt(t, p, intent, request)
			if sends := len(server.seen()) - before; sends != 1 || reply.Outcome.Meaning != queue.Unclear || reply.Answer != nil || reply.Signal.Answered {
				t.Errorf("body %q: %d sends, %+v", body, sends, reply)
			}
		}
	})
}

func TestOneAttemptIsOneSendWhenRedirected(t *testing.T) {
	for _, status := range []int{301, 302, 303, 307, 308} {
		overEachProtocol(t, "", answering(status, "", "Location", "/elsewhere"), func(t *testing.T, p *Publisher, server *witness) {
			if reply := send(t, p, "{}"); reply.Outcome.Meaning != queue.Unclear || len(server.seen()) != 1 {
				t.Errorf("%d: %d sends, %+v", status, len(server.seen()), reply.Outcome)
			}
		})
	}
}

func TestKeyPathAndBytesGoOutExactly(t *testing.T) {
	overEachProtocol(t, bearerAuth+"[headers]\nX-Tenant = 'a'", answering(201, ""), func(t *testing.T, p *Publisher, server *witness) {
		for n, c := range []struct{ key, path, wire, body string }{
			{"0", "records", "/records", "\x00\xff {"}, {"007", "/a%2Fb/ü x?q=a b&r=%26", "/a%2Fb/%C3%BC%20x?q=a%20b&r=%26", ""},
		} {
			intent, request := register(t, p, c.key, c.path, c.body)
			attempt(t, p, intent, request)
			got := server.seen()[n]
			if got.RequestURI != c.wire || got.body != c.body || got.ContentLength != int64(len(c.body)) || got.Header.Get("Idempotency-Key") != c.key ||
				got.Header.Get("Authorization") != "Bearer "+testSecret || got.Header.Get("Content-Type") != "application/json" || got.Header.Get("X-Tenant") != "a" {
				t.Errorf("%s %q %v", got.RequestURI, got.body, got.Header)
			}
		}
	})
}

func TestAFailureToConnectSendsNothing(t *testing.T) {
	untrusted := unstartedWitness(t, answering(200, ""))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	_, gone := serve(t, "", answering(200, ""))
	gone.Close()
	for url, want := range map[string]string{untrusted.URL: "name that in ca", gone.URL: "refused"} {
		p := publisherAt(t, url, "")
		if _, err := p.Connect(t.Context()); err == nil || isCredentialsError(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", url, err)
		}
		if signal := p.ReadClock(t.Context()); signal.Unreachable == "" || signal.Answered {
			t.Errorf("%s: %+v", url, signal)
		}
	}
}

func TestAConnectionThatDiesBeforeTheSendMakesNoDoubt(t *testing.T) {
	p, server := serve(t, "", answering(201, ""))
	connection, err := p.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	server.Close()
	for deadline := time.Now().Add(time.Minute); connection.(*httpConnection).conn.Alive() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	intent, request := register(t, p, "k", "/", "{}")
	if reply := connection.Send(t.Context(), intent, request); reply.Outcome.Meaning != queue.NotExecuted || reply.Signal.Unreachable == "" {
		t.Errorf("%+v", reply)
	}
}

func TestAProxyCarriesTheWrite(t *testing.T) {
	secure := unstartedWitness(t, answering(201, ""))
	secure.EnableHTTP2 = true
	secure.StartTLS()
	_, proxy := serve(t, "", func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			w.WriteHeader(http.StatusCreated)
			return
		}
		server, err := net.Dial("tcp", secure.Listener.Addr().String())
		if err != nil {
			panic(err)
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	})
	tunnelled := send(t, publisherAt(t, secure.URL, trust(t, secure)+"proxy = '"+proxy.URL+"'\n"+bearerAuth), "{}")
	t.Setenv("HTTP_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "")
	t.Setenv("no_proxy", "")
	plain := send(t, publisherAt(t, unreachable, ""), "{}")
	seen := proxy.seen()
	if tunnelled.Outcome.Meaning != queue.Accepted || plain.Outcome.Meaning != queue.Accepted || len(seen) != 2 || len(secure.seen()) != 1 {
		t.Fatalf("%+v, %+v", tunnelled, plain)
	}
	if seen[0].Method != http.MethodConnect || seen[0].Header.Get("Authorization") != "" || seen[1].RequestURI != unreachable+"/records" {
		t.Errorf("the proxy saw %v and %v", seen[0].Request, seen[1].Request)
	}
}

func TestTheTimeoutBoundsTheWholeExchange(t *testing.T) {
	trickle := func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			if r.ContentLength > 0 {
				_, _ = io.WriteString(w, `{"id": 1}`)
				_ = http.NewResponseController(w).Flush()
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	overEachProtocol(t, "timeout = '3s'\nanswer.id = '$.id'", trickle, func(t *testing.T, p *Publisher, _ *witness) {
		t.Parallel()
		if reply := send(t, p, ""); reply.Outcome.Meaning != queue.Unclear || reply.Outcome.Detail != "no answer within 3s" {
			t.Errorf("silence: %+v", reply.Outcome)
		}
		if reply := send(t, p, "{}"); reply.Outcome.Meaning != queue.Unclear || reply.Answer != nil && !reply.Answer.Cut {
			t.Errorf("a trickle: %+v", reply.Outcome)
		}
	})
}

func TestACompressedAnswerIsBoundedOnceUnpacked(t *testing.T) {
	var bomb bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&bomb, gzip.BestSpeed)
	_, _ = packer.Write(make([]byte, 2*answerMax))
	_ = packer.Close()
	p, _ := serve(t, "answer.id = '$.id'", answering(200, bomb.String(), "Content-Encoding", "gzip"))
	if reply := send(t, p, "{}"); reply.Outcome.Meaning != queue.Unclear || !reply.Answer.Cut || len(reply.Answer.Body) != answerMax {
		t.Errorf("%+v, %d bytes", reply.Outcome, len(reply.Answer.Body))
	}
}

func TestTheClockIsReadWithoutCredentials(t *testing.T) {
	date := time.Date(2031, 2, 3, 4, 5, 6, 0, time.UTC)
	var age atomic.Int32
	p, server := serve(t, bearerAuth, func(w http.ResponseWriter, r *http.Request) {
		answering(404, "", "Date", date.Format(http.TimeFormat), "Age", fmt.Sprint(age.Load()))(w, r)
	})
	signal := p.ReadClock(t.Context())
	if asked := server.seen()[0]; !signal.Date.Equal(date) || !signal.Answered || asked.Method != http.MethodHead || asked.Header.Get("Authorization") != "" {
		t.Errorf("%+v after %v", signal, asked.Request)
	}
	if age.Store(600); !p.ReadClock(t.Context()).Date.IsZero() {
		t.Error("a cache's date was taken for the publisher's clock")
	}
}

func BenchmarkSend(b *testing.B) {
	server := unstartedWitness(b, nil)
	server.Config.Handler = answering(201, `{"id": "r1"}`)
	server.Start()
	p := publisherAt(b, server.URL, "answer.id = '$.id'\n"+bearerAuth)
	intent, request := register(b, p, "k", "/records", `{"text": "hello"}`)
	b.SetParallelism(32)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			attempt(b, p, intent, request)
		}
	})
}
