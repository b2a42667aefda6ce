package system

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

// BenchmarkShares watches what HTCondor itself says is running, with jobs of a different length in each queue.
func BenchmarkShares(b *testing.B) {
	shares := [3]float64{25.28, 33.45, 41.27}
	b.Run("whole pool", func(b *testing.B) { watchShares(b, 0, [3]int{backlog, backlog, backlog}, shares) })
	b.Run("others hold half", func(b *testing.B) { watchShares(b, 8, [3]int{backlog, backlog, backlog}, shares) })
	b.Run("low is empty", func(b *testing.B) { watchShares(b, 0, [3]int{0, backlog, backlog}, [3]float64{0, 33.45, 66.55}) })
}

const (
	backlog = 1000
	watched = 150 * time.Second
)

func watchShares(b *testing.B, others int, jobs [3]int, want [3]float64) {
	s := newCondorSite(b)
	if others > 0 {
		s.write("others.sub", fmt.Sprintf("executable = /bin/sleep\narguments = 9999\nqueue %d\n", others))
		s.run("condor_submit others.sub")
		s.run(fmt.Sprintf(`until [ $(condor_q -constraint JobStatus==2 -af ProcId | wc -l) = %d ]; do sleep 0.2; done`, others))
	}
	queues, seconds := [3]string{"low", "default", "high"}, [3]float64{6, 4, 3}
	var queueOf []int // by job id, from 1
	for q, n := range jobs {
		for range n {
			queueOf = append(queueOf, q)
			id := len(queueOf)
			sleep := seconds[q] * (0.75 + float64(id*37%100)/200)
			s.write(fmt.Sprintf("jobs/%05d", id), fmt.Sprintf("[main]\nname = %d\nqueue = %s\n[exec-0]\nexec = /bin/sleep\nargs = %.2f\n", id, queues[q], sleep))
		}
	}
	s.run("crs_insert jobs; crsctl start")

	var seen [3]float64
	total, samples := 0.0, 0.0
	for end := time.Now().Add(watched); time.Now().Before(end); time.Sleep(500 * time.Millisecond) {
		samples++
		for attempt := range strings.FieldsSeq(s.run(`condor_q -constraint 'JobStatus == 2 && CrsAttempt =!= undefined' -af CrsAttempt`)) {
			var id int
			_, err := fmt.Sscanf(attempt, "%d.", &id)
			s.must(err)
			seen[queueOf[id-1]]++
			total++
		}
	}
	s.run(`crsctl stop; condor_rm -all; while [ -n "$(condor_q -af ProcId)" ]; do sleep 0.2; done`)

	worst := 0.0
	for q, name := range queues {
		b.ReportMetric(100*seen[q]/total, name+"-%")
		worst = max(worst, math.Abs(100*seen[q]/total-want[q]))
	}
	b.ReportMetric(worst, "points-off")
	b.ReportMetric(total/samples, "running")
	b.ReportMetric(0, "ns/op")
}
