//go:build !headless

package look

import (
	"math"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/widget"

	"github.com/indoubt/indoubt/queue"
)

// Style is how text is set.
type Style struct {
	Size       float32
	Bold, Mono bool
	Ink        Ink
	Align      fyne.TextAlign
}

// The styles, from which others are made with In, Heavy and Aligned.
var (
	Title   = Style{Size: 17, Bold: true, Ink: Strong}
	Body    = Style{Size: 13, Ink: Strong}
	Small   = Style{Size: 12, Ink: Muted}
	Caption = Style{Size: 11, Bold: true, Ink: Muted}
	Code    = Style{Size: 12, Mono: true, Ink: Strong}
)

// In gives the style another ink.
func (s Style) In(ink Ink) Style { s.Ink = ink; return s }

// Heavy makes the style bold.
func (s Style) Heavy() Style { s.Bold = true; return s }

// Aligned sets the text in the middle or at the end of its room.
func (s Style) Aligned(align fyne.TextAlign) Style { s.Align = align; return s }

func (s Style) face() fyne.TextStyle { return fyne.TextStyle{Bold: s.Bold, Monospace: s.Mono} }

func (s Style) lineHeight() float32 { return float32(math.Round(float64(s.Size) * 1.45)) }

type glyph struct {
	char rune
	size float32
	face fyne.TextStyle
}

// advances spares Fyne from shaping every prefix of a line, which is what makes its own wrapping slow.
var advances = map[glyph]float32{}

func (s Style) advance(char rune) float32 {
	key := glyph{char, s.Size, s.face()}
	width, known := advances[key]
	if !known {
		width = fyne.MeasureText(string(char), s.Size, key.face).Width
		advances[key] = width
	}
	return width
}

// fit returns how many bytes of the text fit in a width, and at least one character.
func (s Style) fit(text string, width float32) int {
	for offset, char := range text {
		if width -= s.advance(char); width < 0 && offset > 0 {
			return offset
		}
	}
	return len(text)
}

const (
	// lineCharsMax is more than the widest window shows on a line.
	lineCharsMax = 400
	// paragraphCharsMax bounds the work that one text can cause on the UI thread.
	paragraphCharsMax = 12_000
)

// Text shows text as data: it is never markup, what would act unseen is spelled out, and its length is bounded.
type Text struct {
	widget.BaseWidget
	source     string
	paragraphs []string
	style      Style
	// linesMax is zero for no limit.
	linesMax int
	lines    []string
	linesFor float32
}

// Line is text on one line, cut with an ellipsis where it does not fit.
func Line(text string, style Style) *Text { return Lines(text, style, 1) }

// Paragraph is text that wraps, and starts a new line at each line feed.
func Paragraph(text string, style Style) *Text { return Lines(text, style, 0) }

// Lines is text that wraps onto at most so many lines. Its line feeds are spelled out.
func Lines(text string, style Style, limit int) *Text {
	t := &Text{style: style, linesMax: limit}
	t.ExtendBaseWidget(t)
	t.take(text)
	return t
}

func (t *Text) take(text string) {
	t.source, t.lines = text, nil
	if t.linesMax > 0 {
		t.paragraphs = []string{queue.Visible(queue.Shorten(text, lineCharsMax*t.linesMax))}
		return
	}
	t.paragraphs = strings.Split(queue.Shorten(text, paragraphCharsMax), "\n")
	for n, paragraph := range t.paragraphs {
		t.paragraphs[n] = queue.Visible(paragraph)
	}
}

// Set replaces the text, and reports whether that changed it.
func (t *Text) Set(text string) bool {
	if text == t.source {
		return false
	}
	t.take(text)
	t.Refresh()
	return true
}

// SetInk recolours the text.
func (t *Text) SetInk(ink Ink) {
	if ink != t.style.Ink {
		t.style.Ink = ink
		t.Refresh()
	}
}

// String is the text as it is shown, before it is fitted to a width.
func (t *Text) String() string { return strings.Join(t.paragraphs, "\n") }

func (t *Text) linesAt(width float32) []string {
	if t.lines == nil || t.linesFor != width {
		t.lines, t.linesFor = nil, width
		for _, paragraph := range t.paragraphs {
			t.wrap(paragraph, width)
		}
	}
	return t.lines
}

func (t *Text) wrap(rest string, width float32) {
	for {
		cut := t.style.fit(rest, width)
		switch {
		case cut == len(rest):
			t.lines = append(t.lines, rest)
			return
		case len(t.lines)+1 == t.linesMax:
			cut = t.style.fit(rest, width-t.style.advance('…'))
			t.lines = append(t.lines, strings.TrimRight(rest[:cut], " ")+"…")
			return
		}
		if space := strings.LastIndexByte(rest[:cut+1], ' '); space > 0 && (!t.style.Mono || space > cut/2) {
			t.lines, rest = append(t.lines, rest[:space]), rest[space+1:]
		} else {
			t.lines, rest = append(t.lines, rest[:cut]), rest[cut:]
		}
	}
}

func (t *Text) width() float32 {
	var width float32
	for _, char := range t.paragraphs[0] {
		width += t.style.advance(char)
	}
	return float32(math.Ceil(float64(width) + 0.1))
}

func (t *Text) heightFor(width float32) float32 {
	if t.linesMax == 1 || width <= 0 {
		return t.style.lineHeight()
	}
	return float32(len(t.linesAt(width))) * t.style.lineHeight()
}

// CreateRenderer is for Fyne.
func (t *Text) CreateRenderer() fyne.WidgetRenderer {
	var shown []fyne.CanvasObject
	return &drawing{objects: func() []fyne.CanvasObject { return shown }, draw: func(size fyne.Size) {
		if size.Width <= 0 {
			shown = nil
			return
		}
		lines, height := t.linesAt(size.Width), t.style.lineHeight()
		for len(shown) < len(lines) {
			shown = append(shown, &canvas.Text{})
		}
		shown = shown[:len(lines)]
		for n, object := range shown {
			if line, ok := object.(*canvas.Text); ok {
				line.Text, line.Color, line.TextSize = lines[n], t.style.Ink.Color(), t.style.Size
				line.TextStyle, line.Alignment = t.style.face(), t.style.Align
				line.Move(fyne.NewPos(0, float32(n)*height-1)) // The font sits low in its line.
				line.Resize(fyne.NewSize(size.Width, height))
			}
		}
	}, of: t}
}

// drawing is the renderer of a widget that draws itself afresh whenever it is resized or refreshed.
type drawing struct {
	of      fyne.CanvasObject
	objects func() []fyne.CanvasObject
	draw    func(fyne.Size)
}

func fixed(objects ...fyne.CanvasObject) func() []fyne.CanvasObject {
	return func() []fyne.CanvasObject { return objects }
}

func (d *drawing) Destroy()              {}
func (d *drawing) Layout(size fyne.Size) { d.draw(size) }
func (d *drawing) MinSize() fyne.Size    { return fyne.Size{} }

func (d *drawing) Objects() []fyne.CanvasObject {
	// Fyne drops the renderer of a widget that has been hidden for a while, and does not lay out the next one.
	if d.objects() == nil && d.of.Size().Width > 0 {
		d.draw(d.of.Size())
	}
	return d.objects()
}

func (d *drawing) Refresh() {
	d.draw(d.of.Size())
	repaint()
}
