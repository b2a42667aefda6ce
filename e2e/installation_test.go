package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
	"crs/internal/testbed"
)

// installation is one test's own CRS. Its daemons are stopped until the test calls start.
type installation struct {
	*testing.T
	stack stack
	dir   string // the user's folder: commands run here, and relative names start here
	home  string // $CRS_HOME
	bin   string
	env   []string // added to that of every command; the last of a name counts
	enter []string // runs every command, if they are to be in a namespace
}

func install(t *testing.T, s stack) *installation {
	if s == production {
		return installOn(t, s, testbed.Pool(t), testbed.MariaDB(t))
	}
	return installOn(t, s, nil, "")
}

// installOn takes the production stack's pool and database from the caller.
func installOn(t *testing.T, s stack, pool []string, dsn string) *installation {
	in := &installation{T: t, stack: s, dir: t.TempDir(), bin: filepath.Dir(testbed.Program(t, "crsctl"))}
	in.home = in.path("crs")
	in.write("crs/crs.toml", "logserver.listen = '127.0.0.1:0'\n")
	in.configure("retry.first_pause = '100ms'")
	if s == production {
		in.env = pool
		in.configure("farm.backend = 'condor'", fmt.Sprintf("database.dsn = %q", dsn))
	}
	// These run from last to first, each whatever became of the one before.
	t.Cleanup(in.stop)
	t.Cleanup(in.abandonJobs)
	t.Cleanup(in.explainFailure)
	t.Cleanup(in.checkNothingIsLeft)
	return in
}

// configure adds settings to crs.toml, each with its table's name in front: "farm.slots = 4".
func (in *installation) configure(settings ...string) {
	in.Helper()
	path := filepath.Join(in.home, "crs.toml")
	in.write(path, in.read(path)+lines(settings...))
}

// hpss attaches a tape library with these files, each holding its own path. Call it before start.
func (in *installation) hpss(o tapesim.Options, paths ...string) simtest.Sim {
	in.Helper()
	sim := simtest.Start(in.T, o, paths...)
	in.configure(fmt.Sprintf("store.HPSS.hsi = %q", sim.HSI))
	return sim
}

func (in *installation) start() {
	in.Helper()
	in.run("crsctl", "start")
}

// stop does not mind a test that has left no installation to stop.
func (in *installation) stop() {
	in.Helper()
	if in.exists(filepath.Join(in.home, "run")) {
		in.run("crsctl", "stop")
	}
}

// inFarm lists this installation's attempts as the farm itself has them.
func (in *installation) inFarm() []string {
	in.Helper()
	if in.stack == production {
		return in.jobAds("CrsAttempt")
	}
	return append(in.list(filepath.Join(in.home, "farm/parked")), in.list(filepath.Join(in.home, "farm/running"))...)
}

// jobAds returns a line of attributes for each of this installation's jobs in HTCondor.
func (in *installation) jobAds(attributes ...string) []string {
	in.Helper()
	return grep(in.run("condor_q", append([]string{"-constraint", in.ourJobs(), "-af"}, attributes...)...), `\S`)
}

// ourJobs is a constraint for HTCondor's tools, as all tests share one pool.
func (in *installation) ourJobs() string {
	return fmt.Sprintf("UserLog == %q", filepath.Join(in.home, "farm/events.log"))
}

func (in *installation) awaitEmptyFarm() {
	in.Helper()
	in.eventually("an empty farm and spool", func() (bool, string) {
		left := append(in.inFarm(), in.list(filepath.Join(in.home, "spool"))...)
		return len(left) == 0, fmt.Sprint(left)
	})
}

// checkNothingIsLeft holds every test to leaving no attempt behind.
func (in *installation) checkNothingIsLeft() {
	if !in.Failed() {
		in.awaitEmptyFarm()
	}
}

// abandonJobs gives the slots of a test that failed to the others.
func (in *installation) abandonJobs() {
	if in.Failed() && len(in.inFarm()) > 0 {
		in.run("crs_kill", "-f", "-all")
		in.start()
		in.awaitEmptyFarm()
	}
}

// explainFailure prints what an operator would look at first.
func (in *installation) explainFailure() {
	if !in.Failed() {
		return
	}
	show := func(title, text string) { in.Logf("%s:\n%s", title, text[max(0, len(text)-3000):]) }
	show("crs_job -long -verbose", in.try("crs_job", "-long", "-verbose").stdout)
	logs, _ := filepath.Glob(filepath.Join(in.home, "logs/*.log")) // the pattern is well formed
	for _, path := range logs {
		show(filepath.Base(path), in.read(path))
	}
	for _, l := range grep(in.try("crs_job", "-stat", "-s", "ERROR").stdout, "^[1-5]:") {
		id, _, _ := strings.Cut(l, ":")
		show("crs_job -log "+id, in.try("crs_job", "-log", id).stdout)
	}
}

// list returns the names in a folder, and none if there is no such folder.
func (in *installation) list(folder string) (names []string) {
	in.Helper()
	entries, err := os.ReadDir(in.path(folder))
	if !os.IsNotExist(err) {
		in.must(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
