package e2e

import (
	"strings"
	"testing"
)

func (in *installation) faultyJob(name string) string {
	return in.write(name, lines(
		"[main]", "num_inputs = 3", "queue = express", "max_tries = 2", "max_tries = 3",
		"[exec-0]", "exec = /bin/true", "stdot = job.out",
		"[input-0]", "type = FLOPPY", "path = /raw", "file = a",
		"[output-1]", "type = LOCAL", "path = out", "file = b"))
}

func TestOneBadFileInsertsNothing(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.job("jobs/good", "true")
		in.faultyJob("jobs/bad")
		in.shows(in.fails("crs_insert", "jobs").stderr,
			"^jobs/bad:2: .*num_inputs", "^jobs/bad:3: .*express", "^jobs/bad:5: .*max_tries",
			`^jobs/bad:8: .*did you mean "stdout"`, "^jobs/bad:10: .*FLOPPY", "^jobs/bad:13: .*no output 0", "--keep-going")
		equal(in, "jobs", in.summary(), counts{})

		// Scripts ignore the exit status, so the refusal is on record until the file is mended.
		status := func() string { return in.try("crsctl", "status").stdout }
		in.shows(status(), "^ +"+in.path("jobs/bad")+` \(`, "^ +"+in.path("jobs/good")+` \(`, "stdot")

		in.shows(in.fails("crs_insert", "--keep-going", "jobs").stdout, "jobs/good$")
		equal(in, "jobs", in.summary(), counts{"QUEUED": 1})
		in.lacks(status(), "jobs/good")

		in.job("jobs/bad", "true")
		in.run("crs_insert", "jobs")
		equal(in, "jobs", in.summary(), counts{"QUEUED": 2})
		in.lacks(status(), "refused")
	})
}

func TestIdenticalJobIsNotCreatedAgain(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		file := in.job("first", "true", "[main]", "name = once", output(0, "LOCAL", "out/a"))
		id := in.insert(file)
		fromWindows := in.write("copy", "\ufeff# saved again\r\n"+strings.ReplaceAll(in.read(file), "\n", "  \r\n"))
		equal(in, "ids", ids(in.run("crs_insert", file)+in.run("crs_insert", fromWindows)), []string{id, id})
		equal(in, "jobs", in.summary(), counts{"QUEUED": 1})
	})
}

func TestNamesAndOutputsMayNotClash(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		named := func(file, name string) string { return in.job(file, "true", "[main]", "name = "+name) }
		writing := func(file, store, path string) string { return in.job(file, "true", output(0, store, in.path(path))) }
		name, writer := in.insert(named("a", "reco")), in.insert(writing("b", "LOCAL", "out/x"))

		in.shows(in.fails("crs_insert", named("c", "reco"), writing("d", "NFS", "out/x")).stderr,
			`^c:5: .*"reco".* job `+name, `^d:\d: output 0 .* job `+writer)
		in.shows(in.fails("crs_insert", named("e", "new"), named("f", "new"), writing("g", "NFS", "y"), writing("h", "NFS", "y")).stderr,
			`^f:5: .*"new".* e$`, `^h:\d: output 0 .* g$`)
		equal(in, "jobs", in.summary(), counts{"QUEUED": 2})

		in.run("crs_insert", named("i", "RECO"), writing("j", "LOCAL", "out/X"))
		in.run("crs_job", "-destroy", "-f", name, writer)
		in.run("crs_insert", "c", "d")
		equal(in, "jobs", in.summary(), counts{"QUEUED": 4})
	})
}

func TestDryRunListAndQueue(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.run("crs_insert", "--dry-run", in.job("jobs/a", "true"), in.job("jobs/b", "true", "[main]", "queue = low"))
		in.fails("crs_insert", "-dry-run", in.faultyJob("bad"))
		equal(in, "jobs", in.summary(), counts{})
		in.lacks(in.try("crsctl", "status").stdout, "refused")

		in.sh("ls jobs/* | crs_insert --queue high -")
		equal(in, "jobs in high", in.summary("-queue", "high"), counts{"QUEUED": 2})
	})
}
