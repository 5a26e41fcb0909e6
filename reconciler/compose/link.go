package compose

import (
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/indoubt/indoubt/queue"
)

var (
	statusID = regexp.MustCompile(`^[0-9A-Za-z]{1,64}$`)
	eventID  = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// KnowsOwnID reports whether a post's remote id follows from its own bytes, so that the writer need not give a link.
func (t Target) KnowsOwnID() bool { return t.Network == Bluesky || t.Network == Nostr }

// OwnID is the remote id that a post has if it ran, where the network lets us know that.
func (t Target) OwnID(wireKey, account string) string {
	switch t.Network {
	case Nostr:
		return wireKey
	case Bluesky:
		return "at://" + account + "/" + blueskyPosts + "/" + wireKey
	}
	return ""
}

// RemoteID reads what a person pastes to name a post: its link, or its id.
func (t Target) RemoteID(pasted, account string) (string, error) {
	pasted = strings.TrimSpace(pasted)
	id := pasted
	if link, err := url.Parse(pasted); err == nil && strings.HasPrefix(link.Scheme, "http") {
		id = path.Base(link.Path)
	}
	switch {
	case pasted == "" || !t.Threads():
		return pasted, nil
	case t.Network == Mastodon && statusID.MatchString(id), t.Network == Nostr && eventID.MatchString(id):
		return id, nil
	case t.Network == Bluesky && strings.HasPrefix(pasted, "at://"):
		return pasted, nil
	case t.Network == Bluesky && statusID.MatchString(id):
		return t.OwnID(id, account), nil
	}
	return "", queue.Refuse(queue.Invalid, "%q does not name a post on %s; open the post there, and copy its link", queue.Shorten(pasted, 80), t.Name)
}
