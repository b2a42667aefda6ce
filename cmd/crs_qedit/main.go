// Command crs_qedit lists and edits queues.
package main

import "crs/internal/cli"

func main() { cli.Main(cli.QeditCommand()) }
