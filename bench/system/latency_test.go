package system

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
	"crs/internal/testbed"
)

var (
	trials    = flag.Int("latency.trials", 3, "how often BenchmarkLatency times each case")
	stageTime = flag.Duration("latency.stage", 6*time.Second, "how long the first trial's file takes to come from tape; each next takes a tenth longer")
)

// BenchmarkLatency times how soon HTCondor has a job, and has released it from its hold, once nothing keeps the job back.
func BenchmarkLatency(b *testing.B) {
	b.Run("slot", slotLatency)
	b.Run("hsi", func(b *testing.B) { stageLatency(b, "hsi") })
	b.Run("polled", func(b *testing.B) { stageLatency(b, "command") })
}

// The codes of HTCondor's events.
const terminated, released = "005", "013"

// awaitEvent returns when the farm's log has n events with a code.
func (s *site) awaitEvent(code string, n int) time.Time {
	return s.await("event "+code, 5*time.Millisecond, func() bool {
		log, _ := os.ReadFile(filepath.Join(s.home().Farm(), "events.log")) // there is none before the first submit
		return strings.Count(string(log), "...\n"+code+" (") >= n
	})
}

func (s *site) reportWaits(waits []time.Duration) {
	slices.Sort(waits)
	s.ReportMetric(waits[len(waits)/2].Seconds(), "median-seconds")
	s.ReportMetric(waits[len(waits)-1].Seconds(), "worst-seconds")
	s.ReportMetric(0, "ns/op")
}

// slotLatency has one slot, so each job waits for the end of the one before.
func slotLatency(b *testing.B) {
	s := newCondorSite(b, "farm.slots = 1")
	for i := range *trials + 1 {
		s.write(fmt.Sprint("jobs/", i), fmt.Sprintf("[exec-0]\nexec = /bin/true\nargs = %d\n", i))
	}
	s.run("crs_insert jobs; crsctl start")
	var waits []time.Duration
	for i := range *trials {
		freed := s.awaitEvent(terminated, i+1)
		waits = append(waits, s.awaitEvent(released, i+2).Sub(freed))
	}
	s.run(fmt.Sprint("crs_job -wait 1-", *trials+1))
	s.reportWaits(waits)
}

// stageLatency has tapesim stand still while a file is requested, and then deliver it at once.
func stageLatency(b *testing.B, kind string) {
	var paths []string
	for i := range *trials {
		paths = append(paths, fmt.Sprint("/raw/", i))
	}
	library := simtest.Start(b, tapesim.Options{}, paths...)
	settings := []string{fmt.Sprintf("store.HPSS.hsi = %q", library.HSI)}
	if kind == "command" {
		settings = append(settings, fmt.Sprintf("store.HPSS.staging = {kind = 'command', command = [%q, 'stage', %q]}", testbed.Program(b, "tapesim"), library.Root))
	}
	s := newCondorSite(b, settings...)
	s.run("crsctl start")
	var waits []time.Duration
	for i := range *trials {
		library.Pause()
		s.write("job", fmt.Sprintf("[exec-0]\nexec = /bin/cat\nargs = $INPUT0\n[input-0]\ntype = HPSS\npath = /raw\nfile = %d\n", i))
		s.run("crs_insert job")
		library.Await(func(now tapesim.Stats) bool { return now.Outstanding == 1 })
		time.Sleep(*stageTime * time.Duration(10+i) / 10)
		library.Resume()
		library.Await(func(now tapesim.Stats) bool { return now.Outstanding == 0 })
		arrived := time.Now()
		waits = append(waits, s.awaitEvent(released, i+1).Sub(arrived))
	}
	s.run(fmt.Sprint("crs_job -wait 1-", *trials))
	s.reportWaits(waits)
}
