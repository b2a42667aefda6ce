package submitd

// The simulation runs the real scheduler on the real tables, in virtual time,
// against a farm, a tape system and users that do the worst that their
// contracts allow. A seed decides everything, so a failure can be replayed:
//
//	make simulate SEED=1234

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"crs/schema"
)

var (
	seeds   = flag.Int("seeds", 300, "how many seeds to simulate")
	oneSeed = flag.Int("seed", 0, "simulate only this seed, and print its trace")
)

// tellingSeeds have each found a fault, and run however few seeds are asked for.
var tellingSeeds = []int{1026, 1605, 2178, 2996, 4509, 4728, 8254, 9670}

func TestSimulation(t *testing.T) {
	tables := emptyTables(t)
	if *oneSeed != 0 {
		simulate(t, *oneSeed, tables, t.Output())
		return
	}
	for seed := 1; seed <= max(*seeds, slices.Max(tellingSeeds)); seed++ {
		if seed > *seeds && !slices.Contains(tellingSeeds, seed) {
			continue
		}
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			simulate(t, seed, tables, io.Discard)
		})
	}
}

func TestSimulationRepeats(t *testing.T) {
	tables := emptyTables(t)
	for seed := 1; seed <= 10; seed++ {
		var first, second strings.Builder
		simulate(t, seed, tables, &first)
		simulate(t, seed, tables, &second)
		again := strings.Split(second.String(), "\n")
		for i, line := range strings.Split(first.String(), "\n") {
			if line != again[i] {
				t.Fatalf("two runs of seed %d part at line %d:\n%s\n%s", seed, i+1, line, again[i])
			}
		}
	}
}

// emptyTables returns a migrated database, as a copy is much quicker than a migration.
func emptyTables(t *testing.T) []byte {
	file := filepath.Join(quickDir(t), "crs.db")
	must(t, get(schema.Open(context.Background(), "", file)).or(t).Close())
	return get(os.ReadFile(file)).or(t)
}

// quickDir is a temporary folder in memory, where commits cost no disk time.
func quickDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "crs-sim-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	return dir
}

func simulate(t *testing.T, seed int, tables []byte, trace io.Writer) {
	synctest.Test(t, func(t *testing.T) {
		defer func() {
			if cause := recover(); cause != nil {
				t.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		newWorld(t, seed, tables, trace).run()
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fallible is the return of a call that the simulation itself relies on.
type fallible[T any] struct {
	value T
	err   error
}

func get[T any](value T, err error) fallible[T] { return fallible[T]{value, err} }

func (f fallible[T]) or(t *testing.T) T {
	t.Helper()
	must(t, f.err)
	return f.value
}
