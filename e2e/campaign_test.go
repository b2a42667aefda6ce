package e2e

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"crs/internal/tapesim"
)

var campaignJobs = flag.Int("jobs", 16, "the number of jobs in TestCampaign")

// generatedJob is a job file as production scripts print them: no name, sections
// in any order, and stray spaces. It takes a run's name and the user's folder.
const generatedJob = "    \n" + `[output-0]
path = /tape/derived/pp510/%[1]s
type = HPSS
file = %[1]s.events.root` + "\n    \n" + `[output-1]
path = /tape/derived/pp510/%[1]s
type = HPSS
file = %[1]s.digest.root` + "   \n    \n" + `[exec-0]
args = 9  R31b /scratch+02-05 -1 tracks -nocalo
gzip_output = True
stdout = %[2]s/logs/%[1]s.log
stderr = %[2]s/logs/%[1]s.err` + " \n" + `exec = %[2]s/reconstruct

[main]
num_inputs = 1
num_outputs = 2
queue = default
auto_remove = true

[input-0]
path = /tape/raw/pp510
type = HPSS
file = %[1]s.daq
`

// reconstruct finds its outputs' names from its input's, and notes each run of itself.
const reconstruct = `#!/bin/sh -e
run=$(basename "$INPUT0" .daq)
echo "$run" >>"$(dirname "$0")/runs"
echo "$run with $*"
tr a-z A-Z <"$run.daq" >"$run.events.root"
sha256sum <"$run.daq" >"$run.digest.root"
echo "$run has no calibration" >&2
`

func TestCampaign(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		n := *campaignJobs
		name := func(i int) string { return fmt.Sprintf("run%06d", i) }
		events := func(i int) string { return strings.Repeat("event of "+name(i)+"\n", 1000+i) }

		tape := in.hpss(tapesim.Options{Speed: 1e4, FilesPerTape: n/4 + 1})
		in.write("reconstruct", reconstruct)
		requests := map[string]int{}
		for i := range n {
			raw := "/tape/raw/pp510/" + name(i) + ".daq"
			tape.Write(raw, events(i))
			requests[raw] = 1
			in.write("jobs/"+name(i), fmt.Sprintf(generatedJob, name(i), in.dir))
		}
		in.start()
		r := in.tryFor(patience+time.Duration(n)*2*time.Second, "crs_insert", "--wait", "jobs")
		jobs := ids(r.stdout)
		if r.status != 0 || len(jobs) != n {
			in.Fatalf("crs_insert listed %d jobs and exited with %d: %s", len(jobs), r.status, r.stderr)
		}

		runs := in.read("runs")
		for i, id := range jobs {
			run := name(i)
			folder := tape.Root + "/tape/derived/pp510/" + run + "/"
			equal(in, "outputs", in.list(folder), []string{run + ".digest.root", run + ".events.root"})
			equal(in, "events of "+run+" are right", in.read(folder+run+".events.root") == strings.ToUpper(events(i)), true)
			in.holds(folder+run+".digest.root", fmt.Sprintf("%x  -\n", sha256.Sum256([]byte(events(i)))))
			in.holds("logs/"+run+".log.gz", run+" with 9 R31b /scratch+02-05 -1 tracks -nocalo\n")
			in.holds("logs/"+run+".err.gz", run+" has no calibration\n")
			in.shows(in.log(id), "attempt "+id+`\.1 of "`+run, "IMPORTING$", "RUNNING$", "EXPORTING$", "DONE$")
			equal(in, "runs of "+run, strings.Count(runs, run), 1)
		}
		equal(in, "requests", tape.Stats().Requests, requests)
		equal(in, "jobs left in CRS", in.summary(), counts{})
	})
}
