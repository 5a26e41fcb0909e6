package interop

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/interop/servers"
	"github.com/indoubt/indoubt/reconciler/sandbox/mimic"
	"github.com/indoubt/indoubt/reconciler/service"
)

func TestContractOnMimicsAndFiber(t *testing.T) {
	binary := servers.Binary(t)
	for name, start := range map[string]func(t *testing.T) subject{
		"http on Fiber":           func(t *testing.T) subject { return fiberSubject(servers.StartFiber(t, time.Hour)) },
		"stripe":                  func(t *testing.T) subject { return stripeSubject(t, mimic.NewStripe(0)) },
		"github":                  func(t *testing.T) subject { return githubSubject(t, mimic.NewGitHub()) },
		"mastodon":                func(t *testing.T) subject { return mastodonSubject(t, mimic.NewMastodon(mimic.MastodonOptions{})) },
		"matrix":                  func(t *testing.T) subject { return matrixSubject(t, mimic.NewMatrix(0)) },
		"evidence-relay":          func(t *testing.T) subject { return evidenceSubject(t, filepath.Join(t.TempDir(), "records"), false) },
		"evidence-relay with 409": func(t *testing.T) subject { return evidenceSubject(t, filepath.Join(t.TempDir(), "records"), true) },
		"buzz":                    func(t *testing.T) subject { return buzzSubject(t, mimic.NewBuzz(1)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			holdToContract(t, binary, start(t))
		})
	}
}

func serveMimic(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// writeOf makes requests to a path, with the word in place of each %[1]s in the body.
func writeOf(path, body string) func(string) service.Write {
	return func(word string) service.Write { return service.Write{Path: path, Body: fmt.Appendf(nil, body, word)} }
}

func notesHolding(notes func(testing.TB) []servers.Note) func(*testing.T, string) int {
	return func(t *testing.T, word string) int {
		return countOf(notes(t), func(note servers.Note) bool { return note.Text == word })
	}
}

func fiberSubject(server *servers.Fiber) subject {
	return subject{
		url: server.URL, leased: true, write: writeOf("/notes", `{"text": "%[1]s"}`), effects: notesHolding(server.Notes),
		settings: settings{"key.header": "X-Idempotency-Key", "key.form": "uuid", "key.window": "1h", "answer.id": "$.id"},
	}
}

func stripeSubject(t *testing.T, server *mimic.Stripe) subject {
	return subject{
		url: serveMimic(t, server), secret: mimic.Token, settings: settings{"profile": "stripe"}, leased: true, proves: true, checks: true,
		write:   writeOf("/v1/payment_intents", "amount=1250&currency=eur&description=%[1]s&metadata[order]=7"),
		effects: func(_ *testing.T, word string) int { return len(server.Created(word)) },
	}
}

func githubSubject(t *testing.T, server *mimic.GitHub) subject {
	return subject{
		url: serveMimic(t, server), secret: mimic.Token, settings: settings{"profile": "github"}, proves: true, checks: true,
		write: writeOf("/repos/writer/notes/issues", `{"title": "%[1]s", "body": "It <broke> & stayed broken.\r\n"}`),
		effects: func(_ *testing.T, word string) int {
			return countOf(server.Issues(), func(issue mimic.Issue) bool { return issue.Title == word })
		},
	}
}

func mastodonSubject(t *testing.T, server *mimic.Mastodon) subject {
	return subject{
		url: serveMimic(t, server), secret: mimic.Token, settings: settings{"profile": "mastodon"}, leased: true, checks: true,
		write: writeOf("/api/v1/statuses", `{"status": " %[1]s <3\n"}`),
		effects: func(_ *testing.T, word string) int {
			return countOf(server.Statuses(), func(status mimic.Status) bool { return strings.HasPrefix(status.Text, word) })
		},
	}
}

func matrixSubject(t *testing.T, server *mimic.Matrix) subject {
	return subject{
		url: serveMimic(t, server), secret: mimic.Token, settings: settings{"profile": "matrix"}, leased: true, proves: true, checks: true,
		write: writeOf("/_matrix/client/v3/rooms/!room:example.org/send/m.room.message", `{"msgtype": "m.text", "body": "%[1]s"}`),
		effects: func(_ *testing.T, word string) int {
			return countOf(server.Messages(), func(message mimic.Message) bool { return message.Body == word })
		},
	}
}

func evidenceSubject(t *testing.T, file string, conflicts bool) subject {
	server, err := mimic.NewEvidenceRelay(file, conflicts)
	if err != nil {
		t.Fatal(err)
	}
	return subject{
		url: serveMimic(t, server), settings: settings{"profile": "evidence-relay"}, leased: true,
		write: writeOf("/proposals", `{"channel": "ops", "sources": ["B", "%[1]s"], "summary": "%[1]s"}`),
		effects: func(_ *testing.T, word string) int {
			return countOf(server.Proposals(), func(proposal mimic.Proposal) bool { return proposal.Summary == word })
		},
	}
}

const buzzProposal = `{"kind": 40009, "content": "%s", "tags": [["h", "ops"], ["t", "dkg-memory-proposal"], ["e", "%s", "", "source"]]}`

func buzzSubject(t *testing.T, server *mimic.Buzz) subject {
	return subject{
		url: serveMimic(t, server), secret: queue.HashBody([]byte("a key for tests")), settings: settings{"profile": "buzz"}, leased: true,
		write: func(word string) service.Write {
			return service.Write{Path: "/api/dkg/memory", Body: fmt.Appendf(nil, buzzProposal, word, word)}
		},
		effects: func(_ *testing.T, word string) int {
			return countOf(server.Memories(), func(memory mimic.Memory) bool { return memory.Proposal.Content == word })
		},
	}
}
