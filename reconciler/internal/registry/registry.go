// Package registry keeps the destinations loaded: it reads their files, follows edits, and puts each reading into force in the loop.
package registry

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/internal/core"
	"github.com/indoubt/indoubt/reconciler/internal/model"
	"github.com/indoubt/indoubt/reconciler/publisher"
	"github.com/indoubt/indoubt/storage"
	"github.com/indoubt/indoubt/storage/secrets"
)

const (
	// Suffix ends the name of a destination's file.
	Suffix = ".toml"
	// KeyringSource is the auth.secret of a destination whose secret is in the keyring.
	KeyringSource = "keyring"
	// savingTime is how long an editor is given to finish writing a file before it counts as broken.
	savingTime = 100 * time.Millisecond
)

// Loaded is one reading of a destination's file. It never changes.
type Loaded struct {
	Name, File string
	sources    sources
	Text       []byte
	State      State
	// StateDamaged means that the stored state cannot be read, and a pause stands in for it.
	StateDamaged bool
	// retry means that a read failed for a cause that may pass.
	retry bool
	// misfiled means that the store could not take key.scoped_by yet. Each use tries again.
	misfiled bool
	// Err says why there is no destination and no publisher.
	Err         error
	Destination *destination.Destination
	Publisher   *publisher.Publisher
}

// Loop is as much of the reconciler as the registry needs.
type Loop interface {
	Terms(name string) queue.Terms
	Health(name string) reconciler.Health
	Configure(name string, destination reconciler.Destination)
	Reconsider(name string) error
	Vacate(ctx context.Context, name string) error
}

// Needs is what a Registry works with.
type Needs struct {
	core.Env
	*Table
	Loop    Loop
	Secrets *secrets.Store
	// Version is the program's, for the User-Agent header.
	Version string
	// StatusChanged is called when a destination has come, gone or changed. It must not block.
	StatusChanged func()
}

// Registry fills a Table from the home's files.
type Registry struct{ Needs }

// New reads nothing yet. Start does.
func New(needs Needs) *Registry {
	needs.rewatch = make(chan struct{}, 1)
	return &Registry{Needs: needs}
}

// BuildsOn reports whether it uses the other's file as a profile.
func (l *Loaded) BuildsOn(other *Loaded) bool {
	return slices.ContainsFunc(l.sources[1:], func(each source) bool {
		return each.info != nil && os.SameFile(each.info, other.sources[0].info)
	})
}

// Reads reports whether it builds on the file at a path, or would if that were there.
func (l *Loaded) Reads(path string) bool {
	info, _ := os.Stat(path)
	return slices.ContainsFunc(l.sources[1:], func(each source) bool {
		return filepath.Clean(each.path) == filepath.Clean(path) || os.SameFile(each.info, info)
	})
}

// Route is the URL and where the key is placed, which is what a probe tests.
func (l *Loaded) Route() string { return l.Destination.Terms.URL + " " + l.Destination.Terms.Carriage }

// Folder holds the files of a home's destinations.
func Folder(home string) string { return filepath.Join(home, "destinations") }

// File is where a destination's file is, or would be.
func File(home, name string) string { return filepath.Join(Folder(home), name+Suffix) }

// Usable returns a destination that can be written to, or says what is wrong with the name.
func (r *Registry) Usable(name string) (*Loaded, error) {
	found, err := r.Existing(name)
	if err == nil && found.Err != nil && found.retry {
		return nil, queue.Refuse(queue.Blocked, "destination %s cannot be read just now, and is tried again by itself: %v", name, found.Err)
	}
	if err == nil && found.Err != nil {
		return nil, queue.Refuse(queue.Invalid, "destination %s is disabled: %v", name, found.Err)
	}
	return found, err
}

// Existing returns a destination that has a file, even a broken one.
func (r *Registry) Existing(name string) (*Loaded, error) {
	if err := r.AwaitOpen(name); err != nil {
		return nil, err
	}
	if found, _ := r.Refresh(name); found != nil {
		return found, nil
	}
	var names []string
	for _, each := range r.All() {
		names = append(names, each.Name)
	}
	mend := "add one with `indoubt destination add`"
	if len(names) > 0 {
		mend = "use one of " + queue.Shorten(strings.Join(names, ", "), 200) + ", or " + mend
	}
	return nil, queue.Refuse(queue.Invalid, "there is no destination %q; %s", queue.Shorten(name, 80), mend)
}

func (r *Registry) forLoop(found *Loaded) reconciler.Destination {
	terms := found.Destination.Terms
	pace := found.Destination.Pace
	terms.Owner = cmp.Or(terms.Owner, r.User)
	terms.ScopedBy = &found.Destination.ScopedBy
	unproven := found.Publisher.KeyUnproven
	probe := found.State.Probe
	if probe != nil && found.State.Probed == found.Route() {
		terms.KeyIgnored = probe.Verdict == model.Ignored
		if probe.Verdict == model.Honoured {
			unproven = nil
		}
		// Only the longest gap that was seen to work can be relied on, once a longer one was seen to fail.
		if probe.ForgottenAfter > 0 && probe.ForgottenAfter <= terms.Window {
			terms.Window = min(terms.Window, probe.RememberedFor)
		}
	}
	return reconciler.Destination{
		Terms: terms, Remote: sameAccountRemote{Publisher: found.Publisher, registry: r, name: found.Name},
		KeyUnproven: unproven, Revision: found.sources.revision(),
		Rate: pace.Writes, Burst: pace.Burst, Concurrency: pace.Concurrency, Doubts: pace.Doubts, Paused: found.State.Paused,
	}
}

// IsOrphaned asks the disk, since the rename that left a destination's intents behind may not have been noticed yet.
func (r *Registry) IsOrphaned(name string) bool {
	_, err := os.Stat(File(r.Home, name))
	return errors.Is(err, fs.ErrNotExist)
}

// LoadIntent reads one intent, and makes sure that its destination's file is in force.
func (r *Registry) LoadIntent(id queue.ID) (intent *queue.Intent, err error) {
	read := func(tx *storage.Tx) (err error) {
		intent, err = tx.Intent(id)
		return err
	}
	if err := r.Store.ViewIntent(id, read); err != nil {
		return nil, err
	}
	if _, changed := r.Refresh(intent.Destination); changed {
		err = r.Store.View(read)
	}
	return intent, err
}
