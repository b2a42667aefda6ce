package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"crs/internal/daemon"
	"crs/internal/testbed"
)

var (
	soakJobs   = flag.Int("soak.jobs", 24, "the number of jobs in TestSoak")
	soakFaults = flag.Int("soak.faults", 8, "the number of kills and outages in TestSoak")
	soakSeed   = flag.Uint64("soak.seed", 1, "chooses TestSoak's faults")
)

// soak does harm at random to a campaign.
type soak struct {
	*trial
	pool   testbed.Condor
	db     testbed.Database
	random *rand.Rand
	struck counts
	forced int // runs that the faults may have cost
}

// soakHarms each report whether they found something to harm. Outages end before they return.
var soakHarms = map[string]func(*soak) bool{
	"submitd killed":   func(s *soak) bool { return s.restart(daemon.Submitd) },
	"logserver killed": func(s *soak) bool { return s.restart(daemon.Logserver) },
	"crs_run killed": func(s *soak) bool {
		return s.killOne(s.pool.Runners(), 1)
	},
	"schedd killed": func(s *soak) bool {
		return s.killOne(s.pool.Schedd(), 16) // it may lose touch with every slot
	},
	"job evicted": func(s *soak) bool {
		running := strings.Fields(s.try("condor_q", "-constraint", "JobStatus == 2", "-af", `strcat(ClusterId, ".", ProcId)`).stdout)
		return len(running) > 0 && s.try("condor_vacate_job", running[s.random.IntN(len(running))]).status == 0 && s.costs(1)
	},
	"MariaDB killed": func(s *soak) bool {
		s.db.Kill()
		s.db.Start()
		return true
	},
	"MariaDB frozen": func(s *soak) bool { return s.outage(s.db.Freeze()) },
	"tape outage": func(s *soak) bool {
		s.tape.Outage(true)
		return s.outage(func() { s.tape.Outage(false) })
	},
}

// restart does not wait for the daemon's own, whose pauses grow when it dies this often.
func (s *soak) restart(name daemon.Name) bool {
	killed := s.crash(name)
	s.try("crsctl", "start")
	return killed
}

func (s *soak) killOne(pids []int, runs int) bool {
	return len(pids) > 0 && syscall.Kill(pids[s.random.IntN(len(pids))], syscall.SIGKILL) == nil && s.costs(runs)
}

func (s *soak) costs(runs int) bool {
	s.forced += runs
	return true
}

func (s *soak) outage(end func()) bool {
	time.Sleep(time.Duration(s.random.Int64N(int64(time.Second))))
	end()
	return true
}

// strike tries the kinds of fault in rounds, each in a new order, and spreads them over the jobs.
func (s *soak) strike(faults int) {
	order := rand.New(rand.NewPCG(*soakSeed, 0))
	var round []string
	for struck := 0; struck < faults; {
		s.awaitBegun(1 + struck*len(s.jobs)*8/10/faults)
		if len(round) == 0 {
			round = slices.Sorted(maps.Keys(soakHarms))
			order.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		}
		if soakHarms[round[0]](s) {
			s.struck[round[0]]++
			struck++
		}
		round = round[1:]
	}
}

// awaitBegun returns when so many jobs have run. It is patient for as long as they keep coming.
func (s *soak) awaitBegun(jobs int) {
	for seen := 0; seen < jobs; {
		last := seen
		s.eventually("another job to run", func() (bool, string) {
			seen = len(s.list("runs"))
			return seen > last, fmt.Sprint(seen, " of ", len(s.jobs))
		})
	}
}

func TestSoak(t *testing.T) {
	tr, pool, db := onOwnServices(t)
	s := &soak{trial: tr, pool: pool, db: db, random: rand.New(rand.NewPCG(*soakSeed, 1)), struck: counts{}}
	s.configure("farm.slots = 32")
	for i := range *soakJobs {
		s.describe(fmt.Sprintf("run%06d", i))
	}
	began := time.Now()
	s.run("crs_insert", "jobs")
	s.start()
	s.strike(*soakFaults)
	unfinished := len(s.jobs) - s.summary()["DONE"]
	s.awaitBegun(len(s.jobs))

	for _, j := range s.jobs {
		j.max += s.forced
	}
	s.verdict()
	again := -len(s.jobs)
	for _, j := range s.jobs {
		again += s.runsOf(j)
	}
	if again > s.forced {
		t.Errorf("%d runs were repeated, and the faults account for %d at most", again, s.forced)
	}
	if s.read("live") == "" {
		t.Error("the search for jobs that are in the farm twice saw no job at all")
	}
	if *soakFaults >= 10*len(soakHarms) && len(s.struck) < len(soakHarms) {
		t.Errorf("some kind of fault never struck: %v", s.struck)
	}
	t.Logf("seed %d: %d jobs in %s, %v at the end", *soakSeed, len(s.jobs), time.Since(began).Round(time.Second), s.summary())
	t.Logf("%d faults, the last with %d jobs unfinished: %v", *soakFaults, unfinished, s.struck)
	t.Logf("%d runs repeated; %d jobs in the farm or running twice at once", again, strings.Count(s.read("twice"), "\n"))
}
