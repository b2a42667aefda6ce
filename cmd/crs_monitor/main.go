// Command crs_monitor serves the web monitor.
package main

import (
	"crs/internal/cli"
	"crs/internal/daemon"
	"crs/internal/monitor"
)

func main() {
	cli.Main(daemon.Monitor.Command(daemon.MonitorSummary, monitor.Run))
}
