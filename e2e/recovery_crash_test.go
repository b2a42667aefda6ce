package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"crs/internal/daemon"
	"crs/internal/testbed"
)

// submitdsCommits are the transactions in which submitd takes a job from its insert to its callback.
var submitdsCommits = []string{
	`DELETE FROM inbox WHERE`, `INTO stage_requests`, entering("STAGING"), entering("SUBMITTED"),
	`UPDATE open_attempts`, entering("DONE"), `DELETE FROM callbacks`,
}

// atEachCommit sends a new job towards each side of each commit, and does harm while it is held up there.
func (tr *trial) atEachCommit(commits []string, harm func(*catch)) {
	tr.start()
	for _, commit := range commits {
		for _, when := range []moment{before, after} {
			c := tr.proxy.catch(when, commit)
			tr.another("on_complete = echo $CRS_JOB_NAME >>" + tr.path("called"))
			c.await()
			harm(c)
		}
	}
	for _, j := range tr.jobs {
		tr.awaitLine("^"+j.name+"$", func() string { return tr.try("cat", "called").stdout })
	}
}

func TestSubmitdKilledAtEachCommitAndAgainWhileItRecovers(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.atEachCommit(submitdsCommits, func(c *catch) {
			recovering := tr.proxy.catch(c.when, `SET epoch`)
			for _, c := range []*catch{c, recovering} {
				c.await()
				equal(tr.installation, "submitd was killed", tr.crash(daemon.Submitd), true)
				c.cut()
				tr.background("crsctl", "start")
			}
			tr.start()
		})
	}, production)
}

func TestSubmitdKilledAroundEachCall(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.start()
		for _, tool := range []string{"hsi", "condor_submit", "condor_q", "condor_release", "condor_rm"} {
			for _, code := range []string{"die", `real "$@"; die`} {
				trap := tr.trapOnce(tool, code)
				if tool == "condor_rm" { // which is called for what a submit has left
					tr.trapOnce("condor_submit", `real "$@"; die`)
				}
				tr.another()
				tr.eventually(tool+" to be called", func() (bool, string) {
					tr.try("crsctl", "start") // sooner than it would come back by itself
					return tr.exists(trap.path + ".sprung"), code
				})
			}
		}
	}, production)
}

var workingStates = []string{"IMPORTING", "RUNNING", "EXPORTING"}

func TestDaemonsKilledInEachState(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.start()
		for _, state := range workingStates {
			j, gate := tr.addPaused(strings.ToLower(state), state)
			tr.awaitPause(j)
			tr.await(state, j.id)
			for _, name := range daemon.All {
				equal(tr.installation, string(name)+" was killed", tr.crash(name), true)
			}
			gate.open()
			tr.await("DONE", j.id) // nobody restarts them
			tr.shows(tr.log(j.id), "IMPORTING$", "^running "+j.name+"$", "EXPORTING$", "DONE$")
		}
	}, embedded, production)
}

func TestRunnerKilledInEachState(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.start()
		for _, state := range workingStates {
			j, gate := tr.addPaused(strings.ToLower(state), state)
			tr.must(syscall.Kill(tr.awaitPause(j), syscall.SIGKILL))
			tr.awaitSecondAttempt(j, state)
			gate.open()
		}
	}, embedded, production)
}

// awaitSecondAttempt expects one more run of a job that was interrupted after its program began.
func (tr *trial) awaitSecondAttempt(j *subject, interruptedIn string) {
	tr.Helper()
	tr.awaitLine("^Tries: 2$", func() string { return tr.long(j.id) })
	if interruptedIn != "IMPORTING" {
		j.min, j.max = 2, 2
	}
}

func TestInsertKilledInMidBatch(t *testing.T) {
	onTrial(t, func(tr *trial) {
		const jobs = 1002 // a transaction takes 1,000
		for i := range jobs {
			tr.describe(fmt.Sprintf("job%04d", i))
		}
		for _, step := range []struct {
			when moment
			left counts
		}{{before, counts{}}, {after, counts{"QUEUED": 1000}}} {
			c := tr.proxy.catch(step.when, `INTO jobs`)
			_, kill := tr.background("crs_insert", "jobs")
			c.await()
			kill()
			c.cut()
			equal(tr.installation, "jobs after a kill "+string(step.when)+" the commit", tr.summary(), step.left)
		}
		all := ids(tr.run("crs_insert", "jobs"))
		equal(tr.installation, "jobs after a repeat", tr.summary(), counts{"QUEUED": jobs})

		// Only those on either side of the cut are run.
		tr.run("crs_job", append([]string{"-destroy", "-f"}, all[:998]...)...)
		tr.jobs = tr.jobs[998:]
		tr.start()
	}, production)
}

func TestJobsStartAndFinishWithBothDaemonsDown(t *testing.T) {
	onTrial(t, func(tr *trial) {
		down := tr.gate("down")
		release := tr.trapOnce("condor_release", fmt.Sprintf(`(%s; real "$@") >/dev/null 2>&1 & exit 0`, down.wait))
		tr.trap("condor_release", "exit 0")
		j := tr.another()
		tr.start()
		release.await()
		tr.stop()
		equal(tr.installation, "runs before the daemons stopped", tr.runsOf(j), 0)
		down.open()
		tr.eventually("the job to leave", func() (bool, string) { return len(tr.inFarm()) == 0, fmt.Sprint(tr.inFarm()) })
		equal(tr.installation, "state", tr.state(j.id), "SUBMITTED")
		tr.start()
		tr.await("DONE", j.id)
		tr.shows(tr.log(j.id), "^running "+j.name+"$", "DONE$")
	}, production)
}

// Without its pid file, the first submitd is as invisible as one on another machine.
func TestSecondSubmitd(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.run("crsctl", "start", "logserver")
		begun := tr.proxy.catch(after, entering("SUBMITTED"))
		first, killFirst := tr.background("submitd")
		early := tr.another()
		begun.await()
		tr.must(os.Remove(tr.path("crs/run/submitd.pid")))
		tr.shows(tr.fails("submitd").stderr, "^submitd: another submitd is serving this database")

		// It freezes with an attempt that it has yet to submit, which the second one then does.
		thaw := testbed.Freeze(tr, first)
		begun.pass()
		tr.shows(tr.fails("submitd").stderr, "^submitd: another submitd is serving this database")
		tr.proxy.dropAll()
		_, killSecond := tr.background("submitd")
		running, gate := tr.addPaused("running", "RUNNING")
		tr.await("DONE", early.id)
		tr.awaitPause(running)

		thaw()
		tr.awaitTrouble("use the database.*another submitd")
		tr.await("DONE", tr.another().id)
		killSecond()
		gate.open()
		tr.await("DONE", running.id)
		killFirst()
		tr.start()
	}, production)
}

func TestHungCallbackStallsNothingAndOutlivesACrash(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.start()
		hang := tr.gate("hang")
		hung := tr.another(fmt.Sprintf("on_complete = echo called >>%s; %s", tr.path("called"), hang.wait))
		tr.awaitFile("called")
		tr.await("DONE", tr.another().id)
		tr.crash(daemon.Submitd)
		hang.open()
		tr.awaitLine("on_complete ran", func() string { return tr.log(hung.id) })
		tr.holds("called", "called\ncalled\n")
	}, embedded, production)
}
