package mimic

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/publisher/nostr"
)

// BuzzFails in a proposal's content makes its processing fail, for good.
const BuzzFails = "cannot be stored"

// Memory is the record of one channel and evidence set.
type Memory struct {
	OperationID string
	Proposal    nostr.Event

	polls int
}

// Buzz is the Buzz memory relay with its gateway, at POST /api/dkg/memory.
type Buzz struct {
	base
	processing int
	memories   map[string]*Memory
	usedAuth   map[string]bool
}

// NewBuzz answers 202 to a number of requests for each new record, before it is stored.
func NewBuzz(processing int) *Buzz {
	b := &Buzz{processing: processing, memories: map[string]*Memory{}, usedAuth: map[string]bool{}}
	b.mux.HandleFunc("POST /api/dkg/memory", b.propose)
	return b
}

// Memories lists the records, in no order.
func (b *Buzz) Memories() []Memory {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	var memories []Memory
	for _, memory := range b.memories {
		memories = append(memories, *memory)
	}
	return memories
}

// signer checks a NIP-98 header, which is good for one request.
func (b *Buzz) signer(r *http.Request, body []byte) (string, bool) {
	var auth nostr.Event
	text, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), "Nostr "))
	ok := json.Unmarshal(text, &auth) == nil && auth.Verify() == nil && auth.Kind == nostr.KindHTTPAuth && !b.usedAuth[auth.ID] &&
		b.now().Sub(time.Unix(auth.CreatedAt, 0)).Abs() <= time.Minute &&
		auth.Tag("u") == "http://"+r.Host+r.RequestURI && auth.Tag("method") == r.Method && auth.Tag("payload") == queue.HashBody(body)
	b.usedAuth[auth.ID] = true
	return auth.PublicKey, ok
}

// evidenceOf gives nothing for a proposal whose tags the relay refuses.
func evidenceOf(proposal nostr.Event) string {
	const proposalKind, sourcesMax = 40009, 16
	var sources []string
	for _, tag := range proposal.Tags {
		if len(tag) > 0 && tag[0] == "e" {
			if len(tag) != 4 || tag[3] != "source" || slices.Contains(sources, tag[1]) {
				return ""
			}
			sources = append(sources, tag[1])
		}
	}
	if proposal.Kind != proposalKind || proposal.Tag("h") == "" || proposal.Tag("t") != "dkg-memory-proposal" || len(sources) == 0 || len(sources) > sourcesMax {
		return ""
	}
	slices.Sort(sources)
	return fmt.Sprint(proposal.Tag("h"), sources)
}

func (b *Buzz) propose(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var proposal nostr.Event
	switch signer, ok := b.signer(r, body); {
	case !ok:
		answer(w, http.StatusUnauthorized, object{"error": "NIP-98 authorization failed"})
	case json.Unmarshal(body, &proposal) != nil || proposal.Verify() != nil || evidenceOf(proposal) == "":
		answer(w, http.StatusBadRequest, object{"error": "invalid memory proposal"})
	case signer != proposal.PublicKey:
		answer(w, http.StatusForbidden, object{"error": "the proposal's author is not the caller"})
	default:
		b.record(w, proposal)
	}
}

func (b *Buzz) record(w http.ResponseWriter, proposal nostr.Event) {
	evidence, outcome := evidenceOf(proposal), "duplicate"
	if b.memories[evidence] == nil {
		b.memories[evidence], outcome = &Memory{OperationID: queue.HashBody([]byte(proposal.ID))[:16], Proposal: proposal}, "accepted"
	}
	memory := b.memories[evidence]
	status, state := http.StatusOK, "stored"
	if memory.polls++; memory.polls <= b.processing {
		status, state = http.StatusAccepted, "processing"
	} else if strings.Contains(memory.Proposal.Content, BuzzFails) {
		answer(w, http.StatusConflict, object{"ok": false, "error": object{"code": "proposal_failed", "message": "the proposal failed"}})
		return
	}
	answer(w, status, object{
		"ok": true, "outcome": outcome, "state": state, "operationId": memory.OperationID, "proposalEventId": memory.Proposal.ID,
		"channelId": proposal.Tag("h"), "requesterPubkey": proposal.PublicKey,
	})
}
