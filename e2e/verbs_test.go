package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestVerbsOnIdsAndStates(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		a, b := in.create(in.job("a", "true")), ids(in.run("crs_job", "-c", in.job("b", "true")))[0]
		c, d := in.create(in.job("c", "true")), ids(in.run("crs_job", "-insert", in.job("d", "true")))[0]
		equal(in, "at first", in.summary(), counts{"CREATED": 3, "QUEUED": 1})

		// The daemons are down, so only the commands move jobs.
		for _, step := range []struct{ command, states string }{
			{"crs_job -submit " + a, "QUEUED CREATED CREATED QUEUED"},
			{"crs_job -kill -f -s QUEUED", "KILLED CREATED CREATED KILLED"},
			{"crs_job -submit -s CREATED", "KILLED QUEUED QUEUED KILLED"},
			{"crs_job -reset " + d, "KILLED QUEUED QUEUED CREATED"},
			{"crs_kill " + b, "KILLED KILLED QUEUED CREATED"},
			{"crs_job --reset -s KILLED", "CREATED CREATED QUEUED CREATED"},
			{"crs_job -reset -s HELD", "CREATED CREATED QUEUED CREATED"},
			{"! crs_job -reset " + c, "CREATED CREATED QUEUED CREATED"},
			{"! crs_job -kill -f", "CREATED CREATED QUEUED CREATED"},
			{"! crs_job -kill -f 999", "CREATED CREATED QUEUED CREATED"},
			{"crs_job -kill " + a + "-" + b, "KILLED KILLED QUEUED CREATED"},
			{"crs_job -destroy -f " + a, "KILLED QUEUED CREATED"},
			{"crs_job -destroy -f -s KILLED", "QUEUED CREATED"},
		} {
			in.sh(step.command)
			equal(in, "after "+step.command, in.sh("crs_job -stat | awk '{print $2}' | xargs"), step.states)
		}

		in.start()
		in.await("DONE", c)
		equal(in, "a job that was never submitted", in.state(d), "CREATED")
		in.run("crs_job", "-destroy", "-f", "-s", "DONE")
		in.run("crs_job", "-destroy", "-f", d)
		if id := in.create("a"); slices.Contains([]string{a, b, c, d}, id) {
			in.Errorf("id %s was used again", id)
		}
	})
}

func TestKillStopsTheWholeProcessTree(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		id, pids := in.startTree()
		in.run("crs_kill", id)
		equal(in, "state", in.state(id), "KILLED")
		in.awaitEmptyFarm()
		equal(in, "processes left", alive(pids), nil)
		equal(in, "history", in.history(id), "CREATED QUEUED SUBMITTED IMPORTING RUNNING KILLED")
		equal(in, "outputs", in.list("out"), nil)
	})
}

func TestDestroyedJobLeavesTheFarm(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		id, pids := in.startTree()
		equal(in, "attempts in the farm", len(in.inFarm()), 1)
		in.run("crs_job", "-destroy", "-f", id)
		in.awaitEmptyFarm()
		equal(in, "processes left", alive(pids), nil)
		equal(in, "jobs", in.summary(), counts{})
	})
}

// startTree runs a job that has begun its output, and has a child, an orphan and a daemon in a session of its own.
func (in *installation) startTree() (id string, pids []string) {
	in.Helper()
	note := " >>" + in.path("pids")
	id = in.insert(in.job("tree", lines(
		`echo half >"$OUTPUT0"`, "echo $$"+note,
		"sleep 600 & echo $!"+note,
		"(sleep 600 & echo $!"+note+")",
		"(setsid sleep 600 & echo $!"+note+")",
		"touch "+in.path("grown"), "wait"), output(0, "LOCAL", "out/half")))
	in.await("RUNNING", id)
	in.awaitFile("grown")
	pids = strings.Fields(in.read("pids"))
	equal(in, "processes at first", len(alive(pids)), 4)
	return id, pids
}

// alive leaves out the processes that have ended, whether or not they have been reaped.
func alive(pids []string) (left []string) {
	for _, pid := range pids {
		if _, err := os.Readlink("/proc/" + pid + "/exe"); err == nil {
			left = append(left, pid)
		}
	}
	return left
}

func TestOptionsTakeTimesAsJobFilesDo(t *testing.T) {
	on(t, func(in *installation) {
		for _, words := range [][]string{
			{"crs_job", "-wait", "-timeout"}, {"crs_prod", "wait", "-timeout"}, {"crs_summary", "-watch", "-interval"},
			{"crsctl", "doctor", "-timeout"}, {"crsctl", "check", "-patience"},
		} {
			in.run(words[0], append(words[1:], "1d 12 hours", "-help")...)
			in.shows(in.fails(words[0], append(words[1:], "30")...).stderr, "ambiguous without a unit")
		}
	}, embedded)
}
