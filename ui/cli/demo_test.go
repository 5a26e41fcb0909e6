package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// runHooked runs a command that needs only its hooks, and no service.
func runHooked(t *testing.T, program Program, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	program.Stdout, program.Stderr = &out, &errs
	return Run(t.Context(), program, args), out.String(), errs.String()
}

func TestDemoChoosesTheWindowOrTheTerminal(t *testing.T) {
	noDisplay := errors.New("no display")
	for _, each := range []struct {
		display        error
		args           string
		stdout, stderr string
	}{
		{nil, "demo", "The publishers' own count: requests 3, records 2, duplicates 0.\n", "--home /demo"},
		{nil, "demo --terminal --monday", "monday true\n", ""},
		{noDisplay, "demo", "monday false\n", "runs in the terminal"},
		{noDisplay, "demo --json", `{"requests":3,"records":2,"duplicates":0}` + "\n", "monday false"},
	} {
		hooks := DemoHooks{DisplayProblem: func() error { return each.display }, Run: func(_ context.Context, order DemoOrder) (DemoTally, error) {
			if order.Story == nil {
				order.Started("/demo")
			} else {
				fmt.Fprintln(order.Story, "monday", order.Monday)
			}
			return DemoTally{Requests: 3, Records: 2}, nil
		}}
		code, stdout, stderr := runHooked(t, Program{Demo: hooks}, strings.Fields(each.args)...)
		if code != 0 || stdout != each.stdout || !strings.Contains(stderr, each.stderr) {
			t.Errorf("%s: exit %d, %q, %q", each.args, code, stdout, stderr)
		}
	}
}
