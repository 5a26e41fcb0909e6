//go:build !headless

package look

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// Scroll shows a box that may be taller than its room.
type Scroll struct {
	widget.BaseWidget
	content *Box
	view    *container.Scroll
}

// NewScroll makes a scroll that takes the room that its column has left.
func NewScroll(content *Box) *Scroll {
	s := &Scroll{content: content}
	s.ExtendBaseWidget(s)
	s.view = container.NewVScroll(container.New(&scrolled{}, content))
	return s
}

// scrolled tells Fyne's scroller how tall its content is at the width that it has.
type scrolled struct{ height float32 }

func (l *scrolled) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.NewSize(0, l.height) }

func (l *scrolled) Layout(objects []fyne.CanvasObject, size fyne.Size) { objects[0].Resize(size) }

func (s *Scroll) growing() bool                   { return true }
func (s *Scroll) width() float32                  { return 0 }
func (s *Scroll) heightFor(width float32) float32 { return s.content.heightFor(width) }

// ToTop goes back to the start.
func (s *Scroll) ToTop() { s.to(0) }

// To scrolls as far as it can towards one of its content's own children.
func (s *Scroll) To(child fyne.CanvasObject) { s.to(child.Position().Y - s.content.padY/2) }

// Page moves by most of a screen, down for 1 and up for -1.
func (s *Scroll) Page(direction int) {
	s.to(s.view.Offset.Y + float32(direction)*floor(s.Size().Height*0.8))
}

func (s *Scroll) to(offset float32) { scrollTo(s.view, offset) }

func scrollTo(view *container.Scroll, offset float32) {
	content := view.Content.MinSize().Max(view.Size())
	view.Content.Resize(content)
	view.Offset.Y = max(0, min(offset, content.Height-view.Size().Height))
	// The scroller's own Refresh refreshes all that it holds, and an entry in there may answer by scrolling again.
	view.Base.Refresh()
}

// CreateRenderer is for Fyne.
func (s *Scroll) CreateRenderer() fyne.WidgetRenderer {
	return &drawing{of: s, objects: fixed(s.view), draw: func(size fyne.Size) {
		if holder, ok := s.view.Content.(*fyne.Container); ok && size.Width > 0 {
			holder.Layout = &scrolled{s.content.heightFor(size.Width)}
			s.view.Resize(size)
			s.to(s.view.Offset.Y)
			s.content.Refresh()
			if stage != nil {
				stage.noteScroll(s)
			}
		}
	}}
}

func (s *Stage) noteScroll(scroll *Scroll) {
	const scrollsMax = 8
	s.scrolls = append(slices.DeleteFunc(s.scrolls, func(other *Scroll) bool { return other == scroll }), scroll)
	s.scrolls = s.scrolls[max(0, len(s.scrolls)-scrollsMax):]
}

// reveal scrolls to a control that has taken the focus.
func reveal(control fyne.CanvasObject) {
	const margin = 28
	for _, s := range slices.Clone(stage.scrolls) {
		if y, inside := offsetIn(s.content, control); inside && control.Size().Height+2*margin < s.Size().Height {
			s.to(max(min(s.view.Offset.Y, y-margin), y+control.Size().Height+margin-s.Size().Height))
		}
	}
}

func offsetIn(box *Box, control fyne.CanvasObject) (float32, bool) {
	for _, child := range box.children {
		if child == control {
			return child.Position().Y, true
		}
		if inner, ok := child.(*Box); ok {
			if y, inside := offsetIn(inner, control); inside {
				return inner.Position().Y + y, true
			}
		}
	}
	return 0, false
}
