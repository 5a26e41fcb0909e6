package cli

import "github.com/spf13/cobra"

// AutostartHooks starts the service at login.
type AutostartHooks struct{}

func (a *app) autostartCommands() []*cobra.Command { return nil }
