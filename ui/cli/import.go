package cli

import "github.com/spf13/cobra"

func (a *app) importCommands() []*cobra.Command { return nil }
