//go:build !headless

// Package composer is the part of the window in which a person writes posts, and sees how they stand.
//
// All of its state but a keeper's belongs to the UI thread. Whatever may block goes through ask, which brings the result back.
package composer

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"fyne.io/fyne/v2"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/display"
	"github.com/indoubt/indoubt/ui/look"
)

const (
	barHeight = 52
	listWidth = 250
	// hiddenGap is how often the badge is brought up to date while the pane is out of sight.
	hiddenGap = 5 * time.Second
	flushTime = 3 * time.Second
)

// Host is what the pane needs of the window around it. Every function in it is called on the UI thread.
type Host struct {
	Context context.Context
	// Post runs a function on the UI thread, soon. It alone is called from elsewhere.
	Post func(func())
	// Operations gives nil while the service is away.
	Operations   func() service.Operations
	Destinations func() []service.Destination
	// Showing reports whether the pane is in sight.
	Showing        func() bool
	ChooseFile     func(title, verb string, chosen func(path string))
	AddDestination func()
	ShowIntent     func(queue.ID)
	OpenLink       func(url string)
	// Changed says that Badge or Subject may differ.
	Changed func()
}

// Pane lists the drafts and the posts, beside the one that is open.
type Pane struct {
	Box  *look.Box
	host Host
	list *list
	side *look.Box

	drafts []queue.Draft
	posts  []service.Post
	// era counts our own changes to those lists, so that a reading from before one is thrown away.
	era             int
	fetching, again bool
	fetchedAt       time.Time

	// At most one of these is set.
	editor   *editor
	progress *progress
	// keepers holds each draft that has been opened and is not yet saved, or is open now.
	keepers []*keeper
	// ops is the service as it was last seen, for Flush.
	ops service.Operations
}

// New makes the pane. It asks the service for nothing until Take is called.
func New(host Host) *Pane {
	p := &Pane{host: host, side: look.Grow()}
	p.list = newList(p)
	p.Box = look.Column(0, look.NewSplit(p.list.box, p.side, 200, 480, new(float32(listWidth)))).Growing()
	p.showNothing()
	return p
}

var errNotConnected = errors.New("the service is not connected, so nothing was done; try again when it is back")

// ask calls the service in the background. done is always called later, on the UI thread.
func ask[T any](p *Pane, call func(context.Context, service.Operations) (T, error), done func(T, error)) {
	ops := p.host.Operations()
	go func() {
		var result T
		err := errNotConnected
		if ops != nil {
			result, err = call(p.host.Context, ops)
		}
		p.host.Post(func() { done(result, err) })
	}()
}

func explain(err error) string {
	if errors.Is(err, service.ErrGone) {
		return "The service went away before it answered. Trying again when it is back is safe."
	}
	return display.Sentence(err.Error())
}

// Take is for each piece of news from the service.
func (p *Pane) Take() {
	if ops := p.host.Operations(); ops != nil {
		p.ops = ops
	}
	p.keepers = slices.DeleteFunc(p.keepers, func(each *keeper) bool { return each.saved() && (p.editor == nil || p.editor.keeper != each) })
	for _, each := range p.keepers {
		p.keep(each)
	}
	showing := p.host.Showing()
	if showing || time.Since(p.fetchedAt) > hiddenGap {
		p.fetch()
	}
	if showing && p.editor != nil {
		p.editor.takeDestinations()
	}
}

func (p *Pane) fetch() {
	if p.again = p.fetching; p.fetching {
		return
	}
	type lists struct {
		drafts []queue.Draft
		posts  []service.Post
	}
	era := p.era
	p.fetching, p.fetchedAt = true, time.Now()
	ask(p, func(ctx context.Context, ops service.Operations) (read lists, err error) {
		if read.posts, err = ops.Posts(ctx); err == nil {
			read.drafts, err = ops.Drafts(ctx)
		}
		return read, err
	}, func(read lists, err error) {
		p.fetching = false
		if err == nil && era == p.era && !reflect.DeepEqual(read, lists{p.drafts, p.posts}) {
			p.drafts, p.posts = read.drafts, read.posts
			p.redraw()
		}
		if err == nil && (p.again || era != p.era) {
			p.fetch()
		}
	})
}

func (p *Pane) redraw() {
	if p.progress != nil {
		if n := slices.IndexFunc(p.posts, func(post service.Post) bool { return post.ID == p.progress.post.ID }); n >= 0 {
			p.progress.show(p.posts[n])
		}
	}
	if p.editor == nil && p.progress == nil {
		// The first thing to show is whatever waits for the writer.
		if n := slices.IndexFunc(p.posts, needsPerson); n >= 0 {
			p.openPost(p.posts[n])
			return
		}
	}
	p.list.redraw()
	p.host.Changed()
}

func needsPerson(post service.Post) bool {
	return slices.ContainsFunc(post.Chains, func(chain service.Chain) bool { return chain.Phase.NeedsPerson() })
}

// Badge counts the drafts and the unfinished posts, and reports whether any of them waits for the writer.
func (p *Pane) Badge() (count int, due bool) {
	for _, post := range p.posts {
		if !leading(post).Phase.Over() {
			count++
		}
	}
	cameBack := slices.ContainsFunc(p.drafts, func(draft queue.Draft) bool { return draft.Notice != "" && draft.Version == 1 })
	return count + len(p.drafts), cameBack || slices.ContainsFunc(p.posts, needsPerson)
}

// Subject says what is open, for the window's title.
func (p *Pane) Subject() string {
	switch {
	case p.editor != nil:
		return p.editor.subject()
	case p.progress != nil:
		return leading(p.progress.post).Status
	}
	return ""
}

// Write opens a new draft, unless the one that is open is still blank.
func (p *Pane) Write() {
	if p.editor != nil && p.editor.content.Blank() {
		p.editor.focus(p.editor.first)
		return
	}
	p.openDraft(queue.Draft{ID: service.NewDraftID(), Content: p.usualContent()})
	p.editor.focus(p.editor.first)
}

// usualContent sends a new post where the last one went, and the first one to every social network.
func (p *Pane) usualContent() queue.Content {
	content, all := queue.Content{Entries: []queue.Entry{{}}}, p.host.Destinations()
	choose := func(wanted func(service.Destination) bool) {
		for _, each := range all {
			if wanted(each) {
				content.Destinations = append(content.Destinations, each.Name)
			}
		}
	}
	if len(p.posts) > 0 {
		last := p.posts[0].Content
		content.Repository = last.Repository
		choose(func(each service.Destination) bool { return slices.Contains(last.Destinations, each.Name) })
	}
	if len(content.Destinations) == 0 {
		choose(func(each service.Destination) bool { return formOf(each) == threadForm || len(all) == 1 })
	}
	return content
}

// focus leaves the keyboard where it is while the pane is hidden or under a dialog, since an answer may come at any time.
func (p *Pane) focus(control fyne.Focusable) {
	if p.host.Showing() && surface().Overlays().Top() == nil {
		look.Focus(control)
	}
}

func (p *Pane) open(editor *editor, progress *progress, side *look.Box) {
	p.focus(nil)
	p.editor, p.progress = editor, progress
	p.side.Set(side.Growing())
	p.list.redraw()
	p.host.Changed()
}

func (p *Pane) showNothing() {
	p.editor, p.progress = nil, nil
	p.side.Set(look.Placard(look.Sheet, look.Muted, "Write anywhere", "Drafts are saved as you type. A post waits for the network, and never goes out twice.",
		look.NewButton("New post", look.Primary, p.Write)))
}

func (p *Pane) openDraft(draft queue.Draft) {
	n := slices.IndexFunc(p.keepers, func(each *keeper) bool { return each.current().ID == draft.ID })
	if n < 0 {
		n, p.keepers = len(p.keepers), append(p.keepers, &keeper{draft: draft})
	}
	editor := newEditor(p, p.keepers[n])
	p.open(editor, nil, editor.box)
}

// openDraftByID is for a draft that the service has just made, and that the list may not hold yet.
func (p *Pane) openDraftByID(id string, missing func(error)) {
	ask(p, func(ctx context.Context, ops service.Operations) ([]queue.Draft, error) { return ops.Drafts(ctx) }, func(drafts []queue.Draft, err error) {
		n := slices.IndexFunc(drafts, func(draft queue.Draft) bool { return draft.ID == id })
		switch {
		case err != nil:
			missing(err)
		case n < 0:
			missing(errors.New("that draft has since been posted or discarded"))
		default:
			p.drafts = drafts
			p.openDraft(drafts[n])
			p.editor.focus(p.editor.first)
		}
	})
}

func (p *Pane) openPost(post service.Post) {
	progress := newProgress(p, post)
	p.open(nil, progress, progress.box)
}

// takePost shows the result of the writer's own action without waiting for the news of it.
func (p *Pane) takePost(post service.Post) {
	p.era++
	if n := slices.IndexFunc(p.posts, func(other service.Post) bool { return other.ID == post.ID }); n >= 0 {
		p.posts[n] = post
	} else {
		p.posts = slices.Insert(p.posts, 0, post)
	}
	p.redraw()
	p.fetch()
}

// takeDraft does the same for a draft that has been saved, so that opening it again cannot bring back older text.
func (p *Pane) takeDraft(draft queue.Draft) {
	if p.forgetDraft(draft.ID); !draft.Blank() {
		draft.SavedAt = time.Now()
		p.drafts = slices.Insert(p.drafts, 0, draft)
	}
	p.list.redraw()
}

func (p *Pane) forgetDraft(id string) {
	p.era++
	p.drafts = slices.DeleteFunc(p.drafts, func(draft queue.Draft) bool { return draft.ID == id })
}

// Key takes a key that no control has used, and reports whether it was the pane's.
func (p *Pane) Key(key look.Key) bool {
	switch step := map[string]int{"Down": 1, "j": 1, "Up": -1, "k": -1}[key.Name]; {
	case step != 0:
		p.list.step(step)
		return true
	case key.Repeat:
		return false
	case p.editor != nil:
		return p.editor.key(key)
	case p.progress != nil:
		return p.progress.key(key)
	}
	return false
}

// Drop adds files to the open draft as pictures, and reports whether there is one to take them.
func (p *Pane) Drop(paths []string) bool {
	if p.editor == nil || p.editor.form != threadForm {
		return false
	}
	p.editor.addPictures(p.editor.active, paths)
	return true
}

// Flush saves the last keystrokes. It is for when the window has closed, and blocks for a few seconds at most.
func (p *Pane) Flush() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(p.host.Context), flushTime)
	defer cancel()
	for _, each := range p.keepers {
		if p.ops != nil {
			// There is nowhere left to show a failure.
			_ = each.save(ctx, p.ops)
		}
	}
}
