// Command crs_run carries out one attempt of a job on a worker.
package main

import (
	"os"

	"crs/internal/runner"
)

func main() { os.Exit(runner.Main()) }
