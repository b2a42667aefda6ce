package system

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"crs/internal/daemon"
	"crs/internal/job"
)

var (
	backlogJobs = flag.Int("commands.jobs", 1_000_000, "how many jobs the database has in BenchmarkCommands")
	bulkJobs    = flag.Int("commands.bulk", 100_000, "how many more are inserted from files, and changed in bulk")
	peerJobs    = flag.Int("commands.peer", 10_000, "how many jobs HTCondor's tools work on")
)

// idleJob asks HTCondor for the least that it can, and never runs.
const idleJob = "executable = /bin/true\ntransfer_executable = false\narguments = $(ProcId)\nrequirements = false\nqueue %d\n"

// peer is what one of HTCondor's tools took for so many jobs.
type peer struct {
	name string
	jobs int
	cost
}

type peers struct{ submitOne, submit, list, remove, mark peer }

// timePeers gives each tool's median on a pool that has nothing else to do.
func timePeers(b *testing.B) peers {
	s, n := newCondorSite(b), *peerJobs
	s.write("one.sub", fmt.Sprintf(idleJob, 1))
	s.write("bulk.sub", fmt.Sprintf(idleJob, n))
	empty := func() time.Time {
		return s.await("an empty queue", 50*time.Millisecond, func() bool { return s.run("condor_q -limit 1 -af ProcId") == "" })
	}
	p := peers{submitOne: peer{"`condor_submit`", 1, s.median(31, "condor_submit one.sub", "1 job(s) submitted")}}
	s.run("condor_rm -all")
	var submits, lists, marks, removals [3]cost
	for i := range submits {
		empty()
		submits[i] = s.time("condor_submit bulk.sub", fmt.Sprint(n, " job(s) submitted"))
		lists[i] = s.median(5, "condor_q -af ClusterId ProcId JobStatus Cmd", fmt.Sprint(n-1, " 1 /bin/true"))
		// condor_rm returns once the jobs are marked, and the schedd then takes them out of its queue.
		began := time.Now()
		marks[i] = s.time("condor_rm -all", "marked for removal")
		removals[i].seconds = empty().Sub(began).Seconds()
	}
	of := func(tool string, costs [3]cost) peer {
		return peer{fmt.Sprintf("`%s` of %d", tool, n), n, median(len(costs), func(i int) cost { return costs[i] })}
	}
	p.submit, p.list, p.remove = of("condor_submit", submits), of("condor_q -af", lists), of("condor_rm", removals)
	p.mark = of("condor_rm", marks)
	return p
}

// compare prints how many times faster than its peer a command was, job for job. A limit of 0 is none.
func compare(work string, c cost, jobs int, p peer, target, limitMB float64) {
	ratio := p.seconds / float64(p.jobs) / (c.seconds / float64(jobs))
	memory, met := "", "yes"
	if limitMB > 0 {
		memory = fmt.Sprintf("%.0f MB (< %.0f)", c.peakMB, limitMB)
	}
	if ratio < target || limitMB > 0 && c.peakMB >= limitMB {
		met = "**no**"
	}
	printRow(work, c.String(), p.name, p.String(), fmt.Sprintf("%.1f×", ratio), fmt.Sprintf("%g×", target), memory, met)
}

// BenchmarkCommands times the commands on MariaDB beside HTCondor's own tools, and prints a table.
func BenchmarkCommands(b *testing.B) {
	p, bulk := timePeers(b), *bulkJobs
	s := newSite(b)
	farm := s.script(1000)
	for n := range bulk {
		s.writeJobFile("jobs", *backlogJobs+n)
	}
	s.writeProduction(0, *backlogJobs)
	s.run("crs_summary; sync; find jobs -type f -exec cat {} + | wc -c") // makes the tables, and has the files in memory

	printHead("Work", "CRS", "Peer", "Peer's time", "Faster by", "Target", "Memory", "Met")
	compare(fmt.Sprintf("`crs_insert` of %d files", bulk), s.time("crs_insert jobs", fmt.Sprint(bulk, ": QUEUED")), bulk, p.submit, 3, 300)
	create := s.time("crs_prod create reco reco.job runs.csv", fmt.Sprint(*backlogJobs, " queued"))
	s.run("crsctl submitd start")
	tell := farm.teller(s.database())
	s.awaitBacklog()
	s.await("a full farm", 100*time.Millisecond, func() bool { return tell() == farm.cores })
	s.awaitCalm(s.process(daemon.Submitd))

	one := median(31, func(i int) cost {
		return s.time("crs_job -insert "+s.writeJobFile("more", *backlogJobs+bulk+i), "QUEUED")
	})
	compare("One `crs_job -insert`", one, 1, p.submitOne, 2, 0)
	id := fmt.Sprint(bulk + *backlogJobs/2)
	for _, c := range [][3]string{
		{"crs_summary", "", "QUEUED"}, {"crs_job -long", id, "Output 2"}, {"crs_job -why", id, id + ": "},
		{"crs_prod status", "reco", "Progress"}, {"crs_qedit", "", "default"}, {"crs_qedit set", "low -2", ""},
	} {
		compare("`"+c[0]+"`", s.median(31, c[0]+" "+c[1], c[2]), p.list.jobs, p.list, 2, 0)
	}
	stat := s.median(3, "crs_job -stat", "QUEUED")
	compare(fmt.Sprintf("`crs_job -stat` of %d", stat.lines), stat, stat.lines, p.list, 5, 50)

	// All the while jobs end, and submitd has to fill their slots.
	stop := s.keepBusy(farm, tell)
	for _, c := range [][2]string{
		{"-kill -f", "killed"}, {"-reset", "reset"}, {"-submit", "submitted"}, {"-change -memory 4GB", "changed"}, {"-destroy -f", "destroyed"},
	} {
		took := s.time(fmt.Sprintf("crs_job %s 1-%d", c[0], bulk), " jobs "+c[1])
		var changed int
		_, err := fmt.Sscan(string(took.last), &changed)
		s.must(err)
		compare(fmt.Sprintf("`crs_job %s` of %d", c[0], changed), took, changed, p.remove, 5, 0)
		time.Sleep(5 * time.Second) // for the database to tidy up, as the schedd has between the peer's runs
	}
	refills, longest := stop()
	fmt.Printf("\nMeanwhile submitd refilled %d slots, the slowest in %s.\n", refills, cost{seconds: longest.Seconds()})
	fmt.Printf("condor_rm itself returned after %s, with the jobs only marked.\n", p.mark.cost)
	fmt.Printf("crs_prod create of %d rows took %s and %.0f MB.\n\n", *backlogJobs, create, create.peakMB)
	s.timePages(job.ID(bulk + *backlogJobs/2))
	s.run("crsctl stop") // while the script still answers
	b.ReportMetric(0, "ns/op")
}

// keepBusy ends ten jobs, waits for the next submit, rests, and does so again until it is stopped.
func (s *site) keepBusy(farm *Script, tell func() int) (stop func() (refills int, longest time.Duration)) {
	var refills int
	var longest time.Duration
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				return
			case <-time.After(200 * time.Millisecond):
				tell()
				began := time.Now()
				refills += farm.finish(10)
				longest = max(longest, s.awaitSubmit(farm).Sub(began))
			}
		}
	}()
	return func() (int, time.Duration) {
		close(stopping)
		<-stopped
		return refills, longest
	}
}
