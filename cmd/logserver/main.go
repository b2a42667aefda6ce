// Command logserver takes live logs and states from running jobs.
package main

import (
	"crs/internal/cli"
	"crs/internal/daemon"
)

func main() {
	cli.Main(daemon.Logserver.Command(daemon.LogserverSummary, serve))
}
