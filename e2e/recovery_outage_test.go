package e2e

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"crs/internal/testbed"
)

func TestDatabaseFailsAtEachCommit(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.atEachCommit(slices.Concat(submitdsCommits, []string{entering("RUNNING")}), (*catch).cut)
	}, production)
}

// onOwnServices makes a trial with a pool and a database that no other test uses.
func onOwnServices(t *testing.T) (*trial, testbed.Condor, testbed.Database) {
	t.Parallel()
	pool, db := testbed.OwnPool(t), testbed.OwnMariaDB(t)
	return newTrial(installOn(t, production, pool.Env, db.DSN)), pool, db
}

func TestDatabaseAndScheddAway(t *testing.T) {
	tr, pool, db := onOwnServices(t)
	tr.configure("farm.timeout = '5s'")
	tr.start()
	// One job ends during the outage, and another runs right through it.
	through := func(name string, outage func(finish func())) {
		ends, endsGate := tr.addPaused("ends_"+name, "RUNNING")
		stays, staysGate := tr.addPaused("stays_"+name, "RUNNING")
		tr.awaitPause(ends)
		tr.awaitPause(stays)
		outage(func() {
			endsGate.open()
			tr.awaitFile(tr.tape.Root + "/reco/" + ends.name + "/out")
		})
		tr.await("DONE", ends.id)
		staysGate.open()
	}
	through("database_down", func(finish func()) {
		db.Kill()
		tr.awaitTrouble("use the database")
		finish()
		db.Start()
	})
	through("database_frozen", func(finish func()) {
		defer db.Freeze()()
		finish()
	})
	through("schedd_frozen", func(finish func()) {
		defer testbed.Freeze(t, pool.Schedd()[0])()
		tr.another()
		finish()
		tr.awaitTrouble(".*no answer from HTCondor")
	})
	tr.finish()
	through("schedd_down", func(finish func()) {
		defer pool.FreezeMaster()()
		tr.must(syscall.Kill(pool.Schedd()[0], syscall.SIGKILL))
		tr.another()
		finish()
		tr.awaitTrouble(".*condor_(q|submit): exit status")
		// The result comes back without the schedd, which will take the attempt for evicted.
		tr.awaitLine(`"state":"DONE"`, func() string { return tr.try("sh", "-c", "cat crs/spool/*/result.json").stdout })
	})
	tr.verdict()
}

func TestHTCondorsToolsFail(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.configure("farm.timeout = '5s'")
		tr.start()
		for _, fault := range []struct{ tool, code string }{
			{"condor_submit", `real "$@"; exit 1`},
			{"condor_submit", `real "$@" >/dev/null; exit 0`},
			{"condor_submit", `real "$@"; exec sleep 600`},
			{"condor_release", `exit 1`},
			{"condor_release", `real "$@"; exit 1`},
		} {
			trap := tr.trapOnce(fault.tool, fault.code)
			tr.another()
			trap.await()
		}

		killed, _ := tr.addPaused("killed", "RUNNING")
		killed.state = "KILLED"
		tr.awaitPause(killed)
		trap := tr.trapOnce("condor_rm", "exit 1")
		tr.run("crs_kill", killed.id)
		trap.await()
	}, production)
}

func TestQueueCannotBeListed(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.start()
		running, gate := tr.addPaused("running", "RUNNING")
		tr.awaitPause(running)
		blind := tr.trap("condor_q", fmt.Sprintf("if submitd; then echo failed >>%q; exit 1; fi", tr.path("failures")))
		tr.eventually("five failures", func() (bool, string) {
			failures := tr.try("cat", "failures").stdout
			return len(grep(failures, "failed")) >= 5, failures
		})
		tr.await("DONE", tr.another().id)
		equal(tr.installation, "a job that could not be seen", tr.state(running.id), "RUNNING")
		gate.open()
		tr.finish()
		blind.lift()
	}, production)
}

// moveToSmallDisk puts $CRS_HOME on a tmpfs in a user namespace, which others reach through /proc.
func (tr *trial) moveToSmallDisk() {
	if r := tr.try("unshare", "-Urm", "mount", "-t", "tmpfs", "tmpfs", tr.home); r.status != 0 {
		tr.Skipf("this needs unprivileged user namespaces: %s", r.stderr)
	}
	settings := tr.read("crs/crs.toml")
	// The namespace outlives the test's clean-up, which needs it, and ends with the testbed.
	pid := tr.sh(fmt.Sprintf(`unshare -Urm sh -c 'mount -t tmpfs -o size=16m,mode=700 tmpfs "$0" && touch mounted && exec sleep 3600' %q >/dev/null 2>&1 & echo $!`, tr.home))
	tr.awaitFile("mounted")
	if tr.stack == embedded { // SQLite would resolve the path through /proc
		tr.enter = []string{"nsenter", "-t", pid, "-U", "-m", "--preserve-credentials", "env", "-C", tr.dir}
		tr.store, tr.root = "LOCAL", tr.tape.Root // tapesim can't see the local farm's folders there
	}
	tr.home = "/proc/" + pid + "/root" + tr.home
	tr.write(tr.home+"/crs.toml", settings)
}

func TestFullDisk(t *testing.T) {
	onTrial(t, func(tr *trial) {
		tr.moveToSmallDisk()
		tr.start()
		ends, endsGate := tr.addPaused("ends", "RUNNING")
		tr.awaitPause(ends)
		ends.max = 2 // its result has nowhere to go
		tr.describe("late")

		filler := tr.home + "/filler"
		tr.shows(tr.fails("dd", "if=/dev/zero", "of="+filler, "bs=4096").stderr, "No space left")
		endsGate.open()
		tr.try("crs_insert", "jobs/late") // SQLite may have no room for it
		tr.awaitLine("no space left|disk is full", func() string { return tr.try("crsctl", "status").stdout })
		tr.must(os.Remove(filler))
		tr.insert("jobs/late")
	}, embedded, production)
}
