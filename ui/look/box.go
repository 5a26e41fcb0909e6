//go:build !headless

package look

import (
	"math"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/widget"
)

// sized is a widget whose height depends on the width that it is given.
type sized interface {
	width() float32
	heightFor(width float32) float32
}

func widthOf(object fyne.CanvasObject) float32 {
	if ours, ok := object.(sized); ok {
		return ours.width()
	}
	return object.MinSize().Width
}

func heightOf(object fyne.CanvasObject, width float32) float32 {
	if ours, ok := object.(sized); ok {
		return ours.heightFor(width)
	}
	return -floor(-object.MinSize().Height)
}

type direction int

const (
	down direction = iota
	across
	flowing
)

// Box lays out its children in a column, a row or a flow, on a surface of its own.
type Box struct {
	widget.BaseWidget
	children        []fyne.CanvasObject
	direction       direction
	gap, padX, padY float32
	wide, tall      float32
	fill, edge      Ink
	round           float32
	grows, top, end bool
}

// Column stacks its children at its full width.
func Column(gap float32, children ...fyne.CanvasObject) *Box { return newBox(down, gap, children) }

// Row sets its children side by side, centred on one line.
func Row(gap float32, children ...fyne.CanvasObject) *Box { return newBox(across, gap, children) }

// Flow is a row that wraps.
func Flow(gap float32, children ...fyne.CanvasObject) *Box { return newBox(flowing, gap, children) }

// Grow gives a child a share of the room that its row or column has left. Without a child it is a spring.
func Grow(child ...fyne.CanvasObject) *Box { return Column(0, child...).Growing() }

// Divider is a hairline across a column.
func Divider() *Box { return Column(0).Tall(1).Filled(Rule) }

func newBox(direction direction, gap float32, children []fyne.CanvasObject) *Box {
	b := &Box{direction: direction, gap: gap, children: children}
	b.ExtendBaseWidget(b)
	return b
}

// Growing makes the box take a share of the room that its row or column has left.
func (b *Box) Growing() *Box { b.grows = true; return b }

// Padded leaves room at the sides, and above and below.
func (b *Box) Padded(x, y float32) *Box { b.padX, b.padY = x, y; return b }

// Wide fixes the width that the box takes in a row.
func (b *Box) Wide(width float32) *Box { b.wide = width; return b }

// Tall fixes the height.
func (b *Box) Tall(height float32) *Box { b.tall = height; return b }

// Filled paints the surface.
func (b *Box) Filled(ink Ink) *Box { b.fill = ink; return b }

// Edged draws a hairline round the box.
func (b *Box) Edged(ink Ink) *Box { b.edge = ink; return b }

// Rounded rounds the corners.
func (b *Box) Rounded() *Box { b.round = radius; return b }

// AtTop sets a row's children at its top.
func (b *Box) AtTop() *Box { b.top = true; return b }

// AtEnd sets each line of a flow against the right edge.
func (b *Box) AtEnd() *Box { b.end = true; return b }

// Add appends children to a box that is still being built.
func (b *Box) Add(children ...fyne.CanvasObject) *Box {
	b.children = append(b.children, children...)
	return b
}

// Set replaces the children.
func (b *Box) Set(children ...fyne.CanvasObject) {
	b.children = children
	b.Refresh()
}

// Empty reports whether the box has no child to show.
func (b *Box) Empty() bool { return len(b.shown()) == 0 }

func (b *Box) growing() bool { return b.grows }

func grows(object fyne.CanvasObject) bool {
	box, ok := object.(interface{ growing() bool })
	return ok && box.growing()
}

// shown leaves out hidden children, and bare boxes that hold nothing, so that neither leaves a gap.
func (b *Box) shown() []fyne.CanvasObject {
	return slices.DeleteFunc(slices.Clone(b.children), func(child fyne.CanvasObject) bool {
		box, isBox := child.(*Box)
		return !child.Visible() || isBox && len(box.children) == 0 && !box.grows && box.tall == 0 && box.wide == 0
	})
}

func (b *Box) width() float32 {
	if b.wide > 0 {
		return b.wide
	}
	var width float32
	for n, child := range b.shown() {
		if b.direction == down {
			width = max(width, widthOf(child))
		} else {
			width += widthOf(child) + b.gap*float32(min(n, 1))
		}
	}
	return width + 2*b.padX
}

func (b *Box) heightFor(width float32) float32 {
	if b.tall > 0 {
		return b.tall
	}
	var height float32
	for _, place := range b.places(b.shown(), fyne.NewSize(width-2*b.padX, 0)) {
		height = max(height, place.Y+place.Height)
	}
	return height + 2*b.padY
}

type place struct {
	fyne.Position
	fyne.Size
}

// places lays children out in some room, whose height is zero where it is still to be found.
func (b *Box) places(children []fyne.CanvasObject, room fyne.Size) []place {
	places := make([]place, len(children))
	var x, y, line float32
	switch b.direction {
	case down:
		heights := b.share(children, room.Height, func(child fyne.CanvasObject) float32 { return heightOf(child, room.Width) })
		for n, height := range heights {
			places[n] = place{fyne.NewPos(0, y), fyne.NewSize(room.Width, height)}
			y += height + b.gap
		}
	case across:
		for n, width := range b.share(children, max(room.Width, 1), widthOf) {
			width = max(0, min(width, room.Width-x))
			places[n] = place{fyne.NewPos(x, 0), fyne.NewSize(width, heightOf(children[n], width))}
			if !b.top && room.Height > 0 {
				places[n].Y = floor((room.Height - places[n].Height) / 2)
			}
			x += width + b.gap
		}
	case flowing:
		for n, child := range children {
			width := min(widthOf(child), room.Width)
			if x+width > room.Width {
				x, y, line = 0, y+line+b.gap, 0
			}
			places[n] = place{fyne.NewPos(x, y), fyne.NewSize(width, heightOf(child, width))}
			x, line = x+width+b.gap, max(line, places[n].Height)
		}
		if b.end {
			alignRight(places, room.Width)
		}
	}
	return places
}

func alignRight(places []place, width float32) {
	var shift float32
	for n := len(places) - 1; n >= 0; n-- {
		if n == len(places)-1 || places[n].Y != places[n+1].Y {
			shift = floor(width - places[n].X - places[n].Width)
		}
		places[n].X += shift
	}
}

// share gives each child its own length, and those that grow equal parts of what is left.
func (b *Box) share(children []fyne.CanvasObject, room float32, own func(fyne.CanvasObject) float32) []float32 {
	lengths, left := make([]float32, len(children)), room+b.gap
	var growers []int
	for n, child := range children {
		if room > 0 && grows(child) {
			growers = append(growers, n)
		} else {
			lengths[n] = own(child)
		}
		left -= lengths[n] + b.gap
	}
	for _, n := range growers {
		lengths[n] = floor(max(0, left) / float32(len(growers)))
	}
	return lengths
}

// floor keeps everything on whole pixels, where text is sharp.
func floor(value float32) float32 { return float32(math.Floor(float64(value))) }

// CreateRenderer is for Fyne.
func (b *Box) CreateRenderer() fyne.WidgetRenderer {
	renderer := &boxRenderer{box: b, surface: &canvas.Rectangle{}}
	renderer.Layout(b.Size())
	return renderer
}

type boxRenderer struct {
	box     *Box
	surface *canvas.Rectangle
	objects []fyne.CanvasObject
}

func (r *boxRenderer) Destroy()                     {}
func (r *boxRenderer) MinSize() fyne.Size           { return fyne.Size{} }
func (r *boxRenderer) Objects() []fyne.CanvasObject { return r.objects }

func (r *boxRenderer) Layout(size fyne.Size) {
	b, children := r.box, r.box.shown()
	r.objects = children
	if b.fill != 0 || b.edge != 0 {
		r.surface.FillColor, r.surface.CornerRadius, r.surface.StrokeWidth = b.fill.Color(), b.round, 0
		if b.edge != 0 {
			r.surface.StrokeColor, r.surface.StrokeWidth = b.edge.Color(), 1
		}
		if b.fill == 0 {
			// Fyne blends an edge with the fill's hue even where the fill is clear, and clear is black.
			faint := b.edge.rgba()
			faint.A = 1
			r.surface.FillColor = faint
		}
		r.surface.Resize(size)
		r.objects = append([]fyne.CanvasObject{r.surface}, children...)
	}
	if size.Width <= 0 {
		return
	}
	for n, place := range b.places(children, size.SubtractWidthHeight(2*b.padX, 2*b.padY)) {
		children[n].Move(place.AddXY(b.padX, b.padY))
		children[n].Resize(place.Size)
	}
}

func (r *boxRenderer) Refresh() {
	r.Layout(r.box.Size())
	for _, child := range r.box.children {
		child.Refresh()
	}
	repaint()
}
