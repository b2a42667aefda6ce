// Command crs_kill stops jobs.
package main

import "crs/internal/cli"

func main() { cli.Main(cli.KillCommand()) }
