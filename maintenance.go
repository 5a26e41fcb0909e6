package main

import "github.com/indoubt/indoubt/ui/cli"

func maintenanceHooks() cli.MaintenanceHooks { return cli.MaintenanceHooks{} }
