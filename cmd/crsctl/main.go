// Command crsctl sets up, starts, stops and examines an installation.
package main

import (
	"crs/internal/cli"
	"crs/internal/cli/crsctl"
)

func main() { cli.Main(crsctl.Command()) }
