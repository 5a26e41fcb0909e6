//go:build !headless

// Package desktop is the window's dealings with the desktop around it: display, fonts, colour scheme and notifications.
package desktop

import (
	"io"
	"log"
	"os"

	"github.com/go-text/typesetting/fontscan"
)

// IndexFonts scans the system's fonts before Fyne does, so that their index is kept in dir and not in the user's cache.
// The scan is made once in a process, by whoever asks first.
func IndexFonts(dir string) {
	if os.MkdirAll(dir, 0o700) == nil {
		// Without system fonts Fyne's own still serve.
		_ = fontscan.NewFontMap(log.New(io.Discard, "", 0)).UseSystemFonts(dir)
	}
}
