package cli

import "github.com/spf13/cobra"

// MaintenanceHooks works on a store that no service has open.
type MaintenanceHooks struct{}

func (a *app) maintenanceCommands() []*cobra.Command { return nil }
