package faultproxy

import (
	"bytes"
	"context"
	"net/http"

	"github.com/coder/websocket"
)

const frameMax = 4 << 20

func (p *Proxy) dialRelay(ctx context.Context) (*websocket.Conn, error) {
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{}}}
	relay, _, err := websocket.Dial(ctx, p.target.String(), options) //nolint:bodyclose // Dial owns the body.
	if err == nil {
		relay.SetReadLimit(frameMax)
	}
	return relay, err
}

// serveRelay passes frames both ways, but takes each EVENT to the relay by a connection of its own, whose answer it can lose.
func (p *Proxy) serveRelay(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	relay, err := p.dialRelay(ctx)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer func() { _ = relay.CloseNow() }()
	client, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = client.CloseNow() }()
	client.SetReadLimit(frameMax)
	toRelay, toClient := frames(ctx, cancel, client), frames(ctx, cancel, relay)
	for err == nil {
		select {
		case frame := <-toClient:
			err = client.Write(ctx, websocket.MessageText, frame)
		case frame := <-toRelay:
			err = p.passFrame(ctx, frame, client, relay)
		case <-ctx.Done():
			return
		}
	}
}

func frames(ctx context.Context, ended context.CancelFunc, socket *websocket.Conn) <-chan []byte {
	read := make(chan []byte)
	go func() {
		defer ended()
		for {
			_, frame, err := socket.Read(ctx)
			if err != nil {
				return
			}
			select {
			case read <- frame:
			case <-ctx.Done():
			}
		}
	}()
	return read
}

func (p *Proxy) passFrame(ctx context.Context, frame []byte, client, relay *websocket.Conn) error {
	event, isEvent := bytes.CutPrefix(frame, []byte(`["EVENT",`))
	if !isEvent {
		if p.countRead() != 0 {
			return http.ErrAbortHandler
		}
		return relay.Write(ctx, websocket.MessageText, frame)
	}
	var verdict []byte
	deliver := func() (err error) {
		verdict, err = p.publish(frame)
		return err
	}
	if !p.befall(ctx, Write{Method: "EVENT", Path: "/", Body: bytes.TrimSuffix(event, []byte("]"))}, deliver) {
		return http.ErrAbortHandler
	}
	return client.Write(ctx, websocket.MessageText, verdict)
}

func (p *Proxy) publish(frame []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), deliveryTimeout)
	defer cancel()
	relay, err := p.dialRelay(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = relay.CloseNow() }()
	for err = relay.Write(ctx, websocket.MessageText, frame); err == nil; {
		var answer []byte
		if _, answer, err = relay.Read(ctx); err == nil && !bytes.HasPrefix(answer, []byte(`["AUTH"`)) {
			return answer, nil
		}
	}
	return nil, err
}
