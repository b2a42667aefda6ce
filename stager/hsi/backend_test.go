package hsi_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
	"crs/internal/testbed"
	"crs/stager"
	"crs/stager/hsi"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func open(t *testing.T, program string, connections int) *hsi.Backend {
	b := hsi.New(program, nil, connections)
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func request(t *testing.T, b *hsi.Backend, paths ...string) []stager.Request {
	t.Helper()
	requests, err := b.Request(t.Context(), paths)
	if err != nil {
		t.Fatal(err)
	}
	return requests
}

func poll(t *testing.T, b *hsi.Backend, requests []stager.Request) (states []stager.State) {
	t.Helper()
	statuses, err := b.Poll(t.Context(), requests)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range statuses {
		states = append(states, s.State)
	}
	return states
}

// settle polls until no request is pending, and checks how they ended.
func settle(t *testing.T, b *hsi.Backend, requests []stager.Request, want ...stager.State) {
	t.Helper()
	got := poll(t, b, requests)
	for start := time.Now(); slices.Contains(got, stager.Pending) && time.Since(start) < time.Minute; {
		got = poll(t, b, requests)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("states = %v, want %v", got, want)
	}
}

func TestLocate(t *testing.T) {
	sim := simtest.Start(t, tapesim.Options{FilesPerTape: 2}, "/d/a", "/d/b", "/e/a")
	got, err := open(t, sim.HSI, 0).Locate(t.Context(), []string{"/e//a", "/nope", "/d/b", "/d"})
	want := []stager.Status{
		{Place: stager.Place{Tape: "T00002", Position: 1, Size: 4}},
		{State: stager.Failed, Reason: "ls: No such file or directory [-2: HPSS_ENOENT]"},
		{Place: stager.Place{Tape: "T00001", Position: 2, Size: 4}},
		{State: stager.Failed, Reason: "it is a folder, not a file"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestBadFilesDoNotFailTheirBatch(t *testing.T) {
	b := open(t, simtest.Start(t, tapesim.Options{}, "/a", "/b").HSI, 0)
	settle(t, b, request(t, b, "/a", "/nope", "/x;delete /a", "/b"), stager.OnDisk, stager.Failed, stager.Failed, stager.OnDisk)
}

func TestTheLibrarySeesATricklingWindowWhole(t *testing.T) {
	var paths []string
	for i := range 1500 {
		paths = append(paths, fmt.Sprintf("/raw/%04d.daq", i))
	}
	for _, connections := range []int{2, 3, 10} {
		t.Run(fmt.Sprint(connections, " connections"), func(t *testing.T) {
			sim := simtest.Start(t, tapesim.Options{FilesPerTape: 100}, paths...)
			sim.Pause()
			b := open(t, sim.HSI, connections)
			var requests []stager.Request
			for some := range slices.Chunk(paths, 50) {
				requests = append(requests, request(t, b, some...)...)
				if states := poll(t, b, requests[:1]); states[0] != stager.Pending {
					t.Fatalf("the first request is in state %v", states[0])
				}
			}
			sim.Await(func(s tapesim.Stats) bool { return s.Outstanding == len(paths) })
			sim.Resume()
			settle(t, b, requests, slices.Repeat([]stager.State{stager.OnDisk}, len(paths))...)
			// The simulator notices a killed session a moment after its successor may have started.
			if s := sim.Stats(); s.Mounts != 15 || s.PeakConnections > connections+1 {
				t.Errorf("%d mounts and %d connections, want 15 and at most %d", s.Mounts, s.PeakConnections, connections)
			}
		})
	}
}

func TestFilesAreReportedBeforeTheirSessionEnds(t *testing.T) {
	sim := simtest.Start(t, tapesim.Options{}, "/a", "/b")
	b := open(t, sim.HSI, 0)
	settle(t, b, request(t, b, "/a"), stager.OnDisk)
	sim.Pause()
	requests := request(t, b, "/a", "/b")
	if got := poll(t, b, requests); !slices.Equal(got, []stager.State{stager.OnDisk, stager.Pending}) {
		t.Errorf("states = %v", got)
	}
	sim.Purge("/a")
	settle(t, b, requests[:1], stager.OnTape)
	request(t, b, "/a")
	sim.Resume()
	settle(t, b, requests, stager.OnDisk, stager.OnDisk)
}

func TestCancelAndCloseEndSessions(t *testing.T) {
	sim := simtest.Start(t, tapesim.Options{}, "/a", "/b")
	sim.Pause()
	b := open(t, sim.HSI, 0)
	requests := append(request(t, b, "/a"), request(t, b, "/b")...)
	sim.Await(func(s tapesim.Stats) bool { return s.Outstanding == 2 })
	if err := b.Cancel(t.Context(), requests[:1]); err != nil {
		t.Fatal(err)
	}
	sim.Await(func(s tapesim.Stats) bool { return s.Connections == 1 })
	if err := b.Close(); err != nil {
		t.Fatal(err)
	}
	sim.Await(func(s tapesim.Stats) bool { return s.Connections == 0 })
	settle(t, open(t, sim.HSI, 0), requests, stager.OnTape, stager.OnTape)
}

func TestAFailedSessionDropsItsRequestsAndSaysWhy(t *testing.T) {
	sim := simtest.Start(t, tapesim.Options{}, "/a")
	program := filepath.Join(t.TempDir(), "hsi")
	script := "#!/bin/sh\nif grep -q stage commands; then echo staging is down; exit 64; fi\nexec " + sim.HSI + ` "$@"`
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	b := open(t, program, 0)
	settle(t, b, request(t, b, "/a"), stager.OnTape)
	if _, err := b.Request(t.Context(), []string{"/a"}); err == nil || !strings.Contains(err.Error(), "staging is down") {
		t.Errorf("got %v, want the session's error", err)
	}
	request(t, b, "/a")
}

func TestTheEndOfASessionIsNews(t *testing.T) {
	sim := simtest.Start(t, tapesim.Options{}, "/d/a")
	b := open(t, sim.HSI, 0)
	sim.Pause()
	requests := request(t, b, "/d/a")
	sim.Await(func(s tapesim.Stats) bool { return s.Outstanding == 1 })
	if b.News() {
		t.Error("there is news before the file has come")
	}
	sim.Resume()
	sim.Await(func(tapesim.Stats) bool { return b.News() })
	if got := poll(t, b, requests); got[0] != stager.OnDisk || b.News() {
		t.Errorf("after the news the file is %v, or the news is repeated", got)
	}
}
