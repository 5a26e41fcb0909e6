// Package locale keeps Fyne from logging an error at start-up under a locale such as C.UTF-8, which names no language.
//
// Fyne reads the locale in an init function, even for a command that opens no window. Go initialises packages in
// order of import path as their imports become ready, so this one, which needs less of the standard library, runs first.
package locale

import (
	"cmp"
	"os"
	"strings"
)

func init() {
	language, _, hasCharset := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")), ".")
	if hasCharset && (language == "C" || language == "POSIX") && os.Getenv("LANGUAGE") == "" {
		_ = os.Setenv("LANGUAGE", "en") // If it fails, the cost is a line on stderr.
	}
}
