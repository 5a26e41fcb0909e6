package reconciler

import (
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/publisher"
)

const (
	forever = time.Duration(math.MaxInt64)
	// credentialsGap is how often a missing or refused secret is read again. No request is made for it.
	credentialsGap = 2 * time.Second
	// orderGap is how often an ordered retry tests a destination that is down.
	orderGap = 3 * time.Second
	// retryAfterMax keeps a publisher's slip from stopping a destination for good.
	retryAfterMax = 24 * time.Hour
	failingGapMax = testGapMax
	// failingAfter is how many attempts in a row must go unanswered before it looks like an outage.
	failingAfter = 3
)

// Condition is how a destination is doing.
type Condition string

// The conditions, from the one that outranks the others.
const (
	Paused           Condition = "paused"
	NeedsCredentials Condition = "credentials"
	Throttled        Condition = "throttled"
	Down             Condition = "down"
	Failing          Condition = "failing"
	Healthy          Condition = "ok"
)

// Health is a condition with its cause.
type Health struct {
	Condition Condition
	Cause     string
	// Refused means that the publisher turned the credentials down, and not that they could not be read.
	Refused bool
	// Wait is how long it stays throttled.
	Wait time.Duration
	// Stopped means that too many first attempts in a row ended in doubt, so that new writes wait. Any condition but ok can have it.
	Stopped bool
	// NextTest is the wait until a new write may test a destination that is Stopped or Refused.
	NextTest time.Duration
}

// lane is one destination's work and what holds it back. Its times are uptimes, which cannot jump.
type lane struct {
	name        string
	destination Destination
	generation  int
	// plannedFor is the latest generation for which all the lane's intents were planned.
	plannedFor int
	limiter    *rate.Limiter
	agenda     agenda
	running    [taskKinds]int

	clock queue.Reading
	// heardAt is when the publisher's clock was last asked for, or came by itself.
	heardAt queue.Moment

	// unreachable is why the last connection failed, until one succeeds.
	unreachable        string
	outages            int
	failedAt, retestAt time.Duration
	// missedAt is when the last connection failed, whether or not that counted as a new failure.
	missedAt time.Duration

	unanswered, failedRepeats int
	repeatAt                  time.Duration

	throttles      int
	throttledUntil time.Duration
	// slowed means that no write has got through since the publisher asked for a pause.
	slowed bool

	breaker breaker
	// turn is the place in attemptKinds of the line that goes first while the lane takes turns.
	turn int

	// noCredentials is why the lane is paused, and refusedAccount the secret that is not tried again before refusedUntil.
	noCredentials, refusedAccount string
	rereadAt                      time.Duration
	rereading                     bool
	// rereadWanted stands for a caller who was turned away for want of credentials, and so left nothing due.
	rereadWanted bool
	refusals     int
	refusedUntil time.Duration
}

func newLane(name string) *lane {
	empty := agenda{entries: map[queue.ID]*entry{}, inHand: map[queue.ID]*entry{}}
	return &lane{name: name, limiter: rate.NewLimiter(rate.Inf, 1), agenda: empty}
}

func (l *lane) configure(destination Destination) {
	if destination.Terms.URL != l.destination.Terms.URL {
		l.clock, l.heardAt = queue.Reading{}, queue.Moment{}
	}
	if destination.Rate <= 0 {
		destination.Rate = rate.Inf
	}
	if destination.Rate != l.destination.Rate || destination.Burst != l.destination.Burst {
		l.limiter = rate.NewLimiter(destination.Rate, max(1, destination.Burst))
	}
	destination.Concurrency = max(1, destination.Concurrency)
	l.destination = destination
	l.breaker = breaker{limit: destination.Doubts}
	l.generation++
	l.resume()
}

func (l *lane) resume() {
	l.noCredentials, l.refusedAccount = "", ""
	l.refusals, l.refusedUntil = 0, 0
	l.breaker.reset()
	l.reached()
	l.answered()
}

func (l *lane) reached() { l.unreachable, l.outages = "", 0 }

func (l *lane) answered() { l.unanswered, l.failedRepeats, l.repeatAt = 0, 0, 0 }

func (l *lane) health(now queue.Moment) Health {
	health := l.condition(now)
	health.Stopped, health.NextTest = l.breaker.stopped(), l.nextTest(now)
	return health
}

func (l *lane) condition(now queue.Moment) Health {
	switch {
	case l.destination.Paused:
		return Health{Condition: Paused}
	case l.noCredentials != "":
		return Health{Condition: NeedsCredentials, Cause: l.noCredentials, Refused: l.refused()}
	case now.Uptime < l.throttledUntil:
		return Health{Condition: Throttled, Wait: l.throttledUntil - now.Uptime}
	case l.unreachable != "":
		return Health{Condition: Down, Cause: l.unreachable}
	case l.failedRepeats >= failingAfter || l.breaker.stopped():
		return Health{Condition: Failing}
	}
	return Health{Condition: Healthy}
}

// observe takes in what any exchange showed.
func (l *lane) observe(signal publisher.Signal, askedAt time.Duration, now queue.Moment) {
	if signal.Answered {
		l.reached()
		l.heardAt = now
	}
	if !signal.Date.IsZero() {
		l.clock = queue.Reading{Date: signal.Date, At: now, Age: now.Uptime - askedAt}
	}
	if signal.RetryAfter > 0 {
		l.throttle(signal.RetryAfter, now)
	}
	if signal.Unreachable != "" {
		l.missedAt = now.Uptime
	}
	// Requests that were under way together count as one failure.
	if signal.Unreachable != "" && (l.unreachable == "" || now.Uptime >= l.retestAt) {
		l.unreachable, l.failedAt = signal.Unreachable, now.Uptime
		l.retestAt = now.Uptime + queue.ResendGap(l.outages, uint64(l.generation))
		l.outages++
	}
}

func (l *lane) throttle(wait time.Duration, now queue.Moment) {
	l.throttledUntil = max(l.throttledUntil, now.Uptime+min(wait, retryAfterMax))
	l.slowed = true
}

// observeAttempt takes in what only a write can show. A check's refusal may merely lack a scope for reading.
func (l *lane) observeAttempt(reply publisher.Reply, repeat bool, account string, askedAt time.Duration, now queue.Moment) {
	l.reached()
	l.observe(reply.Signal, askedAt, now)
	l.observeCredentials(reply, account, askedAt, now)
	l.breaker.observe(reply.Outcome.Meaning, repeat, askedAt, now.Uptime)
	if askedAt >= l.throttledUntil {
		l.slowed = false
	}
	if !reply.Signal.Throttled {
		l.throttles = 0
	} else if now.Uptime >= l.throttledUntil {
		l.throttle(queue.ResendGap(l.throttles, 0), now)
		l.throttles++
	}
	if isClear(reply.Outcome.Meaning) {
		l.answered()
		return
	}
	l.unanswered++
	if repeat {
		l.failedRepeats++
		after := l.destination.Terms.ReplayAfter
		l.repeatAt = now.Uptime + min(after*time.Duration(l.failedRepeats)/2, failingGapMax)
	}
}

func (l *lane) pauseForCredentials(cause, refusedAccount string, now queue.Moment) {
	l.noCredentials, l.refusedAccount, l.rereadAt = cause, refusedAccount, now.Uptime+credentialsGap
}

// hasPlans reports whether the loop has anything to start or to wait for, beside the jobs that are under way.
func (l *lane) hasPlans() bool {
	agenda := &l.agenda
	return len(agenda.entries) > len(agenda.inHand) || !soonest(agenda.parked.due[:]...).IsZero() || l.noCredentials != ""
}

func (l *lane) suspect() bool { return l.failedRepeats > 0 || l.unanswered >= failingAfter }

// takesTurns reports whether attempts go one at a time, until one shows that the trouble is over.
func (l *lane) takesTurns() bool { return l.slowed || l.refused() || l.breaker.stopped() }

// hindrance is how long a due task must wait: zero for not at all, forever for until something else changes.
func (l *lane) hindrance(kind taskKind, now queue.Moment) time.Duration {
	switch {
	case kind == advanceTask && l.running[advanceTask] < advancesMax:
		return 0
	case kind == advanceTask, !l.destination.Terms.Usable(), !l.hasPlace(kind):
		return forever
	}
	until := l.throttledUntil
	if l.unreachable != "" && !kind.awaited() {
		until = max(until, l.retestAt)
	}
	if l.unreachable != "" && kind == orderedTask {
		// An order outlasts a failed connection, and would else be tried without a pause.
		until = max(until, min(l.retestAt, l.missedAt+orderGap))
	}
	if kind == repeatTask {
		until = max(until, l.repeatAt)
	}
	if !kind.awaited() && kind != checkTask && l.yieldsToChecks() {
		until = max(until, l.throttledUntil+checksHeadStart)
	}
	if kind.first() && l.breaker.stopped() {
		until = max(until, l.breaker.testAt)
	}
	if kind != checkTask && l.refused() {
		until = max(until, l.refusedUntil)
	}
	if until > now.Uptime || kind == checkTask {
		return max(0, until-now.Uptime)
	}
	return l.takeTurn(now)
}

// hasPlace reports whether a request may join those that are under way.
func (l *lane) hasPlace(kind taskKind) bool {
	firsts := l.running[urgentTask] + l.running[sendTask]
	attempts := firsts + l.running[orderedTask] + l.running[repeatTask]
	switch {
	case l.unreachable != "" && !kind.awaited() && attempts+l.running[checkTask] > 0:
		return false
	case kind == checkTask:
		return l.running[checkTask] < l.destination.Concurrency
	case attempts >= l.destination.Concurrency, l.destination.Paused, l.noCredentials != "" && !l.refused():
		return false
	case l.takesTurns():
		return attempts == 0
	case kind == repeatTask && l.suspect():
		return l.running[repeatTask] == 0
	case kind.first():
		return l.breaker.hasRoom(firsts)
	}
	return true
}

// checksHeadStart is how long the checks that are due may go first when a wait ends.
const checksHeadStart = 10 * time.Second

// yieldsToChecks keeps a write that is always throttled from starting the next wait before the checks have had their turn.
func (l *lane) yieldsToChecks() bool {
	return l.slowed && l.unanswered >= failingAfter && l.agenda.due[checkTask].Len() > 0
}

// takeTurn uses up one place in the destination's pace, or says how long until there is one.
func (l *lane) takeTurn(now queue.Moment) time.Duration {
	at := time.Unix(0, 0).Add(now.Uptime)
	if l.limiter.AllowN(at, 1) {
		return 0
	}
	lacking := 1 - l.limiter.TokensAt(at)
	return time.Duration(lacking/float64(l.limiter.Limit())*float64(time.Second)) + time.Microsecond
}
