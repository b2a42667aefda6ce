package system

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crs/internal/testbed"
)

var (
	trivialJobs = flag.Int("trivial.jobs", 500, "how many jobs BenchmarkTrivialJobs runs in each way")
	sendRunner  = flag.Bool("trivial.send-runner", false, "send crs_run with every job, the peers' too, as a site without farm.runner does")
)

// peerJob moves the files that an attempt does, and does nothing else.
const peerJob = `executable = /bin/touch
arguments = result.json attempt.log
transfer_executable = false
should_transfer_files = YES
when_to_transfer_output = ON_EXIT
transfer_input_files = spec.json%s
transfer_output_files = result.json,attempt.log
error = runner.err
initialdir = %[2]s/$(n)
log = %[2]s/events.log
`

// tunedDAGMan submits all nodes at once, by itself, and looks at their log every second.
// Being strict, it would refuse a log under /tmp.
const tunedDAGMan = `DAGMAN_MAX_SUBMITS_PER_INTERVAL = 1000
DAGMAN_USER_LOG_SCAN_INTERVAL = 1
DAGMAN_SUBMIT_DELAY = 0
DAGMAN_MAX_JOBS_IDLE = 0
DAGMAN_USE_DIRECT_SUBMIT = true
DAGMAN_USE_STRICT = 0
`

// BenchmarkTrivialJobs runs jobs that do nothing on one HTCondor pool: from condor_submit, from DAGMan and from crs_insert.
func BenchmarkTrivialJobs(b *testing.B) {
	n, runner := *trivialJobs, testbed.Program(b, "crs_run")
	setting, sent := fmt.Sprintf("farm.runner = %q", runner), ""
	if *sendRunner {
		setting, sent = "", ","+runner
	}
	s := newCondorSite(b, setting)
	dag := "CONFIG tuned.conf\n"
	for i := range n {
		s.write(fmt.Sprintf("jobs/%05d", i), fmt.Sprintf("[exec-0]\nexec = /bin/true\nargs = %d\n", i))
		s.write(fmt.Sprintf("bare/%d/spec.json", i), strings.Repeat(" ", 1000))
		s.write(fmt.Sprintf("dag/%d/spec.json", i), strings.Repeat(" ", 1000))
		dag += fmt.Sprintf("JOB n%d node.sub\nVARS n%[1]d n=\"%[1]d\"\n", i)
	}
	s.write("bare.sub", fmt.Sprintf(peerJob+"n = $(ProcId)\nqueue %[3]d\n", sent, filepath.Join(s.dir, "bare"), n))
	s.write("node.sub", fmt.Sprintf(peerJob+"queue\n", sent, filepath.Join(s.dir, "dag")))
	s.write("all.dag", dag)
	s.write("tuned.conf", tunedDAGMan)

	// Each way starts on a pool that has given up the last one's claims.
	awaitEmpty := func() {
		s.await("an empty pool", 200*time.Millisecond, func() bool {
			return s.run("condor_q -af ProcId; condor_status -af State Cpus==TotalCpus") == "Unclaimed true\n"
		})
	}
	timed := func(name string, work func()) float64 {
		awaitEmpty()
		began, cpu := time.Now(), testbedCPU()
		work()
		seconds := time.Since(began).Seconds()
		b.ReportMetric(seconds, name+"-seconds")
		used, by := cpu.since()
		b.ReportMetric(used, name+"-cpu-seconds")
		b.Logf("CPU seconds of %s:%s", name, by)
		return seconds
	}
	// A peer has finished when its last result is back, which is before DAGMan itself has ended.
	peer := func(dir, command string) func() {
		return func() {
			s.run(command)
			for i := range n {
				s.await("the results in "+dir, 20*time.Millisecond, func() bool {
					back, _ := filepath.Glob(filepath.Join(s.dir, dir, fmt.Sprint(i), "result.json"))
					return len(back) == 1
				})
			}
		}
	}
	bare := timed("bare", peer("bare", "condor_submit bare.sub"))
	dagman := timed("dagman", peer("dag", "condor_submit_dag all.dag"))
	awaitEmpty() // submitd counts the free cores as it starts
	s.run("crsctl start")
	db := s.database()
	crs := timed("crs", func() {
		s.run("crs_insert jobs")
		s.await("the last DONE", 100*time.Millisecond, func() bool { return s.done(db) == n })
	})
	s.run("crsctl check")
	b.ReportMetric(crs/bare, "x-bare")
	b.ReportMetric(crs/dagman, "x-dagman")
	b.ReportMetric(0, "ns/op")
}
