//go:build !headless && !darwin && !windows

package desktop

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/go-gl/glfw/v3.3/glfw"
)

// DisplayProblem says why no window can open, or nothing if one can. It must run on the main goroutine.
func DisplayProblem() error {
	const mend = "run it on a desktop, or use the commands that indoubt --help lists"
	display := os.Getenv("DISPLAY")
	if display == "" {
		return errors.New("no display to open the window on (DISPLAY is not set): " + mend)
	}
	if !toolkitStarts() {
		return fmt.Errorf("the display %q does not answer, or does not let this user in: %s", display, mend)
	}
	return nil
}

// toolkitStarts asks GLFW, which only logs a display that it cannot open, and panics at the call after.
func toolkitStarts() (started bool) {
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard)
	defer func() { started = recover() == nil && started }()
	if glfw.Init() != nil {
		return false
	}
	glfw.GetPrimaryMonitor()
	return true
}
