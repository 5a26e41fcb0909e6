package packed

// words are the names and texts that are stored as their place in this list, the commonest first.
// Stored records depend on every place, so only add to its end. What is not listed is spelled out, and works as well.
var words = []string{
	"id", "version", "basis", "destination", "origin", "key", "method", "path", "given_sha256", "body_sha256", "body_size",
	"summary", "owner", "created_at", "twin_hash", "meant_for", "state", "settled_by", "settled_at", "remote_id", "lease",
	"first_sent_at", "sent_to", "last_attempt", "last_ended", "plan", "attempt", "attempt_at", "deadline", "check_at", "start",
	"wall", "boot", "uptime", "publisher_start", "length", "carriage", "account", "number", "kind", "started_at", "send_by",
	"ended_at", "meaning", "status", "detail", "at", "actor", "grounds", "headers", "name", "value", "evidence", "check", "found",
	"last_check", "checks", "checked_at", "doubted", "grade", "records", "searched", "reason", "wire_key", "reference", "scope",
	"amount", "currency", "ordering", "resource", "flags", "ended", "source", "sent", "started_in_term", "asked_until", "fields",
	"has_key", "has_id", "same_content", "same", "route", "link", "send", "gateway", "import", "queued", "sending", "unknown",
	"review", "confirmed", "rejected", "accepted", "answer", "registered", "outcome", "checked", "reconciler", "proof", "not-found",
	"POST", "Content-Type", "application/json", "Date", "Content-Length", "header Idempotency-Key", "attempt 1 (send)",
	"attempt 1: accepted", "by send", "by gateway", "by import", "acknowledged", "adopted", "approval", "approved_by", "at_risk",
	"because", "blocks", "bodiless", "body", "body_flaw", "bulk", "by", "caller_left", "callers_reference", "chained", "claim",
	"copy", "cut", "delivered", "delivery", "disputed_remote_id", "disputed_state", "earlier_reissue", "evidence_set", "file",
	"final", "foreign", "gave_way_as", "harmless", "has_result", "held", "keyless", "lapsed", "lead", "line", "location",
	"not_after", "obstacle", "older", "order", "other_author", "pending_too_long", "poll_trouble", "polled_at", "polls", "progress",
	"recalled", "reissued_as", "reissues", "replays", "replays_ended", "result", "server_failed", "statements", "superseded_by",
	"told_at", "trouble", "turned_away", "twin_of", "unleased", "urgent", "waits_for", "abandoned", "cancelled", "begin", "replay",
	"retry", "caller", "operator", "overdue", "twin", "statement", "webhook", "inconclusive", "likeness", "conflict", "unreached",
	"flagged", "pruned", "not-executed", "no-lease", "lease-expired", "imported", "look-alike", "pending", "succeeded", "failed",
	"latest", "strict", "PUT", "PATCH", "DELETE", "application/x-www-form-urlencoded", "application/json; charset=utf-8",
	"sent_with",
}

var placeOfWord = func() map[string]int {
	places := make(map[string]int, len(words))
	for place, word := range words {
		places[word] = place
	}
	return places
}()
