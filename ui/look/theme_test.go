//go:build !headless

package look

import (
	"math"
	"testing"
)

func luminance(ink Ink) float64 {
	linear := func(channel uint8) float64 {
		value := float64(channel) / 255
		if value <= 0.04045 {
			return value / 12.92
		}
		return math.Pow((value+0.055)/1.055, 2.4)
	}
	c := ink.rgba()
	return 0.2126*linear(c.R) + 0.7152*linear(c.G) + 0.0722*linear(c.B)
}

// The bar is that of WCAG 2's level AA for small text.
func TestEveryInkCanBeReadOnEverySurface(t *testing.T) {
	defer func() { scheme = 0 }()
	pairs := [][2]Ink{{OnFill, Accent}, {OnFill, Danger}, {OnFill, Strong}}
	for ink := Strong; ink <= Good; ink++ {
		for _, surface := range []Ink{Paper, Panel, Raised, MutedWash, AccentWash, WarnWash, DangerWash, GoodWash} {
			pairs = append(pairs, [2]Ink{ink, surface})
		}
	}
	for scheme = range 2 {
		for _, pair := range pairs {
			a, b := luminance(pair[0])+0.05, luminance(pair[1])+0.05
			if contrast := max(a, b) / min(a, b); contrast < 4.5 {
				t.Errorf("in scheme %d, ink %d on %d has a contrast of %.1f", scheme, pair[0], pair[1], contrast)
			}
		}
	}
}
