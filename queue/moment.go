package queue

import "time"

// clockTolerance is how far the wall clock may fall behind the uptime before it counts as set back.
// Time services step it by less, and a lease's margin is there to absorb that.
const clockTolerance = 2 * time.Second

// Moment is one reading of the machine's clocks.
type Moment struct {
	Wall time.Time `json:"wall"`
	// Boot names this run of the operating system. Uptimes compare only within one.
	Boot string `json:"boot,omitempty"`
	// Uptime counts through suspend, and cannot be set.
	Uptime time.Duration `json:"uptime,omitempty"`
}

func (m Moment) sameBoot(other Moment) bool { return m.Boot != "" && m.Boot == other.Boot }

// atMostSince is the longest that may have passed by our own clocks. Leases are measured with it.
func (m Moment) atMostSince(earlier Moment) time.Duration {
	return max(m.Wall.Sub(earlier.Wall), m.atLeastSince(earlier))
}

// atLeastSince is the time that has surely passed. Waits are measured with it.
func (m Moment) atLeastSince(earlier Moment) time.Duration {
	switch {
	case m.sameBoot(earlier):
		return m.Uptime - earlier.Uptime
	case earlier.Boot == "":
		return m.Wall.Sub(earlier.Wall)
	default:
		return m.Uptime
	}
}

// Jumped reports whether the wall clock has been set, either way, since an earlier moment of this boot.
func (m Moment) Jumped(earlier Moment) bool {
	return (m.Wall.Sub(earlier.Wall) - (m.Uptime - earlier.Uptime)).Abs() > clockTolerance
}

// continues reports whether our own clocks can be trusted across the time since an earlier moment.
func (m Moment) continues(earlier Moment) bool {
	return m.sameBoot(earlier) && m.Wall.Sub(earlier.Wall) >= m.Uptime-earlier.Uptime-clockTolerance
}

// Reading is the publisher's clock, as a Date header showed it at one of our moments.
type Reading struct {
	Date time.Time
	At   Moment
	// Age is the most that Date can have been old by then: the whole exchange, with any suspend in it.
	Age time.Duration
}

// dateAt carries the reading to another moment of the same boot. It is zero where it cannot.
func (r Reading) dateAt(moment Moment) time.Time {
	if r.Date.IsZero() || !moment.sameBoot(r.At) {
		return time.Time{}
	}
	return r.Date.Add(moment.Uptime - r.At.Uptime)
}

// earliest ignores zero times.
func earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, candidate := range times {
		if !candidate.IsZero() && (first.IsZero() || candidate.Before(first)) {
			first = candidate
		}
	}
	return first
}
