package backends_test

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"crs/internal/storage"
	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
	"crs/internal/testbed"
	"crs/stager"
	"crs/stager/backends"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// rig is a back end before a library with /t/a and /t/b on one tape, and /u/c on another.
type rig struct {
	*testing.T
	stager.Backend
	sim   simtest.Sim
	store storage.Config
}

func conform(t *testing.T, test func(*rig)) {
	t.Parallel()
	for _, kind := range []string{"hsi", "rest", "command"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := &rig{T: t, sim: simtest.Start(t, tapesim.Options{FilesPerTape: 2}, "/t/a", "/t/b", "/u/c")}
			r.store.Staging.Kind = kind
			switch kind {
			case "hsi":
				r.store.HSI = r.sim.HSI
			case "rest":
				server := httptest.NewServer(r.sim.REST(tapesim.RESTOptions{MaxFiles: 7}))
				t.Cleanup(server.Close)
				r.store.Staging.URL = server.URL
			case "command":
				r.store.Staging.Command = r.sim.Command()
			}
			r.open()
			t.Cleanup(func() { r.must(r.Close()) })
			test(r)
		})
	}
}

func (r *rig) open() {
	var err error
	r.Backend, err = backends.Open(r.store)
	r.must(err)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) request(paths ...string) []stager.Request {
	r.Helper()
	requests, err := r.Request(r.Context(), paths)
	r.must(err)
	return requests
}

func statesOf(statuses []stager.Status) (states []stager.State) {
	for _, s := range statuses {
		states = append(states, s.State)
	}
	return states
}

// await polls until only those requests are pending that should be, and checks the states of all.
func (r *rig) await(requests []stager.Request, want ...stager.State) []stager.Status {
	r.Helper()
	got := slices.Repeat([]stager.Status{{State: stager.Pending}}, len(requests))
	for start := time.Now(); time.Since(start) < 30*time.Second; {
		statuses, err := r.Poll(r.Context(), requests)
		r.must(err)
		for i, s := range statuses {
			if got[i].State == stager.Pending {
				got[i] = s
			}
		}
		if slices.Equal(statesOf(got), want) {
			return got
		}
	}
	r.Fatalf("statuses = %+v, want %v", got, want)
	return nil
}

func TestLocateJudgesEachFile(t *testing.T) {
	conform(t, func(r *rig) {
		r.await(r.request("/t/b"), stager.OnDisk)
		got, err := r.Locate(r.Context(), []string{"/u//c", "/nope", "/t/b", "/t", "/t/a", "/bad\n\xff"})
		r.must(err)
		want := []stager.State{stager.OnTape, stager.Failed, stager.OnDisk, stager.Failed, stager.OnTape, stager.Failed}
		if !slices.Equal(statesOf(got), want) || !strings.Contains(got[1].Reason, "o such file") {
			r.Errorf("got %+v", got)
		}
	})
}

func TestOneMissingFileInALongBatch(t *testing.T) {
	conform(t, func(r *rig) {
		var paths []string
		for i := range 40 {
			paths = append(paths, fmt.Sprint("/v/", i))
			r.sim.Write(paths[i], "events")
		}
		want := slices.Repeat([]stager.State{stager.OnDisk}, len(paths))
		paths[17], want[17] = "/nope", stager.Failed
		r.await(r.request(paths...), want...)
	})
}

func TestFaultsBefallOnlyTheirFiles(t *testing.T) {
	for kind, want := range map[tapesim.FaultKind]stager.State{tapesim.Stuck: stager.Pending, tapesim.Hollow: stager.OnTape, tapesim.Dropped: stager.OnTape} {
		t.Run(string(kind), func(t *testing.T) {
			conform(t, func(r *rig) {
				r.sim.Inject(kind, "/t/a", 1)
				requests := r.request("/t/a", "/t/b")
				if got := r.await(requests, want, stager.OnDisk); got[0].Outage {
					r.Error("the fault was taken for an outage")
				}
				r.must(r.Cancel(r.Context(), requests[:1]))
				r.await(r.request("/t/a"), stager.OnDisk)
			})
		})
	}
}

func TestUnreadableTape(t *testing.T) {
	conform(t, func(r *rig) {
		r.sim.Inject(tapesim.Unreadable, "/t/a", 0)
		got := r.await(r.request("/t/a", "/t/b", "/u/c"), stager.OnTape, stager.OnTape, stager.OnDisk)
		if !strings.Contains(got[1].Reason, "error") || got[1].Outage {
			r.Errorf("got %+v, want the tape's error", got[1])
		}
	})
}

func TestNothingIsLeftAfterCancelAndRelease(t *testing.T) {
	conform(t, func(r *rig) {
		arrived := r.request("/t//a", "/t/b")
		r.await(arrived, stager.OnDisk, stager.OnDisk)
		r.sim.Pause()
		waiting := r.request("/u/c")
		r.sim.Await(func(s tapesim.Stats) bool { return s.Outstanding == 1 })
		for range 2 {
			r.must(r.Release(r.Context(), []stager.Request{arrived[0], {Path: "/t/a", Handle: "unknown"}}))
			r.must(r.Cancel(r.Context(), append(waiting, arrived[1])))
		}
		r.sim.Await(func(s tapesim.Stats) bool { return s.Outstanding+s.Pins == 0 })
		r.await(waiting, stager.OnTape)
	})
}

func TestAnOutageSaysNothingOfFiles(t *testing.T) {
	conform(t, func(r *rig) {
		r.sim.Pause()
		requests := r.request("/t/a")
		r.sim.Await(func(s tapesim.Stats) bool { return s.Outstanding == 1 })
		r.sim.Outage(true)
		_, locateErr := r.Locate(r.Context(), []string{"/t/a"})
		_, pollErr := r.Poll(r.Context(), requests)
		if locateErr == nil || pollErr == nil || !strings.Contains(pollErr.Error(), "is down") {
			r.Errorf("got %v and %v, want errors", locateErr, pollErr)
		}
		r.sim.Outage(false)
		r.sim.Resume()
		r.await(requests, stager.OnDisk)
	})
}

func TestRequestsOfAnEarlierProcess(t *testing.T) {
	conform(t, func(r *rig) {
		r.sim.Pause()
		requests := r.request("/t/a")
		r.must(r.Close())
		r.open()
		want := stager.Pending
		if r.store.Staging.Kind == "hsi" { // whose requests end with their session
			want = stager.OnTape
		}
		r.await(requests, want)
	})
}

func TestValidate(t *testing.T) {
	for want, c := range map[string]stager.Config{
		"command, hsi, none, rest":    {Kind: "srm"},
		"staging.url does not belong": {URL: "https://127.0.0.1"},
		"program's full path":         {Kind: "Command", Command: []string{"stage"}},
		"an address such as":          {Kind: "rest"},
		"no password":                 {Kind: "rest", URL: "https://me:secret@127.0.0.1"},
		"token could be read":         {Kind: "rest", URL: "http://tape.invalid", TokenFile: "/token"},
		"token_file must be a full":   {Kind: "rest", URL: "https://127.0.0.1", TokenFile: "token"},
		"disk_lifetime":               {Kind: "rest", URL: "https://127.0.0.1", DiskLifetime: "PT1H"},
	} {
		if err := backends.Validate(storage.Config{Staging: c}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
