// Tapesim simulates an HPSS tape library over a folder of real files.
package main

import (
	"os"

	"crs/internal/tapesim"
)

func main() { os.Exit(tapesim.Main(os.Args[1:])) }
