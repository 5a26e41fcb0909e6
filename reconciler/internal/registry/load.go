package registry

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/indoubt/indoubt/reconciler"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/internal/core"
	"github.com/indoubt/indoubt/reconciler/internal/disk"
	"github.com/indoubt/indoubt/reconciler/publisher"
	"github.com/indoubt/indoubt/storage"
)

// Refresh reads a destination again if any file that it builds on has changed. Asking at each use, and not only when the
// system tells us, means that nothing is ever sent under terms that have already been edited.
func (r *Registry) Refresh(name string) (current *Loaded, changed bool) {
	if name == "" || strings.ContainsAny(name, `/\`+"\x00") {
		return nil, false
	}
	known := r.Get(name)
	if known == nil {
		if _, err := os.Stat(File(r.Home, name)); err != nil {
			return nil, false
		}
	} else if !known.retry && !known.misfiled && !known.sources.young() && known.sources.untouched() {
		return known, false
	}
	return r.Reload(name, false), true
}

// Reload puts a destination's files and state into force, and plans its intents anew if they differ or afresh is set.
func (r *Registry) Reload(name string, afresh bool) *Loaded {
	// Whoever finds the new reading in force must also find what it does to the intents, and no later one may overtake it.
	planning := &r.locksOf(name).planning
	planning.Lock()
	defer planning.Unlock()
	current, changed := r.configure(name, afresh)
	if changed {
		r.replan(name, current)
	}
	return current
}

func (r *Registry) replan(name string, current *Loaded) {
	defer r.StatusChanged()
	// While a read is being tried again nothing is sent, and the plans can wait for its result.
	if current != nil && current.Err != nil && current.retry {
		return
	}
	if err := r.Loop.Reconsider(name); err != nil {
		r.Log.Error("apply a destination's change", "name", name, "error", err)
	}
}

func (r *Registry) configure(name string, afresh bool) (current *Loaded, changed bool) {
	reloading := &r.locksOf(name).reloading
	reloading.Lock()
	defer reloading.Unlock()
	if r.ClosureOf(name) != nil {
		return r.Get(name), false
	}
	return r.putInForce(name, afresh)
}

// putInForce needs the name's reloading lock.
func (r *Registry) putInForce(name string, afresh bool) (current *Loaded, changed bool) {
	old := r.Get(name)
	fresh := r.read(name, old)
	if mayBeHalfSaved(old, fresh) {
		r.Sleep(savingTime, core.Signals{})
		fresh = r.read(name, old)
	}
	switch {
	case old == nil && fresh == nil:
		return nil, false
	case old != nil && fresh != nil && !afresh && old.sources.sameContent(fresh.sources) && (old.Err == nil) == (fresh.Err == nil):
		same := *old
		same.sources = fresh.sources
		same.retry = fresh.retry
		if old.misfiled {
			r.startRescope(&same).finish()
		}
		r.set(name, &same)
		return &same, old.misfiled && !same.misfiled
	}
	var forLoop reconciler.Destination
	var rescope *rescoping
	if fresh != nil && fresh.Err == nil {
		rescope = r.startRescope(fresh)
		fresh.Publisher = publisher.New(fresh.Destination, publisher.Options{
			Secrets: r.Secrets, Salt: r.Store.Salt(), UserAgent: "indoubt/" + cmp.Or(r.Version, "0"), Folder: r.Home,
		})
		forLoop = r.forLoop(fresh)
	} else if fresh != nil {
		r.Log.Warn("destination disabled", "name", name, "error", fresh.Err)
	}
	r.Loop.Configure(name, forLoop)
	if rescope != nil {
		rescope.finish()
	}
	r.set(name, fresh)
	return fresh, true
}

// mayBeHalfSaved counts an emptied file too: an empty profile is sound, and would end every lease.
func mayBeHalfSaved(old, fresh *Loaded) bool {
	switch {
	case old == nil:
		return false
	case fresh == nil:
		return old.Err == nil
	case fresh.Err != nil:
		return old.Err == nil && !fresh.retry
	}
	return fresh.sources.hasEmpty() && !old.sources.sameContent(fresh.sources)
}

// read gives nil if there is no such file. If the files cannot be read just now and show no change, the old reading stands.
func (r *Registry) read(name string, old *Loaded) *Loaded {
	found := ReadFiles(name, File(r.Home, name))
	if found == nil {
		return nil
	}
	parsed := found.Destination
	if found.retry && old != nil && old.Err == nil && old.sources.untouched() {
		found.sources = old.sources
		found.Text = old.Text
		found.Destination = old.Destination
		found.Err = nil
	}
	err := r.Store.View(func(tx *storage.Tx) error {
		found.State, found.StateDamaged = ReadState(tx, name)
		if parsed != nil {
			parsed.OnceScopedBy = onceScopedBy(tx, parsed)
		}
		return nil
	})
	if err != nil && found.Err == nil {
		found.Err = err
		found.retry = true
	}
	return found
}

// ReadFiles reads a destination's files, and gives nil if its own is not there.
func ReadFiles(name, file string) *Loaded {
	found := &Loaded{Name: name, File: file}
	text, err := found.sources.read(file, disk.ReadMax)
	if disk.IsAbsence(err) {
		return nil
	}
	if err != nil {
		err = fmt.Errorf("%s cannot be read (%w)", file, err)
	}
	found.Text = text
	found.Err = err
	if found.Err == nil {
		found.Err = destination.ValidName(name)
	}
	if found.Err == nil {
		found.Destination, found.Err = destination.ParseWith(name, file, text, found.sources.read)
	}
	found.retry = found.sources.mayPass()
	return found
}

// Write keeps out of the way of a rename, whose old file it could otherwise bring back.
func (r *Registry) Write(name string, text []byte, replace bool) error {
	reloading := &r.locksOf(name).reloading
	reloading.Lock()
	defer reloading.Unlock()
	if closed := r.ClosureOf(name); closed != nil {
		return closed.refusal()
	}
	err := r.Admit(name)
	if err != nil && replace {
		return err
	}
	path := File(r.Home, name)
	if err := r.RequireSharedProfile(path, text); err != nil {
		return err
	}
	// A file that is a link, such as one into a repository, stays a link.
	if target, err := filepath.EvalSymlinks(path); err == nil && !r.Files.Shared() {
		path = target
	}
	return r.Files.Write(path, text, replace)
}
