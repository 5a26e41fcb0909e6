//go:build headless

package main

import (
	"context"
	"errors"
)

func displayProblem() error {
	return errors.New("this build has no window (it was built with -tags headless): use the commands that indoubt --help lists")
}

func runConsole(context.Context, consoleOptions) (goOnInBackground bool, err error) {
	return false, displayProblem()
}
