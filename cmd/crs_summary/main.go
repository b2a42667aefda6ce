// Command crs_summary counts jobs by state.
package main

import "crs/internal/cli"

func main() { cli.Main(cli.SummaryCommand()) }
