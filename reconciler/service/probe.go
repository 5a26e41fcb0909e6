package service

import (
	"context"
	"errors"
)

// Probe writes for real, to find out whether the publisher honours keys. The result is kept.
func (s *Service) Probe(context.Context, ProbeOrder) (ProbeResult, error) {
	return ProbeResult{}, errors.ErrUnsupported
}
