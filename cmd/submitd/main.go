// Command submitd stages the inputs of jobs and runs them on the farm.
package main

import (
	"crs/internal/cli"
	"crs/internal/daemon"
	"crs/submitd"
)

func main() {
	cli.Main(daemon.Submitd.Command(daemon.SubmitdSummary, submitd.Run))
}
