package destination

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
)

const (
	defaultTimeout     = 30 * time.Second
	defaultReplays     = 10
	defaultCheckEvery  = 2 * time.Second
	defaultCheckFor    = 10 * time.Minute
	defaultConcurrency = 16
	defaultDoubts      = 10
)

func (d *Destination) readTerms(r reader) {
	terms := &d.Terms
	terms.Owner = r.text("owner")
	terms.Timeout = r.duration("timeout", defaultTimeout, time.Millisecond)
	d.readScope(r)
	terms.AccountHeaders = queue.AccountHeadersOf(d.Headers)
	terms.Carriage = d.carriage()
	if terms.Carriage != "" {
		terms.Carriage += d.accountHeaders()
	}
	terms.ReplayAfter = r.duration("replay.after", terms.Timeout, 0)
	terms.ReplayMax = r.number("replay.max", defaultReplays, 0, 10_000)
	terms.StopOnLookAlike = r.on("replay.stop_on_look_alike")
	terms.AllowTwins = choice(r, "twins", "hold", "allow") == "allow"
	idScope := choice(r, "answer.id_scope", "destination", "path", "resource")
	terms.IDsPerPath, terms.IDsPerResource = idScope == "path", idScope == "resource"
	terms.Unattended = r.on("gateway.unattended")
	terms.Approval = r.approval()
	d.Keyless = r.on("gateway.keyless")

	d.readPromises(r)
	d.readResultTerms(r)
	if terms.Window > 0 && terms.Carriage == "" {
		r.fail("key.window", "promises that the publisher remembers a key that is never sent; set key.header, or leave the window out")
	}
	if requires := r.table.get("key.requires"); requires != nil && !requires.off() && terms.Window > 0 {
		d.Requires = &Requirement{Path: r.readPath("key.requires.path"), Condition: r.within(requires, "key.requires").condition()}
	}

	terms.CanCheck = slices.ContainsFunc(d.Routes, func(route *Route) bool { return route.Check != nil })
	if terms.CanCheck {
		terms.CheckEvery = r.duration("check.every", defaultCheckEvery, time.Millisecond)
		terms.CheckFor = r.duration("check.for", defaultCheckFor, 0)
	} else if r.has("check") && !r.table.get("check").off() {
		r.fail("check.path", `is missing; give the path to read, such as "/orders?request_id={key}", or remove [check]`)
	}

	d.Pace = Pace{
		Writes: r.rate("pace.writes"), Reads: r.rate("pace.reads"),
		Burst: r.number("pace.burst", 1, 1, 1_000_000), Concurrency: r.number("pace.concurrency", defaultConcurrency, 1, 1024),
		Doubts: r.number("pace.doubts", defaultDoubts, 0, 1_000_000),
	}
}

// carriage changes with anything that could change how the publisher recognises a repeat.
func (d *Destination) carriage() string {
	describe := func(route *Route) string {
		way := route.Key.carriage()
		if way == "" {
			return ""
		}
		for _, header := range route.Write.Headers {
			way += fmt.Sprintf(", %s: %s", header.Name, header.Value)
		}
		if route.Write.Repeat == RepeatUnsafe {
			way += ", not remembered"
		}
		return way
	}
	usual := describe(d.Default())
	var ways []string
	if usual != "" {
		ways = append(ways, usual)
	}
	for n, route := range d.Routes {
		if route.Write.Repeat == RepeatRead {
			continue // It takes no write.
		}
		way := describe(route)
		sameWay := func(later *Route) bool { return !later.variant && describe(later) == way }
		needsNoLease := route.Write.Repeat == RepeatHarmless
		if route.variant && (needsNoLease || slices.ContainsFunc(d.Routes[n+1:], sameWay)) {
			continue // So that adding one to a profile ends no lease.
		}
		if way != usual {
			scope := route.method + " " + route.when.String()
			if len(route.equals) > 0 {
				scope += fmt.Sprintf(" equals %q", route.equals)
			}
			if route.unless != nil {
				scope += " unless " + route.unless.String()
			}
			if route.pattern != nil {
				scope += " " + route.pattern.String()
			}
			ways = append(ways, strings.Join(strings.Fields(scope), " ")+": "+cmp.Or(way, "not sent"))
		}
	}
	return strings.Join(ways, "; ")
}

// describe states the guarantee of a destination whose profile's own sentence no longer fits.
func (d *Destination) describe() string {
	proves := slices.ContainsFunc(d.Routes, func(route *Route) bool {
		return route.Check != nil && (route.Check.Key != nil || route.Check.Reference != nil)
	})
	leased := slices.ContainsFunc(d.Routes, func(route *Route) bool { return route.Write.Repeat == RepeatLeased })
	replay := "A doubtful write is never repeated without a person"
	switch length := d.Terms.LeaseLength(); {
	case length > 0 && d.Terms.ReplayMax > 0 && leased && d.windowsDiffer():
		replay = "A doubtful write is replayed safely within its route's window, for " + spell(length) + " at most"
	case length > 0 && d.Terms.ReplayMax > 0 && leased:
		replay = "A doubtful write is replayed safely for " + spell(length)
	case length == 0 && d.Terms.Window > 0:
		replay += ", because the timeout uses up the whole key window"
	}
	switch {
	case proves:
		return replay + "; a check can prove it by its key."
	case d.Terms.CanCheck:
		return replay + "; a check can show a look-alike but never proof."
	}
	return replay + "; nothing can be read back."
}

// spell writes a duration without its zero parts.
func spell(duration time.Duration) string {
	if duration >= 2*day {
		return fmt.Sprintf("%dd", duration/day)
	}
	text := duration.String()
	if duration >= time.Minute && duration%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if duration >= time.Hour && duration%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
