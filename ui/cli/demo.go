package cli

import "github.com/spf13/cobra"

// DemoHooks runs the demo.
type DemoHooks struct{}

func (a *app) demoCommands() []*cobra.Command { return nil }
