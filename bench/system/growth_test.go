package system

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"crs/internal/daemon"
)

var growthSizes = flag.String("growth.sizes", "1000,100000,1000000", "how many jobs the database has at each step of BenchmarkGrowth")

// verbs each find the database as the one before has left it. FEW is 100 job files or their ids, and WIDE is 100 with
// 1,000 inputs each. Like the 100 rows of the production "few", they are in a queue that is paused.
var verbs = [][2]string{
	// Their work is the same at every size.
	{"crs_insert -queue low FEW", "QUEUED"},
	{"crs_insert -queue low FEW", "QUEUED"},
	{"crs_summary", "QUEUED"},
	{"crs_summary -queue low", "QUEUED"},
	{"crs_summary FEW", "100 | QUEUED"},
	{"crs_job -stat FEW", "QUEUED"},
	{"crs_job -stat -queue low", "QUEUED"},
	{"crs_job -stat -name st_physics_00000007", ""},
	{"crs_job -long FEW", "Output 2"},
	{"crs_job -why FEW", "QUEUED"},
	{"crs_job -change -cpus 2 FEW", "100 jobs changed"},
	{"crs_job -kill -f FEW", "100 jobs killed"},
	{"crs_job -stat -s killed,error", "KILLED"},
	{"crs_job -errors", "0 jobs failed"},
	{"crs_job -retry -s killed", "100 jobs retried"},
	{"crs_job -kill -f -queue low", "100 jobs killed"},
	{"crs_job -reset -s killed", "100 jobs reset"},
	{"crs_job -submit -s created", "100 jobs submitted"},
	{"crs_job -destroy -f FEW", "100 jobs destroyed"},
	{"crs_insert -queue low WIDE", "QUEUED"},
	{"crs_job -long WIDE", "Input 999"},
	{"crs_job -kill -f WIDE", "100 jobs killed"},
	{"crs_job -retry WIDE", "100 jobs retried"},
	{"crs_job -destroy -f WIDE", "100 jobs destroyed"},
	{"crs_prod create few few.job few.csv -hold", "100 on hold"},
	{"crs_prod status", "few"},
	{"crs_prod status reco st_physics_00000007", "st_physics_00000007"},
	{"crs_job -stat -production few", "ONHOLD"},
	{"crs_prod status few -rows", "ONHOLD"},
	{"crs_prod go few", "100"},
	{"crs_prod hold few", "100"},
	{"crs_prod redo few -f", "100"},
	{"crs_prod wipe few -f", "100"},
	{"crs_prod set reco -limit 5000", ""},
	{"crs_prod remove few -f", "few"},
	{"crs_qedit", "default"},
	{"crsctl host", "node"},
	{"crsctl submitd status", "running"},
	// These read every job.
	{"crs_job -stat", "QUEUED"},
	{"crs_job -stat -json", "]"},
	{"crs_job -stat -name *77*", "77"},
	{"crs_prod status reco -csv", "QUEUED"},
	{"crs_prod add reco runs.csv", "already there"},
	{"crsctl check", ""},
	{"crsctl plan", "tape"},
}

// BenchmarkGrowth times each verb once as a production grows, with submitd serving a full scripted farm, and prints a table.
func BenchmarkGrowth(b *testing.B) {
	for _, database := range []string{"MariaDB", "embedded"} {
		b.Run(database, func(b *testing.B) {
			var s *site
			if database == "embedded" {
				s = newEmbeddedSite(b)
			} else {
				s = newSite(b)
			}
			s.script(100)
			s.writeSmallWork()
			sizes := strings.Split(*growthSizes, ",")
			times := make([][]string, len(verbs))
			for step, size := range sizes {
				s.grow(step == 0, size)
				for i, c := range s.timeVerbs() {
					times[i] = append(times[i], c.String())
				}
				s.run("crsctl submitd stop")
			}
			printHead(append([]string{database}, sizes...)...)
			for i, v := range verbs {
				printRow(append([]string{"`" + v[0] + "`"}, times[i]...)...)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func (s *site) writeSmallWork() {
	const first = 90_000_000 // past every row of the production
	for n := range 100 {
		s.writeJobFile("FEW", first+n)
		wide := "[exec-0]\nexec = /bin/true\n"
		for i := range 1000 {
			wide += fmt.Sprintf("[input-%d]\ntype = HPSS\npath = /raw/wide\nfile = st_physics_%d.daq\n", i, first+1000*(n+1)+i)
		}
		s.write(fmt.Sprint("WIDE/", n), wide)
	}
	s.writeProduction(first+100, 100)
	s.run("mv runs.csv few.csv; (cat reco.job; echo '[main]'; echo 'queue = low') >few.job; crs_qedit pause low")
}

// grow brings the production to a size, and returns when a new submitd has nothing left to do about that.
func (s *site) grow(create bool, size string) {
	rows, err := strconv.Atoi(size)
	s.must(err)
	if s.writeProduction(0, rows); create {
		s.run("crs_prod create reco reco.job runs.csv")
	} else {
		s.run("crs_prod add reco runs.csv")
	}
	s.run("crsctl submitd start")
	s.awaitBacklog()
	s.awaitCalm(s.process(daemon.Submitd))
}

func (s *site) timeVerbs() (costs []cost) {
	var ids string // of the last insert
	for _, v := range verbs {
		line, isInsert := v[0], strings.HasPrefix(v[0], "crs_insert")
		if !isInsert {
			line = strings.NewReplacer("FEW", ids, "WIDE", ids).Replace(line)
		}
		c := s.time(line, v[1])
		if costs = append(costs, c); isInsert {
			lines := strings.Split(strings.TrimSpace(string(c.last)), "\n")
			var last int
			_, err := fmt.Sscanf(lines[len(lines)-1], "%d:", &last)
			s.must(err)
			ids = fmt.Sprintf("%d-%d", last-99, last)
		}
		time.Sleep(time.Duration(min(c.seconds, 1)*float64(time.Second)) + 20*time.Millisecond) // for submitd to take in the change
	}
	return costs
}
