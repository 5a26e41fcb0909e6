package guards

// never makes a condition false, and always makes it true.
func never(file, condition string) edit { return edit{file, condition, "(!BROKEN && ($0))"} }

func always(file, condition string) edit { return edit{file, condition, "(BROKEN || ($0))"} }

// skip leaves a statement out.
func skip(file, statement string) edit { return edit{file, statement, "if !BROKEN { $0 }"} }

// then adds a statement after one.
func then(file, statement, other string) edit {
	return edit{file, statement, "$0\nif BROKEN { " + other + " }\n"}
}

func rule(name string, edits ...edit) guard { return guard{name: name, edits: edits} }

// heldBy is for a guard whose loss the simulation notices too rarely, or only as a delay.
func (g guard) heldBy(folder, test string) guard {
	g.folder, g.test = folder, test
	return g
}

const (
	attempt    = "queue/attempt.go"
	caller     = "queue/caller.go"
	decision   = "queue/decision.go"
	evidence   = "queue/evidence.go"
	flags      = "queue/flag.go"
	lease      = "queue/lease.go"
	ledger     = "queue/ledger.go"
	plan       = "queue/plan.go"
	register   = "queue/register.go"
	twin       = "queue/twin.go"
	sameness   = "queue/sameness.go"
	sequence   = "queue/sequence.go"
	correction = "queue/correction.go"
	reissue    = "queue/reissue.go"
	trouble    = "reconciler/trouble.go"
	loop       = "reconciler/loop.go"
	sweep      = "reconciler/sweep.go"
	sending    = "reconciler/attempt.go"
)

var guards = []guard{
	rule("a failed commit sends nothing",
		edit{sending, "return started && err == nil, err", "if BROKEN && started && err != nil { w.latest = uncommitted; return true, nil }\n$0"},
		edit{sending, "started = startIfDue(intent, terms, account, now)", "$0; uncommitted = intent.Clone()"},
		edit{sending, "(started bool, err error) {", "$0\nvar uncommitted *queue.Intent"},
		then(sending, "w.unrecorded = &delivery{attempt: sending.Attempts(), reply: reply}", "if ctx.Err() != nil { return nil }")),
	rule("the stored bytes are sent", edit{sending, "sending, account := w.latest, connection.Account()", "$0\nif BROKEN && sending.Doubted { request.Body = append(request.Body, ' ') }"}),
	rule("a known key gives its intent",
		edit{register, "case known.FreesKey() &&", "case BROKEN && known.State == Confirmed, known.FreesKey() &&"}),
	rule("another body is a conflict", always(register, "known.exactFingerprint() == given.exactFingerprint()")),
	rule("leave is for the same bytes", never(caller, "bodySHA256 != i.GivenSHA256")),
	rule("an attempt is sent once", then(sending, "reply = connection.Send(w.fenced(context.WithoutCancel(ctx), sending), sending, request)",
		"if reply.Outcome.Meaning == queue.Unclear { reply = connection.Send(ctx, sending, request) }")),
	rule("an intent has one job at a time", skip(loop, "claimed.busy = true")),
	rule("a restart gives unknown", edit{attempt, "if i.State == Sending && i.Origin != Begun && i.EarlierTermWait(now) == 0 {",
		"$0\nif BROKEN { i.State = Queued; i.recordTurn(Event{}); return }"}),

	rule("no window gives no lease", edit{lease, "case i.Harmless:", "case i.Harmless, BROKEN && lease == nil:"},
		edit{lease, "!i.Harmless && !i.Lease.vouched", "!(BROKEN && i.Lease == nil) && $0"}),
	rule("a write outside the window's cover has no lease", never(lease, "i.Unleased")),
	rule("the lease ends", never(lease, "lease.elapsed(terms.Clock, now) >= length")),
	rule("the margin is kept", edit{"queue/terms.go", "return max(0, t.Window-max(t.Margin, t.Timeout))", "if BROKEN { return t.Window }\n$0"}),
	rule("the lease is never renewed", edit{attempt, "i.bindLease(terms, now)", "$0\nif BROKEN && i.Lease != nil { i.Lease.Start, i.Lease.PublisherStart = now, terms.Clock.dateAt(now) }"}),
	rule("the lease is tested just before the send", always(attempt, "i.LastAttempt.AtRisk")),
	rule("the uptime counts", edit{lease, "elapsed := max(now.atMostSince(l.Start), now.Wall.Sub(l.Start.Wall)+l.Lead)",
		"$0\nif BROKEN { return now.Wall.Sub(l.Start.Wall) }"}),
	rule("the publisher's clock counts", skip(lease, "elapsed = max(elapsed, advance)")),
	rule("a reading of that clock may be as old as its request", skip(lease, "advance += max(0, clock.Age-clockTolerance)")).
		heldBy("queue", "TestTranscripts/a-slow-reading-of-the-clock"),
	rule("the publisher's clock is read before a repeat", never(sending, "signal.Date.IsZero()")),
	rule("after a reboot the publisher must vouch", edit{"queue/moment.go", "return m.sameBoot(earlier) && m.Wall", "return BROKEN && !m.sameBoot(earlier) || m.sameBoot(earlier) && m.Wall"}),
	rule("after a clock set back the publisher must vouch", always("queue/moment.go", "m.Wall.Sub(earlier.Wall) >= m.Uptime-earlier.Uptime-clockTolerance")),
	rule("a new URL ends the lease and gets no doubtful write",
		never(lease, "terms.URL != i.SentTo"), never(plan, "terms.Usable() && i.SentTo != terms.URL")),
	rule("a new carriage ends the lease", never(lease, "terms.Carriage != lease.Carriage")),
	rule("a new account ends the lease", never(lease, "terms.Account != lease.Account")),
	rule("an ignored key gives no lease", edit{lease, "case terms.KeyIgnored:", "case terms.KeyIgnored && !BROKEN:"}, never("queue/terms.go", "t.KeyIgnored")),
	rule("a shortened lease stays short", skip(lease, "i.shortenLease(i.ownTerms(terms), now)")).
		heldBy("queue", "TestTranscripts/an-edited-window"),
	rule("a lost lease stays lost", never(lease, `lease.Ended != ""`)),
	rule("an import has no lease unless vouched for", never("queue/second_import.go", "!row.FirstTry")),
	rule("a risky retry needs acceptance", then(decision, "risk := i.RetryRisk(terms, now)", "decision.AcceptDuplicateRisk = true")),
	rule("one acceptance buys one attempt",
		edit{attempt, `i.Order, i.AskedUntil, i.Obstacle, i.MeantFor = nil, time.Time{}, "", ""`,
			"order := i.Order\n$0\nif BROKEN { i.Order = order }"}),
	rule("an order lasts ten minutes", never(decision, "now.atMostSince(i.Order.At) >= orderLife")),
	rule("new evidence voids an order", skip(evidence, `i.VoidOrder("a check found something new", now)`)),
	rule("a caller repeats only inside the lease", edit{caller, "case i.State == Queued:", "case i.State == Queued, BROKEN:"}),
	rule("a restore ends leases", edit{ledger, "i.endLease(Restored, now)\n\ti.Doubted", "if !BROKEN { i.endLease(Restored, now) }\n\ti.Doubted"}),
	rule("a restore doubts what was queued", edit{ledger, "if i.State.Settled() {", "if BROKEN && i.State == Queued { return false }\n$0"}),
	rule("a restored cancellation reopens into review", edit{decision, "case i.ReplaysEnded == Restored:", "case i.ReplaysEnded == Restored && !BROKEN:"}),

	rule("a rejected repeat is no verdict", edit{attempt, "case !i.Doubted && outcome.Meaning == Refused:", "case (BROKEN || !i.Doubted) && outcome.Meaning == Refused:"}),
	rule("a repeat that is turned away leaves the doubt", edit{attempt, "case !i.Doubted && outcome.Meaning == NotExecuted:", "case (BROKEN || !i.Doubted) && outcome.Meaning == NotExecuted:"}),
	rule("only a queued intent is cancelled",
		edit{decision, "i.State != Queued && !supersededUnsent", "$0 && !(BROKEN && i.State == Sending)"}),
	rule("a look-alike is no proof", edit{evidence, "case r.HasKey && (r.ours() || evidenceSet):", "case r.HasKey && (r.ours() || evidenceSet), BROKEN && !r.HasKey:"}),
	rule("other content is no proof", edit{evidence, "return r.SameContent &&", "return (BROKEN || r.SameContent) &&"}),
	rule("another author is no proof", always(evidence, "!r.OtherAuthor")),
	rule("not found is no verdict", edit{evidence, "if check.Grade == Conflict {", "if BROKEN && check.Grade == NotFound && i.State == Unknown { i.State = Queued }\n$0"}),
	rule("a late answer counts", edit{attempt, "if outcome.Meaning == Accepted {", "if outcome.Meaning == Accepted && (inFlight || !BROKEN) {"}),
	rule("an outcome waits for the store", edit{loop, "claimed.busy, claimed.unrecorded = false, work.unrecorded", "$0\nif BROKEN { claimed.unrecorded = nil }"}),
	rule("abandoned intents are still checked", never(plan, "i.State == Abandoned")),

	rule("a repeat waits", edit{plan, "return terms.ReplayAfter - now.atLeastSince(i.LastEnded)", "if BROKEN { return 0 }\n$0"}),
	rule("a check comes before a repeat", never(sending, "w.latest.State != queue.Confirmed")),
	rule("a check comes before review", edit{plan, "if i.Checks > 0 && (", "if (BROKEN || i.Checks > 0) && ("}),
	rule("replays are limited", never(plan, "i.Replays >= terms.ReplayMax")),
	rule("a conflict ends replays", skip(evidence, "i.endReplays(KeyConflict)")),
	rule("a rejected repeat ends replays", skip(attempt, "i.endReplays(RepeatRejected)")),
	rule("a hold stops sending", never(plan, "i.Held")),
	rule("not_after stops a replay", edit{plan, "case i.pastNotAfter(now):", "case i.pastNotAfter(now) && !BROKEN:"}),
	rule("an import is not replayed", edit{plan, "case i.Origin == Imported:", "case i.Origin == Imported && !BROKEN:"}),
	rule("a gateway write needs its caller", always(plan, "i.Origin != Proxied")),
	rule("a connection is dropped when its file changes", edit{sending, "return lane.generation == current.generation &&", "return (BROKEN || lane.generation == current.generation) &&"}),

	rule("a gateway write's first commit tests the connection", always(sending, "w.mayUse(current)")).
		heldBy("reconciler", "TestDispatchDropsAConnectionToAURLThatWasJustEdited"),

	rule("one key at two accounts is two writes", edit{sameness, "if match != sameAccount {", "if match != sameAccount && !BROKEN {"}),
	rule("a key is found across an edit of scoped_by", never(sameness, "storedScope == scope")),
	rule("an unlisted account header is a conflict", always(sameness, `header == ""`)),
	rule("twins are known by meaning", then(sameness, "i.TwinHash = identity.TwinHash", `i.TwinHash = ""`)),
	rule("a caller that left makes twins", never(twin, "i.CallerLeft && i.State == Confirmed")),

	rule("only a marked refusal settles a doubt", never(correction, "!outcome.Recalled")),
	rule("a refusal of the moment settles nothing", never(correction, "slices.Contains(transientStatuses, outcome.Status)")),
	rule("a conflicting record confirms nothing", never(correction, "i.Evidence == Conflict")).
		heldBy("queue", "TestTranscripts/a-repeat-over-evidence"),
	rule("a repeat beside a look-alike is flagged", never(correction, "!isLookAlike")),
	rule("a look-alike after a 5xx ends replays", never(lease, "terms.StopOnLookAlike")),
	rule("a write that may still run is not replayed", never(attempt, "outcome.Final")),

	rule("a later write waits its turn", never(plan, "i.WaitsFor != 0")),
	rule("a strict write waits for a doubt", always(sequence, "i.Ordering != Strict")),
	rule("an older write is superseded", skip(sequence, "intent.supersede(run, now)")),
	rule("a superseded write gets no repeat", never(lease, "i.SupersededBy != 0")),
	rule("a newer write voids an order", skip(sequence, "i.VoidOrder(Superseded.Explain(), now)")),
	rule("a write that has waited is woken", always(sequence, "!before.Blocks")),

	rule("doubts in a row stop new writes", skip(trouble, "b.doubts++")),
	rule("the write that has failed least goes first",
		edit{"reconciler/agenda.go", "return int64(intent.Attempts())", "if BROKEN { return 0 }\n$0"}),

	rule("a verdict can be checked", edit{plan, "case !i.WasOnWire():", "case !i.WasOnWire(), BROKEN && !i.Doubted:"}),
	rule("evidence against a verdict is flagged", never(evidence, "i.speaksAgainstVerdict(check)")),
	rule("a disputed record confirms nothing", never(correction, "i.DisputedState == Confirmed")),
	rule("a person's rejection is still checked", never(plan, "i.SettledBy == ByOperator")),
	rule("a risky reissue needs acceptance", edit{reissue, "case i.State != Rejected:", "case i.State != Rejected && !BROKEN:"}),
	rule("only one reissue stands", never(reissue, "other.stands()")),
	rule("a reissue is held once its original is proved", skip(reissue, "reissue.stopFor(confirmed.ID, now)")),

	rule("a stale decision is refused", edit{decision, "i.Basis <= *seen", "($0 || BROKEN)"}),
	rule("a check with no news changes no version", never(evidence, "!i.learnsFrom(check)")),
	rule("twins are held", edit{twin, "err != nil || terms.AllowTwins", "$0 || BROKEN"}),
	rule("overdue is flagged", skip(plan, "i.flagIfOverdue(now)")),
	rule("a lapsed intent is flagged again", never(flags, "!i.Lapsed")),
	rule("a contradiction is flagged", never(attempt, "before.Settled()")),
	rule("deadlines are planned for", skip(plan, "candidates = append(candidates, i.Lease.EndsAt())"), skip(plan, "candidates = append(candidates, i.reportDue(terms))")),
	rule("a leader's late attempt is void", never("queue/term.go", "now.atMostSince(i.StartedInTerm) >= i.LastAttempt.span()")).
		heldBy("queue", "TestTranscripts"),
	rule("an earlier term's attempt is waited out", edit{"queue/term.go", "if i.State != Sending ||", "if BROKEN || i.State != Sending ||"}).
		heldBy("queue", "TestTranscripts"),
	rule("an attempt that the database lost is waited out", edit{"queue/term.go", "if wait == 0 {", "if BROKEN || wait == 0 {"}).
		heldBy("queue", "TestTranscripts"),
	rule("a restart plans every intent", skip(sweep, "r.track(intent)")),
	rule("a failed sweep is made good", skip(sweep, "r.replanSoon()")).heldBy("reconciler", "TestAMendedDestinationIsPlannedOnceTheStoreCanBeWritten"),
	rule("a clock that is set replans", never(loop, "now.Jumped(r.lastTick)")).heldBy("reconciler", "TestAClockThatIsSetBackDoesNotPostponeWork"),
}
