package e2e

import (
	"fmt"
	"testing"

	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
)

const tapes, filesPerTape = 3, 6

// scatter makes a library with one drive, and inserts a job for each file so that neighbours need different tapes.
func (in *installation) scatter() (library simtest.Sim) {
	in.Helper()
	var paths []string
	for i := range tapes * filesPerTape {
		paths = append(paths, fmt.Sprintf("/raw/%02d", i))
	}
	library = in.hpss(tapesim.Options{Drives: 1, FilesPerTape: filesPerTape}, paths...)
	for i := range paths {
		in.job(fmt.Sprintf("jobs/%02d", i), "true", input(0, "HPSS", paths[i%tapes*filesPerTape+i/tapes]))
	}
	in.run("crs_insert", "jobs")
	return library
}

// The simulator runs so fast that a drive dismounts between windows, so a window is a tape's worth.
func TestScatteredJobsTakeOneMountForEachTape(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		equal(in, "mounts", in.mountsInOrder("tape"), tapes)
	})
}

func TestCRSOrderTakesMoreMounts(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		if mounts := in.mountsInOrder("crs"); mounts < 2*tapes {
			in.Errorf("%d mounts of %d tapes", mounts, tapes)
		}
	})
}

// mountsInOrder stages the scattered jobs a window at a time, so that the count does not depend on timing.
func (in *installation) mountsInOrder(order string) int {
	library := in.scatter()
	in.configure(fmt.Sprint("staging.window_files = ", filesPerTape), fmt.Sprintf("staging.order = %q", order), "farm.slots = 6")
	library.Pause()
	in.start()
	for range tapes {
		library.Await(outstanding(filesPerTape))
		library.Resume()
		library.Await(func(s tapesim.Stats) bool { return s.Outstanding == 0 })
		library.Pause()
	}
	library.Resume()
	in.finish()
	return library.Stats().Mounts
}

func TestPartlyStagedJobGoesBeforeAnUntouchedOne(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		library := in.hpss(tapesim.Options{}, "/raw/a", "/raw/b", "/raw/c")
		library.Pause()
		in.configure("staging.window_files = 2", "staging.order = 'crs'")
		in.insert(in.job("first", "true", input(0, "HPSS", "/raw/a")))
		in.insert(in.job("untouched", "true", input(0, "HPSS", "/raw/b")))
		in.insert(in.job("partly", "true", input(0, "HPSS", "/raw/a"), input(1, "HPSS", "/raw/c")))
		in.start()
		equal(in, "first requests", library.Await(outstanding(2)).Requests, map[string]int{"/raw/a": 1, "/raw/c": 1})
		library.Resume()
		in.finish()
	})
}

func TestUrgentJobIsStagedFirst(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		library := in.hpss(tapesim.Options{FilesPerTape: 2}, "/raw/a", "/raw/b", "/raw/z")
		library.Pause()
		in.configure("staging.window_files = 1")
		in.insert(in.job("a", "true", input(0, "HPSS", "/raw/a")))
		in.insert(in.job("b", "true", input(0, "HPSS", "/raw/b")))
		id := in.insert(in.job("z", "true", input(0, "HPSS", "/raw/z"), "[main]", "priority = 7", "reason = calibration"))
		in.start()
		equal(in, "first request", library.Await(outstanding(1)).Requests, map[string]int{"/raw/z": 1})
		in.shows(in.run("crs_job", "-long", "-verbose", id), `^Priority: 7 \(calibration\)$`)
		in.shows(in.run("crs_job", "-long", "--json", id), `"priority":7,.*"reason":"calibration"`)
		library.Resume()
		in.finish()
	})
}

func TestPriorityOrdersAQueue(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.configure("farm.slots = 1")
		for _, priority := range []string{"1", "5", "8"} {
			in.insert(in.job("job"+priority, "echo "+priority+" >>"+in.path("order"), "[main]", "priority = "+priority, "reason = a test"))
		}
		in.shows(in.fails("crs_insert", in.job("pushy", "true", "[main]", "priority = 6")).stderr, `^pushy:5: priority "6" .*reason = `)
		in.start()
		in.finish()
		in.holds("order", "8\n5\n1\n")
	})
}

func TestUnreadableTapeHoldsUpOnlyItsOwnJobs(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		library := in.scatter()
		library.Inject(tapesim.Unreadable, "/raw/00", 0)
		in.configure("staging.window_files = 4", "farm.slots = 4")
		in.start()
		for i := range tapes * filesPerTape {
			if i%tapes != 0 {
				in.await("DONE", fmt.Sprint(i+1))
			}
		}
		equal(in, "jobs that are DONE", in.summary()["DONE"], (tapes-1)*filesPerTape)
		in.awaitReason("1", "ask_again", `from tape \w+ after 2 asks.*the last time, .`)
		in.awaitLine(`cannot read some files from HPSS .*files from tape \w+ are set aside`, func() string { return in.run("crsctl", "status") })
	})
}

func TestFileThatWasSetAsideHasItsLastAsk(t *testing.T) {
	on(t, func(in *installation) {
		library := in.hpss(tapesim.Options{}, "/raw/a")
		library.Inject(tapesim.Unreadable, "/raw/a", 0)
		in.configure("staging.deadline = '12s'")
		in.start()
		id := in.insert(in.job("job", "true", input(0, "HPSS", "/raw/a")))
		in.awaitReason(id, "error", `asked 3 times for it from tape \w+; the last time, .`)
		equal(in, "history", in.history(id), "CREATED QUEUED STAGING QUEUED STAGING ERROR")
	}, embedded)
}

func TestJobBiggerThanTheWindowRuns(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.hpss(tapesim.Options{}, "/raw/a", "/raw/b", "/raw/c")
		in.configure("staging.window_files = 2")
		in.start()
		in.insert(in.job("big", "true", input(0, "HPSS", "/raw/a"), input(1, "HPSS", "/raw/b"), input(2, "HPSS", "/raw/c")))
		in.finish()
	})
}

func TestMissingFileFailsItsJobBehindAFullWindow(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		library := in.hpss(tapesim.Options{}, "/raw/a")
		library.Pause()
		in.configure("staging.window_files = 1")
		in.start()
		in.await("STAGING", in.insert(in.job("first", "true", input(0, "HPSS", "/raw/a"))))
		id := in.insert(in.job("typo", "true", input(0, "HPSS", "/raw/b")))
		in.await("ERROR", id)
		in.awaitReason(id, "error", "error 20 .*input 0 could not be staged")
	})
}

func TestFileThatOutlivesTheCacheIsStagedAgain(t *testing.T) {
	on(t, func(in *installation) {
		library, gate := in.hpss(tapesim.Options{}, "/raw/a"), in.gate("run")
		in.configure("farm.slots = 1", "staging.cache_lifetime = '2s'")
		in.start()
		in.await("RUNNING", in.insert(in.job("in_the_way", gate.wait)))
		id := in.insert(in.job("job", "true", input(0, "HPSS", "/raw/a")))
		in.awaitReason(id, "slots_busy", "")
		library.Purge()
		library.Await(func(s tapesim.Stats) bool { return s.Requests["/raw/a"] == 2 })
		gate.open()
		in.finish()
		in.shows(in.long(id), "^Tries: 1$")
	}, embedded)
}

func TestPlanForecastsWhileSubmitdIsDown(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		library := in.scatter()
		library.Pause()
		in.shows(in.run("crsctl", "plan"), "^Jobs +18$", "^Files +18, of which 18 have no known position", "^Tapes +unknown$", "^Bytes +unknown$", "is a model", `job time +1h0m0s \(the default\)`)
		in.start()
		library.Await(outstanding(1))
		in.stop()
		type forecast struct {
			Jobs, Files, Tapes, Mounts int
			Unplaced                   int `json:"files_without_position"`
		}
		text := in.run("crsctl", "plan", "--json", "--drives", "1", "--slots", "2", "--job-time", "2h")
		equal(in, "forecast", decode[forecast](in, text), forecast{Jobs: 18, Files: 18, Tapes: tapes, Mounts: tapes})
		if hours := decode[struct{ Seconds float64 }](in, text).Seconds / 3600; hours < 18 || hours > 19 {
			in.Errorf("%.1f hours for 18 jobs of 2 hours in 2 slots", hours)
		}
		mounts := func(order string) int {
			return decode[forecast](in, in.run("crsctl", "plan", "--json", "--drives", "1", "--window", "6", "--order", order)).Mounts
		}
		if tape, crs := mounts("tape"), mounts("CRS"); tape >= crs {
			in.Errorf("%d mounts in tape order, and %d in CRS's", tape, crs)
		}
		for _, option := range []string{"--drives", "--slots", "--window", "--order"} {
			in.shows(in.fails("crsctl", "plan", option, "0").stderr, option+` must be (from 1 to \d+|at least 1|tape or crs)($|[^,\d])`)
		}
	})
}

func TestNewSharesNeedNoRestartAndKillNothing(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.configure("farm.slots = 2")
		first, later := in.gate("first"), in.gate("later")
		in.start()
		running := []string{in.insert(in.job("a", first.wait)), in.insert(in.job("b", first.wait))}
		in.await("RUNNING", running...)
		for i := range 4 {
			in.insert(in.job(fmt.Sprint("job", i), later.wait, "[main]", "queue = "+[]string{"high", "low"}[i/2]))
		}
		in.run("crs_qedit", "set", "low", "40")
		in.awaitReason("5", "slots_busy", "share of 1.9 slots")
		first.open()
		in.await("RUNNING", "5", "6")
		equal(in, "high", in.summary("-queue", "high"), counts{"QUEUED": 2})
		for _, id := range running {
			in.shows(in.long(id), "^Status: DONE ", "^Tries: 1$")
		}
		later.open()
		in.finish()
	})
}
