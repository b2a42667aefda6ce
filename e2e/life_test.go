package e2e

import (
	"testing"

	"crs/internal/tapesim"
)

func TestLifeOfAJob(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		tape := in.hpss(tapesim.Options{}, "/raw/run7.daq")
		tape.Pause()
		in.start()
		gate := in.gate("run")
		id := in.create(in.job("reco", gate.wait+`; tr a-z A-Z <"$INPUT0" >"$OUTPUT0"`,
			input(0, "HPSS", "/raw/run7.daq"), output(0, "HPSS", "/reco/new/run7.root")))
		in.shows(in.long(id), "^Status: CREATED ", "^Tries: 0$", "^Input 0: HPSS NULL ", "^Output 0: HPSS NULL ")

		in.run("crs_job", "-submit", id)
		in.await("STAGING", id)
		in.awaitLine("^Input 0: HPSS STAGING ", func() string { return in.long(id) })

		tape.Resume()
		in.await("RUNNING", id)
		in.shows(in.long(id), `^Machine: \w`, "^Tries: 1$", "^Input 0: HPSS DONE ", "^Output 0: HPSS NULL ")

		gate.open()
		in.await("DONE", id)
		in.shows(in.long(id), "^Status: DONE ", "^Tries: 1$", "^Input 0: HPSS DONE ", "^Output 0: HPSS DONE ")
		in.lacks(in.long(id), "Error")
		equal(in, "history", in.history(id), "CREATED QUEUED STAGING SUBMITTED IMPORTING RUNNING EXPORTING DONE")
		in.holds(tape.Root+"/reco/new/run7.root", "/RAW/RUN7.DAQ")
		equal(in, "files at the destination", in.list(tape.Root+"/reco/new"), []string{"run7.root"})
	})
}

func TestJobsFinishWhileBothDaemonsAreDown(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		gate := in.gate("run")
		script := lines("echo before", "echo $CRS_JOB_NAME >>"+in.path("runs"), gate.wait, "echo after")
		good := in.insert(in.job("good", script+`echo result >"$OUTPUT0"`, output(0, "LOCAL", "out/result")))
		bad := in.insert(in.job("bad", script+"exit 3"))
		in.await("RUNNING", good, bad)

		in.stop()
		gate.open()
		in.eventually("the jobs to leave the farm", func() (bool, string) { return len(in.inFarm()) == 0, "" })
		in.holds("out/result", "result\n")
		late := in.insert(in.job("late", "true"))
		equal(in, "a job inserted meanwhile", in.state(late), "QUEUED")

		in.start()
		in.await("DONE", good, late)
		in.await("ERROR", bad)
		equal(in, "history", in.history(good), "CREATED QUEUED SUBMITTED IMPORTING RUNNING EXPORTING DONE")
		in.shows(in.long(bad), "^Error Code 50: exec-0 exited with status 3$")
		in.shows(in.read("runs"), "^good$", "^bad$")
		in.shows(in.log(good), "^before$", "^after$")
	})
}

func TestAutoRemove(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		removed := lines("[main]", "auto_remove = yes")
		good := in.job("good", `echo said; echo result >"$OUTPUT0"`, removed, output(0, "LOCAL", "out/result"))
		id := ids(in.run("crs_insert", "--wait", good))[0]
		in.holds("out/result", "result\n")
		in.eventually("the job to be forgotten", func() (bool, string) {
			listing := in.run("crs_job", "-stat")
			return listing == "", listing
		})
		in.shows(in.log(id), "^said$")
		in.run("crs_job", "-wait", id)

		in.fails("crs_insert", "--wait", in.job("bad", "exit 1", removed))
		equal(in, "jobs kept", in.summary(), counts{"ERROR": 1})
	})
}
