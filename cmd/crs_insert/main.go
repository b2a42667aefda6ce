// Command crs_insert creates jobs from job files and submits them.
package main

import "crs/internal/cli"

func main() { cli.Main(cli.InsertCommand()) }
