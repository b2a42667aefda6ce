package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"crs/internal/config"
	"crs/internal/daemon"
	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
	"crs/internal/testbed"
)

// trial is an installation to do harm to, with jobs whose programs keep their own count of runs.
type trial struct {
	*installation
	tape        simtest.Sim
	proxy       *proxy // nil on the embedded stack
	jobs        []*subject
	store, root string // where the jobs find the tape library's files
}

// subject is a job, and what it must come to. It reads /raw/NAME from tape and writes /reco/NAME/out there.
type subject struct {
	name, id string
	state    string // empty if it is destroyed
	min, max int    // runs of its program
}

// witness is every subject's program. It holds a lock on its file of runs, which shows up two runs at once.
const witness = `#!/bin/sh -e
exec 9>>"${0%/*}/runs/$CRS_JOB_NAME"
flock -n 9 || echo "$CRS_JOB_NAME ran twice at once" >>"${0%/*}/twice"
echo run >&9
echo "running $CRS_JOB_NAME"
read -r events <"$INPUT0"
echo "$events reconstructed" >"$OUTPUT0"
for trap in "${0%/*}"/traps/program/*.sh; do [ ! -e "$trap" ] || . "$trap"; done
`

// onTrial runs a test in parallel with all others, with a new trial on each of the stacks.
func onTrial(t *testing.T, test func(*trial), stacks ...stack) {
	t.Parallel()
	for _, s := range stacks {
		t.Run(string(s), func(t *testing.T) {
			t.Parallel()
			var tr *trial
			if s == production {
				p, dsn := startProxy(t, testbed.MariaDB(t))
				tr = newTrial(installOn(t, s, testbed.Pool(t), dsn))
				tr.proxy = p
			} else {
				tr = newTrial(install(t, s))
			}
			test(tr)
			tr.verdict()
		})
	}
}

func newTrial(in *installation) *trial {
	tr := &trial{installation: in, store: "HPSS", tape: simtest.Start(in.T, tapesim.Options{Connections: 100})}
	tr.write("witness", witness)
	tr.write("twice", "")
	tr.must(os.Mkdir(tr.path("runs"), 0o700))
	tr.wrapTools()
	tr.configure(fmt.Sprintf("store.HPSS.hsi = %q", tr.path("tools/hsi")), "store.HPSS.transfers = 50",
		"farm.check_interval = '2s'", "staging.poll_interval = '1s'")
	return tr
}

// describe writes the file of a job that is to be DONE after one run, in jobs/.
func (tr *trial) describe(name string, main ...string) *subject {
	tr.tape.Write("/raw/"+name, "events of "+name+"\n")
	tr.write("jobs/"+name, lines("[exec-0]", "exec = "+tr.path("witness"),
		input(0, tr.store, tr.root+"/raw/"+name), output(0, tr.store, tr.root+"/reco/"+name+"/out"), "[main]", "name = "+name)+lines(main...))
	j := &subject{name: name, state: "DONE", min: 1, max: 1}
	tr.jobs = append(tr.jobs, j)
	return j
}

// add describes a job and inserts it.
func (tr *trial) add(name string, main ...string) *subject {
	tr.Helper()
	j := tr.describe(name, main...)
	j.id = tr.insert("jobs/" + name)
	return j
}

// another adds a job whose name does not matter.
func (tr *trial) another(main ...string) *subject {
	tr.Helper()
	return tr.add(fmt.Sprint("job", len(tr.jobs)), main...)
}

// addPaused adds a job that stays in IMPORTING, RUNNING or EXPORTING until the gate is opened.
func (tr *trial) addPaused(name, state string) (*subject, gate) {
	tr.Helper()
	g := tr.gate(name)
	pause := fmt.Sprintf("echo $PPID >%q; %s", tr.path(name+".paused"), g.wait)
	switch state {
	case "IMPORTING":
		tr.trap("hsi", fmt.Sprintf(`case $3 in *get*/raw/%s*) %s;; esac`, name, pause))
	case "RUNNING": // the program's parent is a keeper, and the keeper's is crs_run
		pause = strings.Replace(pause, "echo $PPID", "cut -d' ' -f4 /proc/$PPID/stat", 1)
		tr.trap("program", fmt.Sprintf(`if [ $CRS_JOB_NAME = %s ]; then %s; fi`, name, pause))
	default: // with a whole temporary file in the store
		tr.trap("hsi", fmt.Sprintf(`case $3 in *put*/reco/%s/*) real "$@"; status=$?; %s; exit $status;; esac`, name, pause))
	}
	return tr.add(name), g
}

// awaitPause returns the pid of a job's crs_run once it has come to its gate.
func (tr *trial) awaitPause(j *subject) (pid int) {
	tr.Helper()
	tr.eventually(j.name+" at its gate", func() (bool, string) {
		text, _ := os.ReadFile(tr.path(j.name + ".paused"))
		_, err := fmt.Sscanln(string(text), &pid)
		return err == nil, string(text)
	})
	return pid
}

// attemptsOf is a constraint for HTCondor's tools.
func (tr *trial) attemptsOf(j *subject) string {
	return fmt.Sprintf(`%s && regexp("^%s[.]", CrsAttempt)`, tr.ourJobs(), j.id)
}

// crash kills a daemon with SIGKILL, if it is there, and returns when it has gone.
func (tr *trial) crash(name daemon.Name) (killed bool) {
	tr.Helper()
	status, err := name.Status(config.Home(tr.home))
	tr.must(err)
	if status.PID == 0 || syscall.Kill(status.PID, syscall.SIGKILL) != nil {
		return false
	}
	tr.eventually(string(name)+" to die", func() (bool, string) {
		now, err := name.Status(config.Home(tr.home))
		return err == nil && now.PID != status.PID, fmt.Sprint(now, err)
	})
	return true
}

// awaitTrouble returns when submitd says that it is failing to do something.
func (tr *trial) awaitTrouble(what string) {
	tr.Helper()
	tr.awaitLine("cannot "+what, func() string { return tr.read("crs/logs/submitd.log") })
}

func (tr *trial) runsOf(j *subject) int {
	text, _ := os.ReadFile(tr.path("runs/" + j.name)) // there is none before the first
	return strings.Count(string(text), "\n")
}

// verdict waits for the jobs, and holds the installation to its promises.
func (tr *trial) verdict() {
	tr.Helper()
	tr.try("crs_job", "-wait") // which fails if a job has, rightly or not
	states := map[string]string{}
	for _, j := range decode[[]struct{ Name, State string }](tr.installation, tr.run("crs_job", "-stat", "--json")) {
		states[j.Name] = j.State
	}
	tr.awaitEmptyFarm()
	for _, j := range tr.jobs {
		equal(tr.installation, "state of "+j.name, states[j.name], j.state)
		if n := tr.runsOf(j); n < j.min || n > j.max {
			tr.Errorf("%s ran %d times, want %d to %d", j.name, n, j.min, j.max)
		}
		// A job that was stopped may have got as far as its rename.
		if out := filepath.Join(tr.tape.Root, "reco", j.name, "out"); j.state == "DONE" || tr.exists(out) {
			tr.holds(out, "events of "+j.name+" reconstructed\n")
		}
	}
	tr.holds("twice", "")
	if tr.Failed() {
		return
	}
	tr.eventually("a store without leftovers", func() (bool, string) {
		files, _ := filepath.Glob(filepath.Join(tr.tape.Root, "reco/*/*")) // the pattern is well formed
		files = slices.DeleteFunc(files, func(f string) bool { return filepath.Base(f) == "out" })
		return len(files) == 0, fmt.Sprint(files)
	})
	tr.tape.Await(func(s tapesim.Stats) bool { return s.Outstanding == 0 })
	tr.run("crsctl", "check", "--outputs")
}
