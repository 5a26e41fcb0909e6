package main

import "github.com/indoubt/indoubt/ui/cli"

func demoHooks() cli.DemoHooks { return cli.DemoHooks{} }

func autostartHooks() cli.AutostartHooks { return cli.AutostartHooks{} }
