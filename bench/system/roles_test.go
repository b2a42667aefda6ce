package system

import (
	"fmt"
	"os"
)

// A test binary that a benchmark has started in some role plays that, and runs no tests.
func init() {
	for variable, play := range map[string]func(string) error{scriptVar: beTool, crowdVar: beCrowd} {
		if value := os.Getenv(variable); value != "" {
			if err := play(value); err != nil {
				fmt.Fprintln(os.Stderr, err)
				os.Exit(1)
			}
			os.Exit(0)
		}
	}
}
