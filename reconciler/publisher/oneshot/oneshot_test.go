package oneshot

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"
)

func TestAConnectionIsReusedOnlyWhileTheServerIsSeenToKeepThemOpen(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	origin, _ := url.Parse(server.URL)
	pool := NewPool(Options{Origin: origin, Direct: true})
	defer pool.Close()
	// A time ahead stays young however slow the machine is.
	young, settled := time.Now().Add(time.Hour), time.Now().Add(-hangUpTime)
	for _, step := range []struct {
		name          string
		since         time.Time
		hungUp, taken bool
	}{
		{"the server may yet hang up", young, false, false},
		{"it has not", settled, false, true},
		{"so the next need not wait", young, false, true},
		{"now it has", settled, true, true},
		{"so the next waits again", young, false, false},
	} {
		conn, err := pool.Dial(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if step.hungUp {
			conn.Release(false)
		}
		pool.idle = []*idleConn{{conn: conn.conn, since: step.since, timer: time.NewTimer(time.Hour)}}
		if taken := pool.takeIdle() != nil; taken != step.taken {
			t.Errorf("%s: taken is %v", step.name, taken)
		}
		conn.Release(false)
	}

	stale, err := pool.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	pool.idle = []*idleConn{{conn: stale.conn, since: time.Now().Add(-idleLife), timer: time.NewTimer(time.Hour)}}
	conn, err := pool.Get(t.Context())
	if err != nil || conn.Reused {
		t.Fatalf("after its idle life: %+v, %v", conn, err)
	}
	conn.Release(false)
}
