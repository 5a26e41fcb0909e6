//go:build !headless

package look

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
)

// MenuItem is a line of a menu. The zero value is a separator.
type MenuItem struct {
	Label string
	// Key is the key that does the same without the menu.
	Key    string
	Ticked bool
	Action func()
}

// menu covers the window, so that a click beside its card closes it.
type menu struct {
	widget.BaseWidget
	items  []MenuItem
	cursor int
	rows   *Rows[menuLine]
	card   *Box
}

type menuLine struct {
	label, key                 string
	ticked, current, separator bool
}

const menuLineHeight, menuSeparatorHeight = 28, 9

// ShowMenu drops a menu from a control.
func ShowMenu(from fyne.CanvasObject, items ...MenuItem) {
	if len(items) == 0 || stage.menu != nil {
		return
	}
	m := &menu{items: items, cursor: max(0, slices.IndexFunc(items, func(item MenuItem) bool { return item.Ticked }))}
	m.ExtendBaseWidget(m)
	m.rows = NewRows(m.describe, menuLine.build)
	m.rows.OnPress = func(n int, _ float32, _ fyne.KeyModifier) { m.choose(n) }
	m.rows.Reset(len(items), func(n int) float32 {
		if items[n].Action == nil {
			return menuSeparatorHeight
		}
		return menuLineHeight
	})
	m.card = Column(0, m.rows).Padded(1, 5).Filled(Raised).Edged(Edge).Rounded()
	surface := stage.window.Canvas()
	m.place(from, surface.Size())
	stage.menu = m
	surface.Overlays().Add(m)
	m.Resize(surface.Size())
	m.rows.Reveal(m.cursor)
}

func (m *menu) place(from fyne.CanvasObject, room fyne.Size) {
	const margin, widthMax = 8, 440
	width := from.Size().Width
	for n := range m.items {
		width = max(width, min(widthOf(m.describe(n).build())+margin, widthMax))
	}
	size := fyne.NewSize(width, min(m.card.heightFor(width), room.Height-2*margin))
	at := fyne.CurrentApp().Driver().AbsolutePositionForObject(from).AddXY(0, from.Size().Height+2)
	m.card.Move(fyne.NewPos(min(at.X, room.Width-size.Width-margin), min(at.Y, room.Height-size.Height-margin)))
	m.card.Resize(size)
}

func (m *menu) describe(n int) menuLine {
	item := m.items[n]
	return menuLine{label: item.Label, key: item.Key, ticked: item.Ticked, current: n == m.cursor, separator: item.Action == nil}
}

func (l menuLine) build() fyne.CanvasObject {
	if l.separator {
		return Column(0, Divider()).Padded(0, menuSeparatorHeight/2)
	}
	tick := Blank
	if l.ticked {
		tick = Tick
	}
	line := Row(6, NewIcon(tick, Accent).Sized(14), Grow(Line(l.label, Body)), Row(0, Line(l.key, Small)).Padded(6, 0)).Padded(8, 0)
	if l.current {
		line.Filled(AccentWash)
	}
	return line
}

func (m *menu) close() {
	if stage.menu == m {
		stage.menu = nil
		stage.window.Canvas().Overlays().Remove(m)
	}
}

func (m *menu) choose(n int) {
	if action := m.items[n].Action; action != nil {
		m.close()
		action()
	}
}

func (m *menu) key(key Key) {
	switch step := map[string]int{"Down": 1, "j": 1, "Up": -1, "k": -1}[key.Name]; {
	case step != 0:
		for next := m.cursor + step; next >= 0 && next < len(m.items); next += step {
			if m.items[next].Action != nil {
				m.cursor = next
				break
			}
		}
		m.rows.Reveal(m.cursor)
	case key.Repeat:
	case key.Name == string(fyne.KeyEscape):
		m.close()
	case key.Name == string(fyne.KeyReturn) || key.Name == " ":
		m.choose(m.cursor)
	}
}

func (m *menu) Tapped(*fyne.PointEvent) { m.close() }

func (m *menu) CreateRenderer() fyne.WidgetRenderer {
	return &drawing{of: m, objects: fixed(m.card), draw: func(fyne.Size) {}}
}

// Option is one of a Select's values, and the words for it.
type Option[T comparable] struct {
	Value T
	Label string
}

// Select is a choice among a few values.
type Select[T comparable] struct {
	*Button
	Value   T
	options []Option[T]
}

// NewSelect makes a select. Its Button is what goes in a box. onChange may be nil.
func NewSelect[T comparable](options []Option[T], value T, onChange func(T)) *Select[T] {
	s := &Select[T]{options: options}
	s.Button = NewButton("", Plain, func() {
		items := make([]MenuItem, len(options))
		for n, option := range options {
			items[n] = MenuItem{Label: option.Label, Ticked: option.Value == s.Value, Action: func() {
				if s.Choose(option.Value); onChange != nil {
					onChange(option.Value)
				}
			}}
		}
		ShowMenu(s.Button, items...)
	})
	s.trailer = Down
	s.Choose(value)
	return s
}

// Choose sets the value, without calling onChange.
func (s *Select[T]) Choose(value T) {
	s.Value = value
	for _, option := range s.options {
		if option.Value == value {
			s.Relabel(option.Label, Plain)
		}
	}
}
