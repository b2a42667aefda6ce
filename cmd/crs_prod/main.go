// Command crs_prod makes and steers productions: a job for each row of a table.
package main

import (
	"crs/internal/cli"
	"crs/internal/cli/crsprod"
)

func main() { cli.Main(crsprod.Command()) }
