package e2e

import (
	"fmt"
	"strings"
	"testing"

	"crs/internal/tapesim"
	"crs/internal/testbed"
)

type hostRow struct {
	Name              string
	Running, Failures int
}

func (in *installation) hosts() []hostRow {
	in.Helper()
	return decode[[]hostRow](in, in.run("crsctl", "host", "--json"))
}

// alone is a script that fails if another like it is running on its machine, which must be the one named.
func (in *installation) alone(machine, wait string) string {
	return fmt.Sprintf(`[ "${TEST_MACHINE-}" = '%s' ]; mkdir '%s'; %s; rmdir '%[2]s'`, machine, in.path("busy"), wait)
}

func TestHostRulesOnTheLocalFarm(t *testing.T) {
	on(t, func(in *installation) {
		in.configure("farm.slots = 3")
		name := in.hosts()[0].Name
		in.shows(in.fails("crsctl", "host", "limit", name, "0").stderr, "offline NAME")
		in.shows(in.fails("crs_insert", in.job("both", "true", "[main]", "host = a", "top = 2")).stderr, "both:.*combined with top")
		in.shows(in.try("crsctl", "host", "offline", name+"x").stderr, fmt.Sprintf("warning.*did you mean %q", name))
		in.shows(in.run("crsctl", "host"), "offline; not in the farm$")
		in.run("crsctl", "host", "clear", name+"x")

		in.run("crsctl", "host", "offline", strings.ToUpper(name), "new", "disk")
		in.run("crsctl", "host", "reserve", name, "D3D ~cpuhog")
		in.run("crsctl", "host", "limit", name, "1")
		gate := in.gate("run")
		var hogs, others []string
		for n := range 3 {
			hogs = append(hogs, in.insert(in.job(fmt.Sprint("hog", n), "true", "[main]", "owner = CPUhog", "project = D3D")))
		}
		for n := range 3 {
			others = append(others, in.insert(in.job(fmt.Sprint("job", n), in.alone("", gate.wait), "[main]", "project = d3d")))
		}
		in.start()
		in.awaitReason(others[0], "no_machine", `offline \(new disk\)`)
		in.run("crsctl", "host", "online", name)
		in.await("RUNNING", others[0])
		in.awaitReason(hogs[0], "no_machine", "reserved for 'D3D ~cpuhog'")
		in.shows(in.run("crsctl", "status"), "no machine may run 3 jobs", "3 jobs: .* is reserved")
		in.run("crsctl", "submitd", "restart")
		in.awaitReason(others[1], "host_limit", "with 1 job")
		equal(in, "machines", in.hosts(), []hostRow{{name, 1, 0}})
		gate.open()
		in.await("DONE", others...)

		in.run("crsctl", "host", "clear", name, "reserve", "limit")
		in.await("DONE", hogs...)
		in.await("ERROR", in.insert(in.job("broken", "false", "[main]", "host = "+name)))
		equal(in, "machines", in.hosts(), []hostRow{{name, 0, 1}})
		in.lacks(in.run("crsctl", "status"), "no machine")
	}, embedded)
}

func TestHostRulesLeaveTheWindowToJobsThatCanRun(t *testing.T) {
	on(t, func(in *installation) {
		in.hpss(tapesim.Options{}, "/raw/a", "/raw/b")
		in.configure("staging.window_files = 1")
		name := in.hosts()[0].Name
		in.run("crsctl", "host", "reserve", name, "~cpuhog")
		hog := in.insert(in.job("hog", "true", input(0, "HPSS", "/raw/a"), "[main]", "owner = cpuhog"))
		other := in.insert(in.job("other", "true", input(0, "HPSS", "/raw/b")))
		in.start()
		in.await("DONE", other)
		in.awaitReason(hog, "no_machine", "reserved")
		equal(in, "state", in.state(hog), "QUEUED")
		in.run("crsctl", "host", "clear", name)
		in.await("DONE", hog)
	}, embedded)
}

func TestHostRulesOnTwoMachines(t *testing.T) {
	t.Parallel()
	t.Run(string(production), func(t *testing.T) {
		pool := testbed.PoolOf(t, "one.test", "two.test") // first, so that it outlasts the installation
		in := install(t, production)
		in.env = append(in.env, pool...)
		in.awaitLine("^one.test two.test$", func() string { return in.sh("condor_status -af Machine | sort -u | xargs") })
		in.configure(`farm.submit = ["requirements = RequestDisk != 7168 || MY.Go =?= true"]`)
		in.run("crsctl", "host", "rank", "one.test", "1e10")
		in.run("crsctl", "host", "rank", "TWO.test", "2e10")
		in.run("crsctl", "host", "limit", "two.test", "1")
		in.shows(in.run("crsctl", "host"), `^two.test +20000000000 +2 .* rank 20000000000; limit 1$`)

		// All may use the limited machine, which has two cores, and the first two no other.
		gate := in.gate("run")
		fastest := in.insert(in.job("fastest", in.alone("two.test", gate.wait), "[main]", "top = 1"))
		named := in.insert(in.job("named", in.alone("two.test", "true"), "[main]", "host = Two.Test"))
		lost := in.insert(in.job("lost", "true", "[main]", "host = two"))
		var anywhere []string
		for n := range 3 {
			anywhere = append(anywhere, in.insert(in.job(fmt.Sprint("any", n), `[ $TEST_MACHINE = one.test ]`)))
		}
		idle := in.insert(in.job("idle", in.alone("two.test", "true"), "[main]", "disk = 7MB"))
		in.start()
		in.await("RUNNING", fastest)
		in.await("DONE", anywhere...)
		in.awaitReason(named, "host_limit", "two.test")
		in.awaitReason(lost, "no_machine", `did you mean "two.test"`)
		in.run("crs_kill", "-f", lost)
		equal(in, "machines", in.hosts(), []hostRow{{"two.test", 1, 0}, {"one.test", 0, 0}})
		in.shows(in.run("condor_q", "-constraint", "RequestDisk == 7168", "-af:r", "CrsRank"), `"two.test"`)

		// New rules reach the attempt that is idle in HTCondor, and it gets the seat in its turn.
		in.run("crsctl", "host", "reserve", "one.test", `$(x)"||true`)
		in.awaitLine("^"+idle+".1 one.test:two.test$", func() string { return lines(in.jobAds("CrsAttempt", "CrsAvoid")...) })
		in.run("condor_qedit", "-constraint", "RequestDisk == 7168", "Go", "true")
		in.awaitReason(idle, "host_limit", "two.test")
		gate.open()
		in.await("DONE", fastest, named, idle)
	})
}
