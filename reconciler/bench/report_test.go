package main

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestARowEndsInItsVerdict(t *testing.T) {
	for _, each := range []struct {
		target       target
		ours, theirs float64
		verdict      string
	}{
		{atLeast(10), 1000, 100, " met"}, {atLeast(10), 999, 100, " missed"},
		{atMost(2), 200, 100, " met"}, {atMost(2), 201, 100, " missed"}, {atMost(2), 0, 0, " missed"},
	} {
		if line := each.target.line("work", "reference", perSecond, each.ours, each.theirs); !strings.HasSuffix(line, each.verdict) {
			t.Errorf("%q does not end in%s", line, each.verdict)
		}
	}
}

func TestAnOrderIsOneKibibyteOfJSON(t *testing.T) {
	for _, n := range []int{0, 7, 1_009_999} {
		if body := orderBody(n); len(body) != 1024 || !json.Valid(body) {
			t.Errorf("%d bytes: %s", len(body), body)
		}
	}
}
