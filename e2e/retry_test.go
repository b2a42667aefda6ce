package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"crs/internal/testbed"
)

// killRunner is a line of script that kills crs_run, the parent of the program's keeper.
const killRunner = `kill -9 $(cut -d' ' -f4 /proc/$PPID/stat); sleep 600`

func TestRetriesGoByTheKindOfFailure(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.configure("retry.infrastructure = 1", "retry.max_time_limit = '2s'")
		in.start()
		onError := "on_error = echo called >>" + in.path("on_error")
		once := in.insert(in.job("once", fmt.Sprintf("echo ran; if mkdir %s; then %s; fi", in.path("first"), killRunner)))
		always := in.insert(in.job("always", killRunner, "[main]", onError))
		broken := in.insert(in.job("broken", "exit 3"))
		asks := in.insert(in.job("asks", "echo ran; exit 3", "[main]", "retries = 1"))
		slow := in.insert(in.job("slow", "sleep 600", "[main]", "time_limit = 1s"))
		in.await("DONE", once)
		in.await("ERROR", always, broken, asks, slow)
		in.shows(in.long(once), "^Tries: 2$")
		in.shows(in.long(always), "^Tries: 2$", "^Error Code 10: left the farm without a result")
		in.shows(in.long(broken), "^Tries: 1$")
		in.shows(in.long(slow), "^Tries: 2$", "time limit of 2s")
		equal(in, "runs in the log", len(grep(in.log(asks), `\bran$`)), 2)
		in.awaitFile("on_error")

		in.run("crs_job", "-reset", asks)
		in.run("crs_job", "-submit", asks)
		in.await("ERROR", asks)
		in.shows(in.long(asks), "^Tries: 4$")
		in.holds("on_error", "called\n")
	})
}

func TestBackOffSurvivesARestart(t *testing.T) {
	on(t, func(in *installation) {
		in.write("crs/crs.toml", lines("logserver.listen = '127.0.0.1:0'", "retry.first_pause = '20m'"))
		in.start()
		id := in.insert(in.job("waits", "exit 3", "[main]", "retries = 1"))
		in.await("RETRY", id)
		why := in.run("crs_job", "-why", id)
		in.shows(why, "exited with status 3.*queued again at ")
		in.run("crsctl", "restart")
		equal(in, "the reason after a restart", in.run("crs_job", "-why", id), why)
	}, embedded)
}

func TestOutagePausesUntilAProbeSucceeds(t *testing.T) {
	on(t, func(in *installation) {
		in.configure("farm.slots = 2", "retry.infrastructure = 0", "retry.longest_pause = '2s'")
		in.write("outage", "")
		var last string
		for n := range 30 {
			last = in.insert(in.job(fmt.Sprint("job", n), fmt.Sprintf("if [ -e %s ]; then %s; fi", in.path("outage"), killRunner)))
		}
		in.start()
		in.awaitLine("jobs fail everywhere", func() string { return in.run("crs_job", "-why", last) })
		in.shows(in.try("crsctl", "status").stdout, "jobs fail everywhere")
		in.must(os.Remove(in.path("outage")))
		in.finish()
		in.shows(in.long(last), "^Tries: 1$")
		in.lacks(in.try("crsctl", "status").stdout, "jobs fail everywhere")
	}, embedded)
}

func TestOneStoreIsWaitedFor(t *testing.T) {
	on(t, func(in *installation) {
		in.write("dccp", lines("#!/bin/sh", "test -e "+in.path("up")+" || { echo connection refused >&2; exit 1; }", `cp "$1" "$2"`))
		in.configure(fmt.Sprintf("store.DCACHE.dccp = %q", in.path("dccp")), "store.DCACHE.retry_for = '1ms'", "retry.infrastructure = 0", "retry.longest_pause = '100ms'")
		in.start()
		id := in.insert(in.job("waits", `echo result >"$OUTPUT0"`, output(0, "DCACHE", in.path("out/a"))))
		in.awaitLine("^Attempt 3:", func() string { return in.run("crs_job", "-long", "-verbose", id) })
		in.write("up", "")
		in.await("DONE", id)

		in.must(os.Remove(in.path("up")))
		in.configure("retry.wait_for_store = '300ms'")
		in.run("crsctl", "submitd", "restart")
		in.await("ERROR", in.insert(in.job("ends", `echo result >"$OUTPUT0"`, output(0, "DCACHE", in.path("out/b")))))
	}, embedded)
}

func TestBlackHoleIsAvoided(t *testing.T) {
	t.Parallel()
	t.Run(string(production), func(t *testing.T) {
		pool := testbed.PoolOf(t, "good.test", "bad.test") // first, so that it outlasts the installation
		in := install(t, production)
		in.env = append(in.env, pool...)
		in.awaitLine("^bad.test good.test$", func() string { return in.sh("condor_status -af Machine | sort -u | xargs") })
		// The good machine finishes nothing until the bad one has put the other six jobs in ERROR.
		first, second := in.gate("first"), in.gate("second")
		script := fmt.Sprintf(`echo $TEST_MACHINE >>%s; [ $TEST_MACHINE = good.test ]; %s`, in.path("runs"), first.wait)
		for n := range 8 {
			in.insert(in.job(fmt.Sprint("job", n), script))
		}
		// This one is idle in HTCondor when the machine is found out.
		in.configure(`farm.submit = ["requirements = RequestDisk != 7168 || MY.Go =?= true"]`)
		idle := in.insert(in.job("idle", second.wait, "[main]", "disk = 7MB"))
		in.start()
		in.eventually("six jobs in ERROR", func() (bool, string) {
			return in.summary()["ERROR"] >= 6 && len(grep(in.read("runs"), "test")) == 8, fmt.Sprint(in.summary())
		})
		failed := strings.Count(in.read("runs"), "bad.test")
		first.open()
		in.awaitLine("avoiding.*bad.test", func() string { return in.try("crsctl", "status").stdout })
		in.awaitLine("^"+idle+".1 bad.test$", func() string { return lines(in.jobAds("CrsAttempt", "CrsAvoid")...) })
		in.shows(in.run("crs_job", "-why", idle), "avoiding.*bad.test")
		in.run("condor_qedit", "-constraint", "RequestDisk == 7168", "Go", "true")
		second.open()
		in.eventually("every job DONE", func() (bool, string) { return in.summary()["DONE"] == 9, fmt.Sprint(in.summary()) })
		equal(in, "runs on the bad machine", strings.Count(in.read("runs"), "bad.test"), failed)
		equal(in, "runs on the good one", strings.Count(in.read("runs"), "good.test"), 8)
		// Neither has the name that its runners report.
		in.shows(in.run("crsctl", "host"), fmt.Sprintf(`^bad.test .* %d +-$`, failed), `^good.test .* 0 +-$`)
	})
}
