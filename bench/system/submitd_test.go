package system

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"crs/internal/control"
	"crs/internal/daemon"
	"crs/internal/job"
	"crs/schema"
)

var (
	waitingJobs = flag.Int("submitd.waiting", 1_000_000, "how many jobs wait in BenchmarkSubmitd")
	runningJobs = flag.Int("submitd.running", 10_000, "how many run")
	completions = flag.Int("submitd.completions", 20_000, "how many then end, as fast as submitd replaces them")
	idleTime    = flag.Duration("submitd.idle", 30*time.Second, "for how long nothing changes; the farm is checked once in that time")
)

// BenchmarkSubmitd has submitd locate a large backlog and fill a scripted farm. It then leaves it alone, has jobs end, and restarts it.
// A completion includes the staging and the submit of the job that takes its place.
func BenchmarkSubmitd(b *testing.B) {
	s := newSite(b, fmt.Sprintf("farm.check_interval = %q", *idleTime), fmt.Sprint("staging.window_files = ", *runningJobs))
	farm := s.script(*runningJobs)
	s.writeProduction(0, *waitingJobs+*runningJobs)
	began := time.Now()
	s.run("crs_prod create reco reco.job runs.csv")
	b.ReportMetric(time.Since(began).Seconds(), "fill-seconds")
	db := s.database()

	tell := farm.teller(db)
	fill := func() {
		s.await("a full farm", 100*time.Millisecond, func() bool { return tell() == *runningJobs })
	}
	began = time.Now()
	s.run("crsctl submitd start")
	submitd := s.process(daemon.Submitd)
	fill()
	s.awaitBacklog()
	b.ReportMetric(s.awaitCalm(submitd).Sub(began).Seconds(), "locate-seconds")

	before, _ := submitd.cpu()
	time.Sleep(*idleTime)
	cpu, _ := submitd.cpu()
	b.ReportMetric(100*(cpu-before)/idleTime.Seconds(), "idle-%-of-core")

	began, before = time.Now(), cpu
	all, ended := testbedCPU(), 0
	s.await("the ends of the jobs", 10*time.Millisecond, func() bool {
		tell()
		ended += farm.finish(min(*completions-ended, 1000))
		return ended == *completions
	})
	s.await("the last DONE, and the farm full again", 100*time.Millisecond, func() bool { return tell() == *runningJobs && s.done(db) == ended })
	b.ReportMetric(float64(ended)/time.Since(began).Seconds(), "completions/s")
	cpu, _ = submitd.cpu()
	used, _ := all.since()
	b.ReportMetric(1000*(cpu-before)/float64(ended), "cpu-ms/completion")
	b.ReportMetric(1000*used/float64(ended), "with-database-cpu-ms/completion")
	peak := s.peakMB(submitd)

	s.run("crsctl submitd stop")
	ended += farm.finish(1) // which leaves a slot to fill
	farm.state()
	began = time.Now()
	s.run("crsctl submitd start")
	submitd = s.process(daemon.Submitd)
	b.ReportMetric(s.awaitSubmit(farm).Sub(began).Seconds(), "start-to-submit-seconds")
	b.ReportMetric(s.awaitBacklog().Sub(began).Seconds(), "start-to-all-read-seconds")
	cpu, _ = submitd.cpu()
	b.ReportMetric(cpu, "start-cpu-seconds")
	b.ReportMetric(max(peak, s.peakMB(submitd)), "peak-MB")
	b.ReportMetric(0, "ns/op")

	fill()
	counts, err := db.Count(b.Context(), schema.Selector{})
	s.must(err)
	if counts[job.Done] != ended || counts[job.Running] != *runningJobs || counts[job.Queued]+counts[job.Staging] != *waitingJobs-ended {
		b.Errorf("after %d completions the jobs are %v", ended, counts)
	}
	s.run("crsctl submitd stop") // while the script still answers
}

// teller returns what does logserver's part: it records that the attempts which have started since its last call are RUNNING.
func (f *Script) teller(db *schema.DB) func() (running int) {
	told := map[job.Attempt]bool{}
	return func() int {
		attempts, _ := f.state()
		var steps []job.Progress
		for i := len(attempts) - 1; i >= 0 && !told[attempts[i].attempt]; i-- {
			told[attempts[i].attempt], steps = true, append(steps, attempts[i].steps(2)...)
		}
		if len(steps) > 0 {
			f.s.must(db.Progress(f.s.Context(), steps))
			f.s.must(control.Wake(f.s.home().Run()))
		}
		return len(attempts)
	}
}

func (s *site) awaitSubmit(farm *Script) (at time.Time) {
	s.await("a submit", 5*time.Millisecond, func() bool {
		_, at = farm.state()
		return !at.IsZero()
	})
	return at
}

// awaitBacklog returns when the running submitd has read every job.
func (s *site) awaitBacklog() time.Time {
	return s.await("the reading of the backlog", 50*time.Millisecond, func() bool {
		log, err := os.ReadFile(s.home().DaemonLog("submitd"))
		s.must(err)
		return strings.LastIndex(string(log), "serving ") > strings.LastIndex(string(log), "starting")
	})
}

// awaitCalm returns when a process has used less than a twentieth of a core for two seconds.
func (s *site) awaitCalm(p process) time.Time {
	last := -1.0
	return s.await("calm", 2*time.Second, func() bool {
		before := last
		last, _ = p.cpu()
		return last-before < 0.1
	})
}
