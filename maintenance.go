package main

import (
	"github.com/indoubt/indoubt/reconciler/service"
	"github.com/indoubt/indoubt/ui/cli"
)

func maintenanceHooks() cli.MaintenanceHooks {
	return cli.MaintenanceHooks{Closed: func(home string) service.ClosedHome {
		return service.NewClosedHome(service.Options{Home: home, Version: version()})
	}}
}
