package publisher

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// session is an ATProto login, or an OAuth2 access token. It is kept in memory only.
type session struct {
	DID     string `json:"did"`
	Access  string `json:"accessJwt"`
	Refresh string `json:"refreshJwt"`

	renewAt time.Time
	// ended is set when the server turns the access token away.
	ended atomic.Bool
}

func (s *session) over() bool {
	return s != nil && (s.ended.Load() || !s.renewAt.IsZero() && time.Now().After(s.renewAt))
}

// openSession refreshes the earlier session if it can, and otherwise logs in with the password.
func (p *Publisher) openSession(ctx context.Context, password string, earlier *credentials) (*session, error) {
	if earlier != nil && earlier.secret == password {
		renewed, err := p.askSession(ctx, "refreshSession", http.Header{"Authorization": {"Bearer " + earlier.session.Refresh}}, nil)
		if _, refused := errors.AsType[*CredentialsError](err); !refused {
			return renewed, err
		}
	}
	body, err := json.Marshal(map[string]string{"identifier": p.destination.Auth.User, "password": password})
	if err != nil {
		return nil, err
	}
	return p.askSession(ctx, "createSession", http.Header{"Content-Type": {"application/json"}}, body)
}

func (p *Publisher) askSession(ctx context.Context, method string, header http.Header, body []byte) (*session, error) {
	question := call{method: http.MethodPost, url: p.address("/xrpc/com.atproto.server." + method), header: header, body: body}
	answer, err := p.ask(ctx, nil, question)
	if err != nil {
		return nil, err
	}
	if !succeeded(answer.Status) && answer.message.IsStructured() {
		return nil, &CredentialsError{fmt.Errorf("the login gave no session (%s); check the URL, the handle and the app password", p.complaint(answer))}
	}
	opened := &session{}
	if json.Unmarshal(answer.Body, opened) != nil || opened.DID == "" || opened.Access == "" {
		return nil, p.improper(question, answer)
	}
	p.redactor.learn(opened.Access, opened.Refresh)
	if life := tokenLife(opened.Access); life > 0 {
		opened.renewAt = time.Now().Round(0).Add(life * 9 / 10)
	}
	return opened, nil
}

// tokenLife reads a JWT's life from its own two times, so that our clock need not agree with the server's.
func tokenLife(token string) time.Duration {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return 0
	}
	var claims struct {
		Issued  int64 `json:"iat"`
		Expires int64 `json:"exp"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Issued == 0 {
		return 0
	}
	return time.Duration(claims.Expires-claims.Issued) * time.Second
}
