package service

import (
	"context"
	"errors"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/publisher"
)

// Probe writes for real, to find out whether the publisher honours keys. The result is kept.
func (s *Service) Probe(ctx context.Context, order ProbeOrder) (ProbeResult, error) {
	found, err := s.usable(order.Destination)
	switch {
	case err != nil:
		return ProbeResult{}, err
	case found.state.Paused:
		return ProbeResult{}, queue.Refuse(queue.Blocked, "destination %s is paused; resume it before a probe", found.name)
	case max(len(order.Body), len(order.OtherBody)) > BodyBytesMax:
		return ProbeResult{}, queue.Refuse(queue.Invalid, "a probe's body is over %d MiB; give a small test write", BodyBytesMax>>20)
	}
	seen, err := found.publisher.Probe(ctx, publisher.ProbeOrder{Path: order.Path, Body: order.Body, OtherBody: order.OtherBody, MeasureUpTo: order.MeasureUpTo})
	if _, refused := errors.AsType[*queue.Refusal](err); refused {
		return ProbeResult{}, err
	} else if err != nil {
		return ProbeResult{}, queue.Refuse(queue.Blocked, "the probe wrote nothing: %v", err)
	}
	result := ProbeResult{
		At: Time{seen.At}, Verdict: ProbeVerdict(seen.Verdict), Findings: seen.Findings, Records: append([]string{}, seen.Records...),
		RememberedFor: seen.RememberedFor, ForgottenAfter: seen.ForgottenAfter,
	}
	_, err = s.changeState(found.name, func(state *destinationState) {
		earlier := state.Probe
		if state.Probed != found.route() {
			earlier = nil
		}
		state.Probe, state.Probed = result.keptAfter(earlier), found.route()
	})
	return result, err
}

// keptAfter lets a probe replace only what it has found out anew: an earlier verdict or window stands until then.
func (r ProbeResult) keptAfter(earlier *ProbeResult) *ProbeResult {
	switch {
	case earlier == nil || earlier.Verdict == Undecided:
	case r.Verdict == Undecided:
		return earlier
	case r.Verdict == Honoured && r.ForgottenAfter == 0 && r.RememberedFor < earlier.ForgottenAfter:
		r.RememberedFor, r.ForgottenAfter = max(r.RememberedFor, earlier.RememberedFor), earlier.ForgottenAfter
	}
	return &r
}
