package e2e

import (
	"fmt"
	"testing"
)

func TestQueuesAreListedAndEdited(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.shows(in.run("crs_qedit"), `^low +-2 +25\.28`, `^default +0 +33\.45`, `^high +1\.5 +41\.27`)
		urgent := in.job("urgent", "true", "[main]", "queue = highest")
		in.shows(in.fails("crs_insert", urgent).stderr, `^urgent:5: .*"highest"`)

		in.run("crs_qedit", "add", "highest", "4")
		in.run("crs_qedit", "set", "low", "-3")
		in.shows(in.run("crs_qedit"), `^low +-3 +14\.16`, `^highest +4 +37\.72`)
		id := in.insert(urgent)
		in.fails("crs_qedit", "remove", "highest")
		in.run("crs_job", "-destroy", "-f", id)
		in.run("crs_qedit", "remove", "highest")
		in.lacks(in.run("crs_qedit"), "highest")
	})
}

// The manual's example, with 12 slots for its 100. The shares are 3, 4 and 5, and low has one job.
// Its two spare slots both go to high; in proportion, default would have one of them.
func TestSpareSlotsGoInPriorityOrder(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.configure("farm.slots = 12")
		gate := in.gate("run")
		for queue, jobs := range map[string]int{"low": 1, "default": 12, "high": 12} {
			for i := range jobs {
				in.job(fmt.Sprint("jobs/", queue, i), gate.wait, "[main]", "queue = "+queue)
			}
		}
		in.run("crs_insert", "jobs")
		in.start()
		in.eventually("12 running jobs", func() (bool, string) {
			now := in.summary()
			return now["RUNNING"] >= 12, fmt.Sprint(now)
		})
		equal(in, "low", in.summary("-queue", "low"), counts{"RUNNING": 1})
		equal(in, "default", in.summary("-queue", "default"), counts{"RUNNING": 4, "QUEUED": 8})
		equal(in, "high", in.summary("-queue", "high"), counts{"RUNNING": 7, "QUEUED": 5})
		in.run("crs_job", "-destroy", "-f", "-s", "QUEUED")
		gate.open()
		in.finish()
	})
}

func TestPauseAndResume(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		gate := in.gate("run")
		running := in.insert(in.job("running", gate.wait, "[main]", "queue = high"))
		in.await("RUNNING", running)
		in.run("crs_qedit", "pause", "high")
		paused := in.insert(in.job("paused", "true", "[main]", "queue = high"))
		other := in.insert(in.job("other", "true", "[main]", "queue = low"))
		gate.open()
		in.await("DONE", running, other)
		equal(in, "a job in the paused queue", in.state(paused), "QUEUED")
		in.run("crs_qedit", "resume", "high")
		in.await("DONE", paused)
	})
}

func TestJobsTooBigForThePoolHideNoOthers(t *testing.T) {
	on(t, func(in *installation) {
		in.configure("farm.slots = 2")
		in.start()
		wide := in.insert(in.job("wide", "true", "[main]", "cpus = 64"))
		deep := in.insert(in.job("deep", "true", "[main]", "memory = 900GB"))
		in.await("DONE", in.insert(in.job("ordinary", "true")))
		equal(in, "the big jobs", in.state(wide)+" "+in.state(deep), "QUEUED QUEUED")
		in.shows(in.run("crsctl", "status"), `2 jobs ask for more than any machine has \(16 cores, 32 GiB\)`)
	}, production)
}
