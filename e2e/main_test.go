// Package e2e drives the built commands as a user would, on both stacks:
// embedded (SQLite and the local farm) and production (MariaDB and HTCondor).
// Only HPSS is simulated.
//
//	go test ./e2e -run /embedded                       one stack
//	go test ./e2e -run Campaign/production -jobs 500   a larger campaign
//
// The harness is installation_test.go (setting up and tearing down),
// commands_test.go (running commands and reading their output) and
// fixtures_test.go (job files, gates and checks). Each other file is one topic.
package e2e

import (
	"flag"
	"log"
	"testing"

	"crs/internal/testbed"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more than one to a core may run. -parallel overrides this.
	if err := flag.Set("test.parallel", "8"); err != nil {
		log.Fatal(err)
	}
	testbed.Main(m)
}

// stack is a database and a farm.
type stack string

const (
	embedded   stack = "embedded"
	production stack = "production"
)

// onBothStacks runs a test once on each stack.
func onBothStacks(t *testing.T, test func(*installation)) { on(t, test, embedded, production) }

// on runs a test in parallel with all others, with a new installation on each of the stacks.
func on(t *testing.T, test func(*installation), stacks ...stack) {
	t.Parallel()
	for _, s := range stacks {
		t.Run(string(s), func(t *testing.T) {
			t.Parallel()
			test(install(t, s))
		})
	}
}
