package mimic

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

// Proposal is the record of one channel and evidence set.
type Proposal struct {
	ID      string   `json:"id"`
	Channel string   `json:"channel"`
	Sources []string `json:"sources"`
	Summary string   `json:"summary"`
}

// EvidenceRelay keeps one record for each channel and set of sources, at POST /proposals.
// The test and the insert are one step, and a record is on disk before it is answered.
type EvidenceRelay struct {
	base
	file      string
	conflicts bool
	proposals []Proposal
}

// NewEvidenceRelay keeps its records in a file, so that another can take its place.
// With conflicts a repeat is a 409 that holds the original, and without it a 200 marked as a replay.
func NewEvidenceRelay(file string, conflicts bool) (*EvidenceRelay, error) {
	e := &EvidenceRelay{file: file, conflicts: conflicts}
	e.mux.HandleFunc("POST /proposals", e.propose)
	stored, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return e, nil
	}
	for line := range strings.Lines(string(stored)) {
		var proposal Proposal
		err = errors.Join(err, json.Unmarshal([]byte(line), &proposal))
		e.proposals = append(e.proposals, proposal)
	}
	return e, err
}

// Proposals lists the records, oldest first.
func (e *EvidenceRelay) Proposals() []Proposal {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.Clone(e.proposals)
}

func (e *EvidenceRelay) propose(w http.ResponseWriter, r *http.Request) {
	given := parameters(r)
	proposal := Proposal{ID: fmt.Sprintf("p%d", len(e.proposals)+1), Channel: selector.Scalar(given["channel"]), Summary: selector.Scalar(given["summary"])}
	for _, source := range texts(given["sources"]) {
		proposal.Sources = append(proposal.Sources, strings.ToLower(source))
	}
	slices.Sort(proposal.Sources)
	proposal.Sources = slices.Compact(proposal.Sources)
	n := slices.IndexFunc(e.proposals, func(old Proposal) bool {
		return old.Channel == proposal.Channel && slices.Equal(old.Sources, proposal.Sources)
	})
	switch {
	case proposal.Channel == "" || len(proposal.Sources) == 0:
		answer(w, http.StatusBadRequest, object{"error": "a proposal needs a channel and sources"})
	case n >= 0 && e.conflicts:
		answer(w, http.StatusConflict, object{"error": "already proposed", "original": e.proposals[n]})
	case n >= 0:
		answer(w, http.StatusOK, object{"id": e.proposals[n].ID, "summary": e.proposals[n].Summary, "replay": true})
	case e.store(proposal) != nil:
		answer(w, http.StatusInternalServerError, object{"error": "the record could not be stored"})
	default:
		e.proposals = append(e.proposals, proposal)
		answer(w, http.StatusCreated, object{"id": proposal.ID, "summary": proposal.Summary, "replay": false})
	}
}

func (e *EvidenceRelay) store(proposal Proposal) error {
	file, err := os.OpenFile(e.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(proposal), file.Sync(), file.Close())
}
