package system

import (
	"bufio"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crs/internal/daemon"
	"crs/internal/job"
	"crs/internal/spool"
	"crs/logserver"
)

var (
	runners     = flag.Int("logserver.runners", 10_000, "how many runners BenchmarkLogserver connects")
	linesEach   = flag.Int("logserver.lines", 300, "how many lines each writes")
	linesPerSec = flag.Int("logserver.rate", 120_000, "how many lines they write in a second, together")
)

const (
	logLine = "event 1234567 reconstructed: 214 tracks, 3 vertices, 0.82 s\n"
	// crowdVar turns the test binary into a crowd of runners. Each needs two files, so a crowd has at most crowdSize.
	crowdVar  = "CRS_BENCH_CROWD"
	crowdSize = 2500
)

func nthLine(id job.ID, n int) string { return fmt.Sprintf("%7d %7d %s", id, n, logLine) }

// beCrowd has some runners connect and write line 0, and the rest once its input has a line. They stay until that ends.
func beCrowd(order string) error {
	var first job.ID
	var count, lines int
	var gap time.Duration // between two lines of a runner
	if _, err := fmt.Sscan(order, &first, &count, &lines, &gap); err != nil {
		return err
	}
	clients := make([]*logserver.Client, count)
	for i := range clients {
		a := job.Attempt{Job: first + job.ID(i), N: 1}
		dir := spool.Spool("crs/spool").Dir(a)
		spec, err := spool.ReadSpec(dir)
		if err != nil {
			return err
		}
		if clients[i], err = logserver.Open(filepath.Join(dir, spool.LogFile), a, spec.Logserver); err != nil {
			return err
		}
		if _, err := io.WriteString(clients[i], nthLine(a.Job, 0)); err != nil {
			return err
		}
	}
	input := bufio.NewReader(os.Stdin)
	if _, err := input.ReadString('\n'); err != nil {
		return err
	}
	began := time.Now()
	for n := range lines * count {
		if n%100 == 0 {
			time.Sleep(time.Until(began.Add(gap * time.Duration(n) / time.Duration(count))))
		}
		if _, err := io.WriteString(clients[n%count], nthLine(first+job.ID(n%count), 1+n/count)); err != nil {
			return err
		}
	}
	_, err := io.Copy(io.Discard, input)
	return err
}

// BenchmarkLogserver has the runners' own client write numbered lines to logserver, one at a time and evenly spread.
// The time runs until the last is in its job's log.
func BenchmarkLogserver(b *testing.B) {
	s := newSite(b)
	s.run("crsctl logserver start")
	server, logs := s.process(daemon.Logserver), logserver.Logs(s.home().JobLogs())
	to, err := logserver.Endpoint(s.home().Logserver())
	s.must(err)
	for id := range job.ID(*runners) {
		to.Token = rand.Text()
		s.must(spool.Spool(s.home().Spool()).Create(spool.Spec{Attempt: job.Attempt{Job: id, N: 1}, Logserver: to}))
	}
	awaitLines := func(n int) time.Time {
		for id := range job.ID(*runners) {
			s.await(fmt.Sprint("the log of job ", id), 10*time.Millisecond, func() bool {
				size, err := logs.Size(id)
				s.must(err)
				return size >= int64(n*len(nthLine(0, 0)))
			})
		}
		return time.Now()
	}

	began := time.Now()
	var crowds []io.Writer
	for first := 0; first < *runners; first += crowdSize {
		gap := time.Second * time.Duration(*runners) / time.Duration(*linesPerSec)
		crowds = append(crowds, s.startCrowd(fmt.Sprintf("%d %d %d %d", first, min(crowdSize, *runners-first), *linesEach, gap)))
	}
	b.ReportMetric(awaitLines(1).Sub(began).Seconds(), "connect-seconds")

	before, _ := server.cpu()
	all := testbedCPU()
	began = time.Now()
	for _, crowd := range crowds {
		_, err := fmt.Fprintln(crowd)
		s.must(err)
	}
	seconds := awaitLines(1 + *linesEach).Sub(began).Seconds()
	cpu, _ := server.cpu()
	lines := float64(*runners * *linesEach)
	b.ReportMetric(lines/seconds, "lines/s")
	b.ReportMetric((cpu-before)/lines*100_000, "cpu-seconds/100k-lines")
	used, _ := all.since()
	b.ReportMetric(used/lines*100_000, "with-runners-cpu-seconds/100k-lines")
	b.ReportMetric(s.peakMB(server), "peak-MB")
	b.ReportMetric(0, "ns/op")

	if open, err := os.ReadDir(string(server) + "/fd"); err != nil || len(open) < *runners {
		b.Errorf("logserver has %d descriptors for %d runners: %v", len(open), *runners, err)
	}
	for id := range job.ID(*runners) {
		var want strings.Builder
		for n := range 1 + *linesEach {
			want.WriteString(nthLine(id, n))
		}
		if got, err := os.ReadFile(logs.Path(id)); err != nil || string(got) != want.String() {
			b.Fatalf("the log of job %d is not what was written: %v", id, err)
		}
	}
}

func (s *site) startCrowd(order string) io.Writer {
	cmd := exec.Command("/proc/self/exe")
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, append(os.Environ(), crowdVar+"="+order), os.Stderr
	input, err := cmd.StdinPipe()
	s.must(err)
	s.must(cmd.Start())
	s.Cleanup(func() { s.must(errors.Join(input.Close(), cmd.Wait())) })
	return input
}
