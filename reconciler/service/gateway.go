package service

import (
	"context"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/internal/disk"
	"github.com/indoubt/indoubt/reconciler/internal/identity"
	"github.com/indoubt/indoubt/reconciler/internal/tokens"
	"github.com/indoubt/indoubt/reconciler/internal/upkeep"
)

// Gateway hands out the tokens that the gateway admits.
type Gateway interface {
	// GatewayToken makes the token on first use.
	GatewayToken(ctx context.Context, order TokenOrder) (Token, error)
}

// Proxy is all that the gateway can ask: to submit and to read, never to decide. It runs in the service's own process.
type Proxy interface {
	// Admit reports what a token is for, if anything.
	Admit(token string) (Grant, bool)
	// Forward records a write and has it sent, if that is safe, while ctx lasts. The key is among the write's headers,
	// or is derived. Once it has returned, nothing is sent on this caller's behalf.
	Forward(ctx context.Context, write Write) (Forwarded, error)
	// Fetch passes a read on to the publisher, and records nothing.
	Fetch(ctx context.Context, destination string, read queue.Request) (queue.Answer, error)
	Show(ctx context.Context, id queue.ID) (Detail, error)
	Status(ctx context.Context) (Status, error)
	// Stopping is closed when the service is asked to stop, and Stopped once every write under way has its result.
	Stopping() <-chan struct{}
	Stopped() <-chan struct{}
}

// TokenChecker is a Proxy that can tell a wrong token from one that it could not test.
type TokenChecker interface {
	// CheckToken is Admit with an error for a fault of the service's own. The error may be shown to anyone.
	CheckToken(token string) (Grant, bool, error)
}

// Courier is a Proxy that wants to know whether a result has reached its caller, as a keyless write needs.
type Courier interface {
	// Deliver is Forward with a function that passes the result on, and reports whether all of it has arrived.
	// Unless Deliver fails, it calls hand once.
	Deliver(ctx context.Context, write Write, hand func(Forwarded) bool) error
}

var (
	_ Courier      = (*Service)(nil)
	_ Proxy        = (*Service)(nil)
	_ TokenChecker = (*Service)(nil)
)

// Forward records a write and has it sent, if that is safe, while ctx lasts.
func (s *Service) Forward(ctx context.Context, write Write) (Forwarded, error) {
	var result Forwarded
	err := s.Deliver(ctx, write, func(handed Forwarded) bool {
		result = handed
		return ctx.Err() == nil
	})
	return result, err
}

// Deliver is Forward for a caller that the result has still to reach.
func (s *Service) Deliver(ctx context.Context, write Write, hand func(Forwarded) bool) error {
	return s.gateway.Forward(ctx, write, hand)
}

// Fetch passes a read on to the publisher, and records nothing.
func (s *Service) Fetch(ctx context.Context, name string, read queue.Request) (queue.Answer, error) {
	return s.gateway.Fetch(ctx, name, read)
}

// GatewayToken makes the token on first use.
func (s *Service) GatewayToken(ctx context.Context, order TokenOrder) (Token, error) {
	s.audit(ctx, "gateway token", order.Destination)
	if _, isUser := identity.From(ctx); isUser && !order.Rotate && tokens.Exists(s.folder, order) {
		return Token{}, queue.Refuse(queue.Forbidden, "this token has been made already, and a server shows one only once; "+
			"--rotate makes a new one, and ends the old")
	}
	issued, err := tokens.Issue(s.files, s.folder, order)
	issued.URL = GatewayURL(Text(s.options.Gateway))
	if issued.URL == "" && s.options.Listen != "" {
		issued.URL = Text(s.options.Listen + GatewayPath)
	}
	return issued, err
}

// IssueToken is GatewayToken without a service, so that asking for a token starts none in the way of the gateway's.
func IssueToken(home string, order TokenOrder) (Token, error) {
	if err := (upkeep.ClosedHome{Home: home}).RequireFile(); err != nil {
		return Token{}, err
	}
	return tokens.Issue(disk.Plain{}, home, order)
}

// Admit reports what a token is for, if anything.
func (s *Service) Admit(offered string) (Grant, bool) {
	grant, admitted, _ := s.CheckToken(offered)
	return grant, admitted
}

// CheckToken looks at the token's file each time, so that a rotation holds at once.
func (s *Service) CheckToken(offered string) (Grant, bool, error) {
	return s.tokens.Check(offered)
}
