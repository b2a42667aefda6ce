package system

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

var rows = flag.Int("rows", 1_000_000, "how many rows BenchmarkProduction puts in")

const recoTemplate = `[exec-0]
exec = /bin/true
args = $INPUT0 {{.events}}
[input-0]
type = HPSS
path = /raw/{{.day}}
file = {{.run}}.daq
[output-0]
type = HPSS
path = /reco/{{.day}}
file = {{.run}}.event.root
[output-1]
type = HPSS
path = /reco/{{.day}}
file = {{.run}}.hist.root
[output-2]
type = LOCAL
path = /data/{{.day}}
file = {{.run}}.mudst.root
`

// BenchmarkProduction times crs_prod create on MariaDB with its default settings.
func BenchmarkProduction(b *testing.B) {
	s := newSite(b, "store.HPSS.hsi = '/bin/false'") // with the daemons stopped, nothing is staged
	table := []byte("run,day,events\n")
	for i := range *rows {
		table = fmt.Appendf(table, "st_physics_%08d,%03d,%d\n", i, i/5000, 1000+i%977)
	}
	s.write("runs.csv", string(table))
	s.write("reco.job", recoTemplate)
	s.run("crs_prod status") // makes the tables

	create := exec.Command(filepath.Join(s.bin, "crs_prod"), "create", "reco", "reco.job", "runs.csv")
	create.Dir, create.Env = s.dir, s.env
	began := time.Now()
	said, err := create.CombinedOutput()
	seconds := time.Since(began).Seconds()
	if err != nil || !strings.Contains(string(said), fmt.Sprint(*rows, " queued")) {
		b.Fatalf("crs_prod create: %v\n%s", err, said)
	}
	used := create.ProcessState
	b.ReportMetric(seconds, "seconds")
	b.ReportMetric(float64(*rows)/seconds, "rows/s")
	b.ReportMetric((used.UserTime() + used.SystemTime()).Seconds(), "client-cpu-seconds")
	b.ReportMetric(float64(used.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
	b.ReportMetric(0, "ns/op")
}
