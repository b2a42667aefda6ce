package e2e

import (
	"fmt"
	"testing"

	"crs/internal/tapesim"
)

func outstanding(n int) func(tapesim.Stats) bool {
	return func(s tapesim.Stats) bool { return s.Outstanding >= n }
}

func TestNoSlotBeforeInputsAreStaged(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		tape := in.hpss(tapesim.Options{}, "/raw/a.daq")
		tape.Pause()
		in.configure("farm.slots = 1")
		in.start()
		waiting := in.insert(in.job("from_tape", "true", input(0, "HPSS", "/raw/a.daq")))
		tape.Await(outstanding(1))

		in.run("crs_insert", "--wait", in.job("overtakes", "true"))
		in.awaitEmptyFarm()
		in.shows(in.long(waiting), "^Status: STAGING ", "^Tries: 0$")
		tape.Resume()
		in.finish()
	})
}

func TestMostWantedFileIsRequestedFirstAndOnce(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		// Each has a tape of its own, as the order along one tape would come first.
		tape := in.hpss(tapesim.Options{FilesPerTape: 1}, "/raw/a_lonely", "/raw/b_popular", "/raw/c_lonely")
		tape.Pause()
		in.configure("staging.window_files = 1")
		for i, name := range []string{"a_lonely", "b_popular", "b_popular", "b_popular", "c_lonely"} {
			in.insert(in.job(fmt.Sprint("job", i), `grep -q `+name+` "$INPUT0"`, input(0, "HPSS", "/raw/"+name)))
		}
		in.start()
		equal(in, "first request", tape.Await(outstanding(1)).Requests, map[string]int{"/raw/b_popular": 1})
		tape.Resume()
		in.finish()
		equal(in, "requests", tape.Stats().Requests, map[string]int{"/raw/a_lonely": 1, "/raw/b_popular": 1, "/raw/c_lonely": 1})
	})
}

func TestWindowBoundsTheRequests(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		tape := in.hpss(tapesim.Options{})
		tape.Pause()
		in.configure("staging.window_files = 3")
		in.start()
		for i := range 7 {
			file := fmt.Sprint("/raw/", i)
			tape.Write(file, "events")
			in.job(fmt.Sprint("jobs/", i), "true", input(0, "HPSS", file))
		}
		in.run("crs_insert", "jobs")
		tape.Await(outstanding(3))
		equal(in, "with a full window", in.summary(), counts{"STAGING": 3, "QUEUED": 4})
		tape.Resume()
		in.finish()
		equal(in, "most requests at one time", tape.Stats().PeakOutstanding, 3)
	})
}
