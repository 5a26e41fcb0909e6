package queue

import "time"

// Terms is what a destination promises and how it is to be treated, as it stands now.
// The zero value is a destination whose file is missing or broken: nothing is sent and no lease is judged.
type Terms struct {
	// URL is the destination's base URL.
	URL string
	// Carriage describes how the key travels. A lease is lost when it changes.
	Carriage string
	// AccountHeaders stands for the destination's own headers that seem to choose an account.
	AccountHeaders AccountHeaders
	// ScopedBy is Identity.ScopedBy as the file has it now, and nil if that is not known.
	ScopedBy *[]Header
	// Account stands for whoever the secret belongs to. It is empty when the secret has not been read.
	Account string
	Owner   string
	Timeout time.Duration

	// Window is how long the publisher remembers a key. Zero gives no lease.
	Window time.Duration
	Margin time.Duration
	// Routes is set where writes differ in window or lag. Window is then the longest of them.
	Routes Routes
	// KeyIgnored means that a probe caught the publisher running a repeat, or that it is not the software that its profile describes.
	KeyIgnored bool

	ReplayAfter time.Duration
	ReplayMax   int
	// StopOnLookAlike ends the replays once a look-alike is found after a 5xx, where a failure can save a write and lose its key.
	StopOnLookAlike bool

	CanCheck   bool
	CheckEvery time.Duration
	CheckFor   time.Duration
	// CheckLag is how long a write may take to show in a check.
	CheckLag time.Duration

	// PollEvery is the first gap between polls of a pending write, and zero if there are none.
	// ResultFor is how long one may stay pending before it is overdue.
	PollEvery time.Duration
	ResultFor time.Duration

	// AllowTwins lets a request be repeated under a new key without a hold.
	AllowTwins bool
	// IDsPerPath says that remote ids are unique only among writes to one path.
	IDsPerPath bool
	// IDsPerResource says the same of writes to one resource.
	IDsPerResource bool
	// Unattended lets the reconciler send and replay a gateway caller's write after the caller has gone.
	Unattended bool

	Approval ApprovalRule

	// Clock is the latest reading of the publisher's clock, if there is one.
	Clock Reading
}

// Usable reports whether the destination exists and its file is sound.
func (t Terms) Usable() bool { return t.URL != "" }

// LeaseLength is how long a lease that began now would last.
func (t Terms) LeaseLength() time.Duration {
	if t.KeyIgnored {
		return 0
	}
	return max(0, t.Window-max(t.Margin, t.Timeout))
}
