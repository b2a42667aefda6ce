package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"crs/internal/tapesim"
)

func TestStartStatusAndStop(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		pids := func() []string {
			return []string{strings.TrimSpace(in.read("crs/run/submitd.pid")), strings.TrimSpace(in.read("crs/run/logserver.pid"))}
		}
		in.shows(in.fails("crsctl", "status").stdout, "^submitd +stopped", "^logserver +stopped")
		in.start()
		first := pids()
		in.shows(in.run("crsctl", "start"), "^submitd +already running", "^logserver +already running")
		equal(in, "daemons after a second start", alive(pids()), first)
		in.shows(in.run("crsctl", "status"), "^submitd +running.* "+first[0], "^logserver +running.* "+first[1])

		in.run("crsctl", "submitd", "stop")
		equal(in, "daemons left", alive(first), first[1:])
		in.fails("crsctl", "status")
		in.run("crsctl", "logserver", "status")

		in.run("crsctl", "restart")
		second := pids()
		equal(in, "old daemons left", alive(first), nil)
		equal(in, "new daemons", alive(second), second)
		in.run("crsctl", "stop")
		in.run("crsctl", "stop")
		equal(in, "daemons left", alive(second), nil)
	})
}

func TestInitChoosesTheFarmByPath(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.home = in.path("fresh")
		farm := "condor"
		if in.stack == embedded {
			farm, in.env = "local", []string{"PATH=" + in.bin}
		}
		in.shows(in.run("crsctl", "init"), "^Wrote .*fresh/crs.toml", "^database +embedded", "(?i)^farm .*"+farm)
		in.shows(in.read("fresh/crs.toml"), fmt.Sprintf("^backend = %q", farm), "^# dsn = ")
		info, err := os.Stat(in.home)
		in.must(err)
		equal(in, "mode of CRS_HOME", info.Mode().Perm(), 0o700)

		in.configure("# mine")
		in.run("crsctl", "init")
		in.shows(in.read("fresh/crs.toml"), "^# mine$")
	})
}

func TestOnlyCrsctlWorksWithoutCrsToml(t *testing.T) {
	on(t, func(in *installation) {
		// With HTCondor out of reach, the defaults listen on loopback.
		in.home, in.env = in.path("fresh"), []string{"PATH=" + in.bin}
		file := in.job("hello", "echo hello")
		for _, command := range []string{"crs_insert hello", "crs_job -stat", "crs_kill 1", "crs_summary", "crs_qedit", "crsctl status", "crsctl doctor"} {
			words := strings.Fields(command)
			r := in.fails(words[0], words[1:]...)
			in.shows(r.stdout+r.stderr, "fresh/crs.toml.*crsctl init")
		}
		equal(in, "CRS_HOME was made", in.exists("fresh"), false)

		in.shows(in.run("crsctl", "start"), "^Wrote .*fresh/crs.toml", "^database +embedded", "^farm +local")
		in.shows(in.log(ids(in.run("crs_insert", "--wait", file))[0]), "^hello$")
	}, embedded)
}

func TestDoctor(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.hpss(tapesim.Options{})
		in.shows(in.run("crsctl", "doctor"), "^ok +database", "^ok +farm", "^ok +store HPSS", "^note +submitd", "^note +logserver")
		in.start()
		in.shows(in.run("crsctl", "doctor"), "^ok +submitd", "logserver .*answers at 127.0.0.1:")

		in.configure("store.ARCHIVE.kind = 'hpss'", fmt.Sprintf("store.ARCHIVE.hsi = %q", in.path("no_hsi")))
		in.shows(in.fails("crsctl", "doctor").stdout, "^fail +store ARCHIVE .*no_hsi", "^fail +staging ARCHIVE")

		in.configure("farm.slotz = 3")
		in.shows(in.fails("crsctl", "doctor").stdout, `^fail +config .*crs.toml:\d+: unknown key "farm.slotz"`)
		in.fails("crsctl", "restart")
		in.shows(in.run("crsctl", "status"), "^submitd +running")
	})
}

func TestDoctorNamesADatabaseThatIsAway(t *testing.T) {
	on(t, func(in *installation) {
		in.configure(fmt.Sprintf("database.dsn = 'crs:hunter2@unix(%s)/crs'", in.path("no.sock")))
		report := in.fails("crsctl", "doctor").stdout
		in.shows(report, "^fail +database", "Check database.dsn")
		in.lacks(report, "hunter2")
	}, embedded)
}

// A Unix socket's path can't be this long, and a space ends a word in a submit file.
func TestLongHomeWithASpace(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		home := in.path("production account " + strings.Repeat("x", 100))
		in.must(os.Rename(in.home, home))
		in.home = home
		in.start()
		gate := in.gate("run")
		id := in.insert(in.job("a", "echo live; "+gate.wait+`; echo result >"$OUTPUT0"`, output(0, "LOCAL", "out/result")))
		in.awaitLine("^live$", func() string { return in.log(id) })
		equal(in, "attempts in the farm", len(in.inFarm()), 1)
		in.shows(in.run("crsctl", "doctor"), "^ok +submitd")
		gate.open()
		in.finish()
		in.holds("out/result", "result\n")
	})
}
