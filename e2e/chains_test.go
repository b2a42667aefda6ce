package e2e

import (
	"fmt"
	"testing"

	"crs/internal/tapesim"
)

// step writes a job that makes one local file from another.
func (in *installation) step(name, from, to string, more ...string) string {
	in.Helper()
	files := []string{input(0, "LOCAL", in.path(from)), output(0, "NFS", in.path(to))}
	return in.job(name, `cat "$INPUT0" >"$OUTPUT0"; echo `+name+` >>"$OUTPUT0"`, append(files, more...)...)
}

func TestAChainRunsInOrder(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		chain := ids(in.run("crs_insert",
			in.step("nano", "udst.out", "nano.out"), in.step("udst", "raw", "udst.out", "[main]", "auto_remove = true")))
		in.await("ERROR", chain[1])
		in.awaitReason(chain[0], "upstream", `job 2 \(ERROR\)`)

		refusal := in.fails("crs_insert", in.step("loop", "nano.out", "raw")).stderr
		in.shows(refusal, `^loop:\d+: .*wait for itself: it reads ".*/nano.out", made from ".*/udst.out", made from ".*/raw", which it writes`)
		refusal = in.fails("crs_insert", in.step("hen", "egg.out", "hen.out"), in.step("egg", "hen.out", "egg.out")).stderr
		in.shows(refusal, `^hen:.*wait for itself`, `^egg:.*wait for itself`)

		in.stop()
		in.start()
		in.write("raw", "raw\n")
		in.run("crs_job", "-retry", chain[1])
		in.await("DONE", chain[0])
		in.holds("nano.out", "raw\nudst\nnano\n")
		in.run("crsctl", "check")
	})
}

func TestALateUpstreamTakesAJobOutOfTheWindow(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		library := in.hpss(tapesim.Options{}, "/raw/a")
		library.Pause()
		in.start()
		down := in.insert(in.step("down", "calib", "down.out", input(1, "HPSS", "/raw/a")))
		in.await("STAGING", down)
		up := in.create(in.step("up", "raw", "calib"))
		in.awaitReason(down, "upstream", `job 2 \(CREATED\)`)
		equal(in, "state", in.state(down), "QUEUED")

		library.Resume()
		in.run("crs_job", "-destroy", "-f", up)
		in.await("ERROR", down)
		in.shows(in.long(down), "^Error Code 40")
	})
}

func TestAnUpstreamOnALaterPage(t *testing.T) {
	on(t, func(in *installation) {
		in.write("raw", "raw\n")
		in.step("jobs/0000", "up.out", "down.out")
		for i := 1; i <= 1000; i++ {
			in.write(fmt.Sprintf("jobs/%04d", i), lines("[main]", "queue = low", "[exec-0]", "exec = /bin/true", fmt.Sprint("args = ", i)))
		}
		in.step("jobs/1001", "raw", "up.out")
		in.run("crs_qedit", "pause", "low")
		in.start()
		in.run("crs_insert", "jobs")
		in.await("DONE", "1")
		in.holds("down.out", "raw\njobs/1001\njobs/0000\n")
		equal(in, "jobs", in.summary(), counts{"DONE": 2, "QUEUED": 1000})
	}, embedded)
}

func TestALimitedProductionLeavesRoomForOthers(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.hpss(tapesim.Options{}, "/raw/a", "/raw/b", "/raw/c", "/raw/d", "/raw/e", "/raw/other")
		in.configure("staging.window_files = 4", "farm.slots = 3")
		gate := in.gate("run")
		template := in.job("template", gate.wait, input(0, "HPSS", "/raw/{{.run}}"))
		in.run("crs_prod", "create", "-limit", "1", "p", template, in.write("runs.csv", lines("run", "a", "b", "c", "d", "e")))
		in.start()
		in.await("RUNNING", "1")
		in.awaitReason("2", "production_limit", "1 job in the farm, and a limit of 1")
		in.awaitReason("5", "production_window", "")
		in.await("DONE", in.insert(in.job("other", "true", input(0, "HPSS", "/raw/other"))))
		equal(in, "jobs", in.summary(), counts{"RUNNING": 1, "STAGING": 2, "QUEUED": 2, "DONE": 1})
		in.run("crs_prod", "set", "-limit", "3", "p")
		in.await("RUNNING", "2", "3")
		gate.open()
		in.finish()
	})
}

func TestAFailingProductionPausesItself(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.hpss(tapesim.Options{}, "/raw/a", "/raw/b", "/raw/c", "/raw/d")
		in.configure("retry.pause_production_after = 4")
		template := in.job("template", "test -e "+in.path("mended"), input(0, "HPSS", "/raw/{{.run}}"))
		in.run("crs_prod", "create", "-limit", "1", "p", template, in.write("runs.csv", lines("run", "a", "b", "c", "d")))
		in.start()
		in.awaitReason("4", "production_paused", "2 jobs failed in a row, 2 with error 50: .*crs_prod go p")
		equal(in, "jobs", in.summary(), counts{"ERROR": 2, "QUEUED": 2})
		in.write("mended", "")
		in.run("crs_prod", "go", "p")
		in.finish()
	})
}

func TestARedoReachesDownstream(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		gate := in.gate("redo")
		template := in.job("template", "if test -e "+in.path("c.out")+"; then "+gate.wait+`; fi; echo a >"$OUTPUT0"`, output(0, "LOCAL", in.path("{{.run}}.out")))
		in.run("crs_prod", "create", "p", template, in.write("runs.csv", lines("run", "a")))
		in.run("crs_insert", in.step("b", "a.out", "b.out"), in.step("c", "b.out", "c.out"))
		in.start()
		in.finish()
		in.run("crs_qedit", "pause", "low")
		late := in.insert(in.step("late", "a.out", "late.out", "[main]", "queue = low"))
		in.awaitReason(late, "paused", "")

		in.run("crs_prod", "redo", "-f", "p", "a")
		in.run("crs_qedit", "resume", "low")
		in.awaitReason(late, "upstream", "")
		equal(in, "stale jobs", ids(in.run("crs_job", "-stat", "-stale")), []string{"2", "3"})
		in.shows(in.run("crs_job", "-long", "-verbose", "3"), "^Stale: ")
		gate.open()
		in.await("DONE", late)
	})
}
