package publisher

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/indoubt/indoubt/reconciler/sandbox"
)

func TestAProbeSaysOnlyWhatItSaw(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		sends  int
	}{
		"the same answer to everything": {answering(200, `{"ok": true}`), 3},
		"a refusal":                     {answering(422, ""), 1},
		"an error":                      {answering(500, ""), 1},
	} {
		p, server := serve(t, "", c.answer)
		if result, err := p.Probe(t.Context(), ProbeOrder{Path: "/notes"}); err != nil || result.Verdict != Undecided || len(server.seen()) != c.sends {
			t.Errorf("%s: %+v after %d sends, %v", name, result, len(server.seen()), err)
		}
	}
	if _, err := publisherAt(t, unreachable, "").Probe(t.Context(), ProbeOrder{}); !isInvalid(err) {
		t.Errorf("without a path: %v", err)
	}
	// Any server gives the same post back for this, and that would vouch for one that ignores keys.
	if _, err := publisherAt(t, unreachable, "profile = 'mastodon'").Probe(t.Context(), ProbeOrder{Path: "/api/v1/statuses/1/favourite"}); !isInvalid(err) {
		t.Errorf("with a write that has no lease: %v", err)
	}
}

func TestAProbeListsWhatItLeft(t *testing.T) {
	t.Parallel()
	for window, verdict := range map[time.Duration]string{time.Hour: Honoured, 0: Ignored} {
		server, err := sandbox.Start(sandbox.Options{Window: window})
		if err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		p := publisherAt(t, server.URL(), strings.Replace(listCheck, "/list", "/records", 1)+matchText)
		result, err := p.Probe(t.Context(), ProbeOrder{Path: "/records"})
		if err != nil || result.Verdict != verdict || len(result.Records) != len(server.Records()) || len(server.Requests()) != 3 ||
			!strings.Contains(fmt.Sprint(result.Findings), "The check proved the write") {
			t.Errorf("%+v, %v", result, err)
		}
	}
}

func TestAProbeCatchesAStoreThatIgnoresThePrecondition(t *testing.T) {
	t.Parallel()
	var server *witness
	var p *Publisher
	p, server = serve(t, "profile = 's3'\nauth.user = 'me'", func(w http.ResponseWriter, _ *http.Request) {
		for _, asked := range server.seen() {
			for name, values := range asked.Header {
				if strings.HasPrefix(name, "X-Amz-Meta-") {
					w.Header()[name] = values
				}
			}
		}
		w.Header().Set("ETag", `"e"`)
	})
	if result, err := p.Probe(t.Context(), ProbeOrder{}); err != nil || result.Verdict != Ignored {
		t.Errorf("%+v, %v", result, err)
	}
}
