package e2e

import (
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
)

// restTape puts the REST API before the NFS store, and returns a job for each file. Each has a tape of its own.
func (in *installation) restTape(paths ...string) (tape simtest.Sim, jobs []string) {
	tape = simtest.Start(in.T, tapesim.Options{FilesPerTape: 1}, paths...)
	server := httptest.NewServer(tape.REST(tapesim.RESTOptions{Token: "secret"}))
	in.Cleanup(server.Close)
	in.configure(fmt.Sprintf("store.NFS.staging = {kind = 'rest', url = %q, token_file = %q, store_prefix = %q}",
		server.URL, in.path(in.write("token", "secret\r\n")), tape.Root))
	for i, p := range paths {
		jobs = append(jobs, in.job(fmt.Sprint("job", i), `grep -q `+p+` "$INPUT0"`, input(0, "NFS", tape.Root+p)))
	}
	return tape, jobs
}

func TestSharedRequestOutlivesAKillARestartAndAnOutage(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		tape, jobs := in.restTape("/a", "/a")
		tape.Pause()
		killed, kept := in.insert(jobs[0]), in.insert(jobs[1])
		in.start()
		in.awaitLine("^Input 0: NFS STAGING", func() string { return in.long(kept) })
		in.run("crs_kill", "-f", killed)
		tape.Outage(true)
		in.run("crsctl", "submitd", "restart")
		in.awaitLine("tape system is down", func() string { return in.read("crs/logs/submitd.log") })
		tape.Outage(false)
		tape.Resume()
		in.await("DONE", kept)
		equal(in, "asks", tape.Await(func(s tapesim.Stats) bool { return s.Pins == 0 }).Asks, map[string]int{"/a": 1})
	})
}

func TestFilesAreAskedForThreeTimes(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		tape, jobs := in.restTape("/stuck", "/unreadable", "/hollow", "/dropped")
		tape.Inject(tapesim.Stuck, "/stuck", 0)
		tape.Inject(tapesim.Unreadable, "/unreadable", 0)
		tape.Inject(tapesim.Hollow, "/hollow", 2)
		tape.Inject(tapesim.Dropped, "/dropped", 2)
		in.configure("staging.deadline = '1s'")
		stuck, unreadable, hollow, dropped := in.insert(jobs[0]), in.insert(jobs[1]), in.insert(jobs[2]), in.insert(jobs[3])
		in.start()
		in.awaitLine("^Error Code 20: .*asked 3 times.*within 1s", func() string { return in.long(stuck) })
		in.awaitLine("^Error Code 20: .*input/output error", func() string { return in.long(unreadable) })
		in.await("DONE", hollow, dropped)
		equal(in, "asks", tape.Await(func(s tapesim.Stats) bool { return s.Pins == 0 }).Asks,
			map[string]int{"/stuck": 3, "/unreadable": 3, "/hollow": 3, "/dropped": 3})
	})
}

func TestExampleStagingCommand(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		script, err := filepath.Abs("../examples/stage.sh")
		in.must(err)
		file := in.path("online/a b.daq")
		in.write("archive"+file, "events")
		in.configure(fmt.Sprintf("store.NFS.staging = {kind = 'command', command = [%q, %q]}", script, in.path("archive")))
		in.shows(in.try("crsctl", "doctor").stdout, "staging NFS +command$")
		in.start()
		missing := in.insert(in.job("missing", "true", input(0, "NFS", in.path("online/nope"))))
		in.await("DONE", in.insert(in.job("found", `grep -q events "$INPUT0"`, input(0, "NFS", file))))
		in.awaitLine("^Error Code 20: .*not in the archive", func() string { return in.long(missing) })
	})
}
