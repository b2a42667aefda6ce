// Package simtest runs tapesim for a test, whose package must call testbed.Main.
package simtest

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"crs/internal/tapesim"
	"crs/internal/testbed" //nolint:depguard // only tests import this package
)

// Sim is a simulator that lasts as long as its test.
type Sim struct {
	HSI    string // the program
	Root   string
	t      testing.TB
	server *tapesim.Server
}

// Start serves a new folder with the given files on tape, each holding its own HPSS path.
// By default it runs 100,000 times as fast as a real library, and purges nothing by age.
func Start(t testing.TB, o tapesim.Options, paths ...string) Sim {
	t.Helper()
	o.Speed, o.PurgeAfter = cmp.Or(o.Speed, 1e5), cmp.Or(o.PurgeAfter, -1)
	s := Sim{Root: t.TempDir(), t: t}
	for _, p := range paths {
		s.Write(p, p)
	}
	server, err := tapesim.Start(s.Root, testbed.Program(t, "tapesim"), o)
	s.must(err)
	t.Cleanup(func() { s.must(server.Close()) })
	s.HSI, s.server = server.HSI(), server
	return s
}

// Write puts a file on tape.
func (s Sim) Write(path, content string) {
	s.t.Helper()
	local := filepath.Join(s.Root, path)
	s.must(os.MkdirAll(filepath.Dir(local), 0o777))
	s.must(os.WriteFile(local, []byte(content), 0o666))
}

// Pause stops simulated time.
func (s Sim) Pause() { s.must(s.control().Pause(s.t.Context())) }

// Resume starts it again.
func (s Sim) Resume() { s.must(s.control().Resume(s.t.Context())) }

// Purge drops files from the cache, or all if none is given.
func (s Sim) Purge(paths ...string) { s.must(s.control().Purge(s.t.Context(), paths...)) }

// REST returns the Tape REST API, for httptest to serve.
func (s Sim) REST(o tapesim.RESTOptions) http.Handler { return s.server.REST(o) }

// Command returns the staging command.
func (s Sim) Command() []string { return []string{testbed.Program(s.t, "tapesim"), "stage", s.Root} }

// Outage begins or ends an outage.
func (s Sim) Outage(down bool) { s.must(s.control().Outage(s.t.Context(), down)) }

// Inject makes a file's next requests go wrong, or all of them if times is 0.
func (s Sim) Inject(kind tapesim.FaultKind, path string, times int) {
	s.must(s.control().Inject(s.t.Context(), tapesim.Fault{Kind: kind, Path: path, Times: times}))
}

// Stats returns the library's counters.
func (s Sim) Stats() tapesim.Stats {
	stats, err := s.control().Stats(s.t.Context())
	s.must(err)
	return stats
}

// Await returns the counters once they meet a condition, and fails the test if they have not in a minute.
func (s Sim) Await(met func(tapesim.Stats) bool) tapesim.Stats {
	s.t.Helper()
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		if stats := s.Stats(); met(stats) {
			return stats
		} else if time.Since(start) > time.Minute {
			s.t.Fatalf("tapesim never got further than %+v", stats)
		}
	}
}

func (s Sim) control() tapesim.Control { return tapesim.Control{Root: s.Root} }

func (s Sim) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
