package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

const eventLog = "crs/farm/events.log"

func TestDamagedEventLog(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.start()
		stays, staysGate := tr.addPaused("stays", "RUNNING")
		tr.awaitPause(stays)
		// Each takes what submitd has read and the events that it has not, and returns the new log.
		for name, damage := range map[string]func(read string, events []string) string{
			"dropped": func(read string, _ []string) string { return read },
			"repeated": func(read string, events []string) string {
				return strings.Repeat(read+strings.Join(events, ""), 2)
			},
			"reordered": func(read string, events []string) string {
				slices.Reverse(events)
				return strings.Join(events, "") + read
			},
			"cut": func(read string, events []string) string {
				var torn strings.Builder // each event, cut at each byte
				for _, event := range events {
					for n := range len(event) - 1 {
						torn.WriteString(event[:n])
					}
				}
				return read + torn.String()
			},
			"rotated": func(string, []string) string {
				tr.must(os.Rename(tr.path(eventLog), tr.path("events.old")))
				return ""
			},
		} {
			j, gate := tr.addPaused(name, "RUNNING")
			tr.awaitPause(j)
			tr.run("crsctl", "stop", "submitd")
			read := tr.read(eventLog)
			gate.open()
			tr.awaitOnlyInFarm(stays.id + ".1")
			tr.write(eventLog, damage(read, strings.SplitAfter(tr.read(eventLog)[len(read):], "...\n")))
			tr.start()
			tr.await("DONE", j.id)
		}
		staysGate.open()
	}, production)
}

func (tr *trial) awaitOnlyInFarm(attempts ...string) {
	tr.Helper()
	tr.eventually(fmt.Sprint("a farm with only ", attempts), func() (bool, string) {
		found := tr.inFarm()
		return slices.Equal(found, attempts), fmt.Sprint(found)
	})
}

// CRS never asks for HTCondor's history, so a job that is in neither queue nor log has vanished.
func TestJobVanishes(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.start()
		j, _ := tr.addPaused("vanishes", "RUNNING")
		tr.awaitPause(j)
		tr.stop()
		tr.run("condor_rm", "-constraint", tr.ourJobs())
		tr.awaitOnlyInFarm()
		tr.write(eventLog, "")
		tr.start()
		j.state = "ERROR"
		tr.await("ERROR", j.id)
		tr.shows(tr.long(j.id), "^Error Code 10: ", "^Tries: 1$")
	}, production)
}

func TestInterruptedInEachState(t *testing.T) {
	t.Parallel()
	for tool, end := range map[string]string{"condor_vacate_job": "DONE", "condor_hold": "HELD", "condor_rm": "ERROR"} {
		t.Run(tool, func(t *testing.T) {
			onTrial(t, func(tr *trial) {
				tr.start()
				for _, state := range workingStates {
					j, gate := tr.addPaused(strings.ToLower(state), state)
					tr.awaitPause(j)
					tr.await(state, j.id)
					tr.run(tool, "-constraint", tr.attemptsOf(j))
					if j.state = end; end == "DONE" {
						tr.awaitSecondAttempt(j, state)
						gate.open()
						continue
					}
					j.min, j.max = tr.runsOf(j), tr.runsOf(j)
					tr.await(end, j.id)
					tr.shows(tr.long(j.id), "^Error Code 10: ", "^Tries: 1$")
				}
			}, production)
		})
	}
}

// The old attempt is a crs_run on a machine that HTCondor has lost touch with.
func TestOldAttemptReportsAfterANewOneBegan(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.start()
		tr.trap("program", `if [ "$LOST" ]; then echo from the lost machine; echo stale >"$OUTPUT0"; exit; fi`)
		j, gate := tr.addPaused("evicted", "RUNNING")
		tr.awaitPause(j)
		tr.write("lost/spec.json", tr.read("crs/spool/"+j.id+".1/spec.json"))
		tr.run("condor_vacate_job", "-constraint", tr.ourJobs())
		tr.awaitSecondAttempt(j, "RUNNING")
		tr.eventually("the second run", func() (bool, string) { return tr.runsOf(j) == 2, "one" })
		tr.await("RUNNING", j.id)
		history := tr.history(j.id)

		tr.sh("cd lost; LOST=yes crs_run")
		j.max = 3
		tr.write("twice", "") // HTCondor, not CRS, would have let that happen
		equal(tr.installation, "history", tr.history(j.id), history)
		gate.open()
		tr.await("DONE", j.id)
		tr.lacks(tr.log(j.id), "from the lost machine")
	}, production)
}

// The command comes just after each commit, when the daemon that made it has yet to act on it.
func TestVerbsRaceWithEachChangeOfState(t *testing.T) {
	t.Parallel()
	for name, race := range map[string]struct {
		script, end string
		runs        int
	}{
		"kill":    {"crs_kill $id", "KILLED", 1},
		"reset":   {"crs_kill $id; crs_job -reset $id; crs_job -submit $id", "DONE", 2},
		"destroy": {"crs_job -destroy -f $id", "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			onTrial(t, func(tr *trial) {
				tr.start()
				for _, commit := range []string{
					entering("STAGING"), entering("SUBMITTED"), `UPDATE open_attempts`,
					entering("IMPORTING"), entering("RUNNING"), entering("EXPORTING"), entering("DONE"),
				} {
					c := tr.proxy.catch(after, commit)
					j := tr.another()
					c.await()
					if tr.try("sh", "-ec", "id="+j.id+"; "+race.script).status == 0 {
						j.state, j.min, j.max = race.end, 0, race.runs
					} // otherwise it came too late, and the job is DONE
					c.pass()
					tr.try("crs_job", "-wait")
					tr.awaitEmptyFarm()
				}
			}, production)
		})
	}
}
