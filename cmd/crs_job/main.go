// Command crs_job creates, lists, changes and waits for jobs.
package main

import "crs/internal/cli"

func main() { cli.Main(cli.JobCommand()) }
