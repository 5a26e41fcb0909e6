package publisher

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

// listLife is how long a scan is kept after its last use, and the oldest that one may be when it is used.
const listLife = time.Minute

// windowStep is what the ends of a scan around an intent's attempts are rounded to.
const windowStep = 5 * time.Minute

// listName is equal for the scans that may stand for one another.
type listName struct {
	check                        *destination.Check
	account, path, body, headers string
}

func (o scanOrder) listName() listName {
	path, body, _ := o.request(time.Time{})
	var headers strings.Builder
	_ = o.header.Write(&headers) // A builder takes everything.
	return listName{check: o.check, account: o.account, path: path, body: body, headers: headers.String()}
}

// lists holds the latest scan of each list that intents share.
type lists struct {
	mutex  sync.Mutex
	byName map[listName]*list
}

type list struct {
	users  int
	expiry *time.Timer

	// turn guards the rest, and lets one scan run at a time.
	turn   turn
	latest *scan
}

func (l *lists) open(name listName) *list {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.byName == nil {
		l.byName = map[listName]*list{}
	}
	if l.byName[name] == nil {
		l.byName[name] = &list{turn: newTurn(), expiry: time.AfterFunc(listLife, func() { l.expire(name) })}
	}
	l.byName[name].users++
	return l.byName[name]
}

func (l *lists) close(used *list) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	used.users--
	used.expiry.Reset(listLife)
}

func (l *lists) expire(name listName) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if unused := l.byName[name]; unused != nil && unused.users == 0 {
		delete(l.byName, name)
		keptRecords.replace(unused.latest, nil)
	}
}

// sharedScan answers from a scan that began after notBefore and reaches far enough back, or else makes one.
// The caller must leave it in keptRecords.
func (p *Publisher) sharedScan(ctx context.Context, order scanOrder, notBefore time.Time, turn *longTurn) (*scan, Signal) {
	if order.uses("key", "reference") {
		return p.scan(ctx, order, nil, turn)
	}
	shared := p.lists.open(order.listName())
	defer p.lists.close(shared)
	if err := shared.turn.take(ctx); err != nil {
		return failedScan("stopped while another check read the list"), Signal{}
	}
	defer shared.turn.give()
	var details map[string][]byte
	if latest := shared.latest; keptRecords.use(latest) {
		if latest.began.After(notBefore) && time.Since(latest.ended) < listLife && (!order.bounded() || !latest.since.After(order.since)) {
			return latest, Signal{}
		}
		details = latest.details
		// Its memory is needed for the scan that replaces it.
		keptRecords.replace(latest, nil)
		keptRecords.leave(latest)
	}
	if order.until.IsZero() {
		order.since = widen(order.since)
	} else {
		order.since = order.since.Truncate(windowStep)
	}
	scanned, signal := p.scan(ctx, order, details, turn)
	if ctx.Err() == nil {
		shared.latest = scanned
		keptRecords.replace(nil, scanned)
	}
	return scanned, signal
}

// widen rounds the reach of a scan up to a power of two, so that intents of many ages need few scans.
func widen(since time.Time) time.Time {
	const reachMax = 1 << 62
	reach := time.Minute
	for reach < time.Since(since) && reach < reachMax {
		reach *= 2
	}
	return time.Now().Add(-reach)
}

// listed is one record of a scan.
type listed struct {
	message *selector.Message
	// time is zero where the profile does not name it, or the record lacks it.
	time time.Time
}
