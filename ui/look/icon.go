//go:build !headless

package look

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/widget"
	"github.com/fyne-io/oksvg"
	"github.com/srwiley/rasterx"
)

// Shape is an icon's strokes, as an SVG path in a square of 16.
type Shape string

const (
	ring = "M14.2 8A6.2 6.2 0 0 1 1.8 8A6.2 6.2 0 0 1 14.2 8Z"
	tray = "M2.5 10.5V13.5H13.5V10.5"
	box  = "M4 2.5H12Q13.5 2.5 13.5 4V12Q13.5 13.5 12 13.5H4Q2.5 13.5 2.5 12V4Q2.5 2.5 4 2.5Z"
)

// The shapes. Each state has its own, so that colour never tells it alone.
const (
	Attention Shape = ring + "M8 4.8V8.5M8 11V11.2"
	Alarm     Shape = "M8 2L14.6 13.5H1.4ZM8 6.5V9.2M8 11.3V11.4"
	Circling  Shape = "M13.5 8A5.5 5.5 0 0 1 2.5 8A5.5 5.5 0 0 1 12.4 4.8M12.8 1.8V5.2H9.4"
	Clock     Shape = ring + "M8 4.8V8.2L10.3 9.6"
	Done      Shape = ring + "M5.3 8.2L7.2 10.1L10.8 6.1"
	Struck    Shape = ring + "M3.8 12.2L12.2 3.8"
	Crossed   Shape = ring + "M6 6L10 10M10 6L6 10"
	Pause     Shape = ring + "M6.5 6V10M9.5 6V10"
	Ring      Shape = "M11.5 8A3.5 3.5 0 0 1 4.5 8A3.5 3.5 0 0 1 11.5 8Z"
	Dot       Shape = "M11 8A3 3 0 0 1 5 8A3 3 0 0 1 11 8ZM9.8 8A1.8 1.8 0 0 1 6.2 8A1.8 1.8 0 0 1 9.8 8ZM7.3 8H8.7M8 7.3V8.7"
	Stack     Shape = "M2.5 4H13.5M2.5 8H13.5M2.5 12H13.5"
	Funnel    Shape = "M2.5 4H13.5M4.5 8H11.5M6.5 12H9.5"
	Lens      Shape = "M11.5 7A4.5 4.5 0 0 1 2.5 7A4.5 4.5 0 0 1 11.5 7ZM10.4 10.4L13.8 13.8"
	Plus      Shape = "M8 3V13M3 8H13"
	Cross     Shape = "M4 4L12 12M12 4L4 12"
	Tick      Shape = "M3 8.5L6.5 12L13 4.5"
	Right     Shape = "M6 4L10 8L6 12"
	Down      Shape = "M4 6L8 10L12 6"
	More      Shape = "M2.7 7.7H3.3V8.3H2.7ZM7.7 7.7H8.3V8.3H7.7ZM12.7 7.7H13.3V8.3H12.7Z"
	Copy      Shape = "M5.5 5.5H13.5V13.5H5.5ZM2.5 10.5V2.5H10.5"
	Outward   Shape = "M7 3.5H2.5V13.5H12.5V9M9.5 2.5H13.5V6.5M13.5 2.5L7.5 8.5"
	Inbound   Shape = tray + "M8 2.5V10M5 7L8 10L11 7"
	Outbound  Shape = tray + "M8 10V2.5M5 5.5L8 2.5L11 5.5"
	Play      Shape = "M4.5 2.8L13 8L4.5 13.2Z"
	Folder    Shape = "M2 3.5H6.2L7.7 5.3H14V12.5H2Z"
	Sheet     Shape = "M3.5 2H9.5L12.5 5V14H3.5ZM9.2 2.2V5.3H12.3"
	Person    Shape = "M10.6 5A2.6 2.6 0 0 1 5.4 5A2.6 2.6 0 0 1 10.6 5ZM3 13.5Q3 10 8 10Q13 10 13 13.5"
	Unticked  Shape = box
	Ticked    Shape = box + "M5.3 8.2L7.2 10.1L10.8 6.1"
	Blank     Shape = "M0 0"
)

// Icon is a shape in an ink.
type Icon struct {
	widget.BaseWidget
	shape Shape
	ink   Ink
	side  float32
}

// NewIcon makes an icon as tall as a line of text.
func NewIcon(shape Shape, ink Ink) *Icon {
	i := &Icon{shape: shape, ink: ink, side: 16}
	i.ExtendBaseWidget(i)
	return i
}

// Sized gives the icon another side.
func (i *Icon) Sized(side float32) *Icon { i.side = side; return i }

// Set changes the shape and the ink.
func (i *Icon) Set(shape Shape, ink Ink) {
	i.shape, i.ink = shape, ink
	i.Refresh()
}

func (i *Icon) width() float32            { return i.side }
func (i *Icon) heightFor(float32) float32 { return i.side }

// CreateRenderer is for Fyne.
func (i *Icon) CreateRenderer() fyne.WidgetRenderer {
	var shown []fyne.CanvasObject
	var drawn stamp
	return &drawing{of: i, objects: func() []fyne.CanvasObject { return shown }, draw: func(size fyne.Size) {
		if wanted := (stamp{shape: i.shape, ink: i.ink.rgba(), side: i.side}); wanted != drawn {
			raster := canvas.NewRaster(wanted.draw)
			raster.Resize(fyne.NewSquareSize(i.side))
			drawn, shown = wanted, []fyne.CanvasObject{raster}
		}
		shown[0].Move(fyne.NewPos(floor((size.Width-i.side)/2), floor((size.Height-i.side)/2)))
	}}
}

type stamp struct {
	shape  Shape
	ink    color.NRGBA
	side   float32
	pixels int
}

var stamps = map[stamp]image.Image{}

// draw strokes the shape at the screen's own resolution. Fyne's SVG images keep a stroke's width in pixels at any scale.
func (s stamp) draw(pixels, _ int) image.Image {
	s.pixels = max(pixels, 1)
	if stamps[s] == nil {
		const square, stroke = 16, 1.4
		picture, side := image.NewRGBA(image.Rect(0, 0, s.pixels, s.pixels)), float64(s.pixels)
		svg := fmt.Sprintf(`<svg viewBox="0 0 %d %[1]d"><path d="%s" fill="none" stroke="#%02x%02x%02x" stroke-width="%.2f" stroke-linecap="round" stroke-linejoin="round"/></svg>`,
			square, s.shape, s.ink.R, s.ink.G, s.ink.B, stroke*side/float64(s.side)*math.Sqrt(float64(s.side)/square))
		if icon, err := oksvg.ReadIconStream(strings.NewReader(svg)); err == nil {
			icon.SetTarget(0, 0, side, side)
			icon.Draw(rasterx.NewDasher(s.pixels, s.pixels, rasterx.NewScannerGV(s.pixels, s.pixels, picture, picture.Bounds())), 1)
		}
		stamps[s] = picture
	}
	return stamps[s]
}
