package cli

import "github.com/spf13/cobra"

func (a *app) postCommands() []*cobra.Command { return nil }
