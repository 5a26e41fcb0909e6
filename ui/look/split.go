//go:build !headless

package look

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"
)

// Split is two panes side by side, with a hairline between them that can be dragged.
type Split struct {
	widget.BaseWidget
	left, right       fyne.CanvasObject
	leftMin, rightMin float32
	// at is the left pane's share of the width if it is below one, and else its width.
	at *float32
}

// NewSplit makes a split that keeps its place in at: a share of the width if that starts below one, and else a width.
func NewSplit(left, right fyne.CanvasObject, leftMin, rightMin float32, at *float32) *Split {
	s := &Split{left: left, right: right, leftMin: leftMin, rightMin: rightMin, at: at}
	s.ExtendBaseWidget(s)
	return s
}

func (s *Split) growing() bool { return true }

func (s *Split) within(x float32) float32 {
	return floor(max(min(x, s.Size().Width-s.rightMin), s.leftMin))
}

func (s *Split) dragTo(x float32) {
	if x = s.within(x); *s.at < 1 {
		x /= s.Size().Width
	}
	*s.at = x
	s.Refresh()
}

// CreateRenderer is for Fyne.
func (s *Split) CreateRenderer() fyne.WidgetRenderer {
	const reach = 6
	line, grip := &canvas.Rectangle{}, &grip{split: s}
	grip.ExtendBaseWidget(grip)
	return &drawing{of: s, objects: fixed(s.left, s.right, line, grip), draw: func(size fyne.Size) {
		x := *s.at
		if x < 1 {
			x *= size.Width
		}
		x = s.within(x)
		s.left.Resize(fyne.NewSize(x, size.Height))
		s.right.Move(fyne.NewPos(x+1, 0))
		s.right.Resize(fyne.NewSize(size.Width-x-1, size.Height))
		line.FillColor = Rule.Color()
		line.Move(fyne.NewPos(x, 0))
		line.Resize(fyne.NewSize(1, size.Height))
		// The grip lies to the right, clear of the left pane's scroll bar.
		grip.Move(fyne.NewPos(x, 0))
		grip.Resize(fyne.NewSize(reach, size.Height))
	}}
}

type grip struct {
	widget.BaseWidget
	split *Split
}

func (g *grip) Cursor() desktop.Cursor { return desktop.HResizeCursor }
func (g *grip) DragEnd()               {}

func (g *grip) Dragged(event *fyne.DragEvent) {
	g.split.dragTo(event.AbsolutePosition.X - fyne.CurrentApp().Driver().AbsolutePositionForObject(g.split).X)
}

func (g *grip) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(&canvas.Rectangle{})
}
