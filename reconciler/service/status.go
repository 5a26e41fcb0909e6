package service

import "github.com/indoubt/indoubt/queue"

// Status is the service at a glance.
type Status struct {
	// Version is the program's.
	Version string `json:"version"`
	PID     int    `json:"pid"`
	Home    string `json:"home"`
	// User is the local user: the default actor and owner.
	User      string `json:"user"`
	StartedAt Time   `json:"started_at"`
	// Trouble says why the store cannot be written, during which nothing is sent.
	Trouble Text                `json:"trouble"`
	States  map[queue.State]int `json:"states"`
	Views   map[View]int        `json:"views"`
	// NeedsPerson counts the intents that are in review or flagged.
	NeedsPerson int `json:"needs_person"`
	// Scheduled counts the intents for which an attempt or a check is planned.
	Scheduled   int  `json:"scheduled"`
	NextCheckAt Time `json:"next_check_at"`
	// OldestDoubtAt is the first send of the oldest intent that is unknown or in review.
	OldestDoubtAt Time `json:"oldest_doubt_at"`
	// NextLeaseEndAt and LeasesEndingSoon are about those intents too. Soon is within the hour.
	NextLeaseEndAt   Time `json:"next_lease_end_at"`
	LeasesEndingSoon int  `json:"leases_ending_soon"`
	// SettledAloneToday counts the doubtful intents that a replay or a check confirmed since local midnight.
	SettledAloneToday int           `json:"settled_alone_today"`
	Destinations      []Destination `json:"destinations"`
}

// Change is what has happened since the Change before it. One with nothing in it means that Status may differ.
type Change struct {
	// Reset means that changes were missed, so lists must be loaded again.
	Reset bool `json:"reset,omitempty"`
	// Intents holds the latest version of each intent that changed.
	Intents []Intent `json:"intents,omitempty"`
	// Bulks holds the bulk actions that made progress, without their results.
	Bulks  []Bulk  `json:"bulks,omitempty"`
	Alerts []Alert `json:"alerts,omitempty"`
}

// AlertKind says why a person is called.
type AlertKind string

const (
	// AlertNeedsPerson is for intents that came into review or were flagged.
	AlertNeedsPerson AlertKind = "needs-person"
	// AlertLeaseEnding is for doubtful intents whose lease is about to lapse with no replay to come.
	AlertLeaseEnding AlertKind = "lease-ending"
	// AlertCredentials is for a destination that paused for want of a working secret.
	AlertCredentials AlertKind = "credentials"
	// AlertStore is for a store that cannot be written.
	AlertStore AlertKind = "store"
)

// Alert calls a person. It holds fixed words, counts and ids, and never text from a request or a publisher.
type Alert struct {
	Kind    AlertKind `json:"kind"`
	At      Time      `json:"at"`
	Message string    `json:"message"`
	Count   int       `json:"count"`
	// IDs holds the first hundred.
	IDs []queue.ID `json:"ids"`
}
