package system

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"crs/internal/config"
	"crs/internal/daemon"
	"crs/internal/job"
	"crs/schema"
)

func (s *site) home() config.Home { return config.Home(filepath.Join(s.dir, "crs")) }

func (s *site) database() *schema.DB {
	cfg, err := config.Load(s.home())
	s.must(err)
	db, err := schema.Open(s.Context(), cfg.Database.DSN, "")
	s.must(err)
	s.Cleanup(func() { s.must(db.Close()) })
	return db
}

// done counts the jobs that are DONE, and ends the benchmark if any has failed.
func (s *site) done(db *schema.DB) int {
	counts, err := db.Count(s.Context(), schema.Selector{States: []job.State{job.Done, job.Error, job.Held, job.Retry}})
	s.must(err)
	if counts[job.Error]+counts[job.Held]+counts[job.Retry] > 0 {
		s.Fatalf("jobs have failed: %v\n%s", counts, s.run("tail crs/logs/submitd.log"))
	}
	return counts[job.Done]
}

// process is a folder in /proc.
type process string

func (s *site) process(name daemon.Name) process {
	status, err := name.Status(s.home())
	s.must(err)
	if status.State != daemon.Running {
		s.Fatalf("%s does not run", name)
	}
	return process(fmt.Sprint("/proc/", status.PID))
}

// cpu returns the seconds that a process has used, and those of the children that it has waited for.
func (p process) cpu() (own, children float64) {
	stat, err := os.ReadFile(string(p) + "/stat")
	if err != nil {
		return 0, 0 // it has ended, and counts as its parent's child
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')'):]))
	seconds := func(i int) float64 {
		ticks, _ := strconv.ParseFloat(fields[i], 64)
		return ticks / 100
	}
	return seconds(12) + seconds(13), seconds(14) + seconds(15)
}

func (s *site) peakMB(p process) float64 {
	status, err := os.ReadFile(string(p) + "/status")
	s.must(err)
	return peakIn(status)
}

// spending is CPU seconds by program. What a program's ended children used is under its name and a plus.
type spending map[string]float64

// testbedCPU covers all that this test binary has started, which it tells by their TMPDIR.
func testbedCPU() spending {
	used := spending{}
	all, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	for _, dir := range all {
		if env, _ := os.ReadFile(dir + "/environ"); bytes.Contains(env, []byte(os.TempDir())) {
			name, _ := os.ReadFile(dir + "/comm")
			own, children := process(dir).cpu()
			used[string(bytes.TrimSpace(name))] += own
			used[string(bytes.TrimSpace(name))+"+"] += children
		}
	}
	return used
}

// since returns the seconds used after a testbedCPU, and which programs used most of them.
func (before spending) since() (seconds float64, by string) {
	now := testbedCPU()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if seconds += now[name]; now[name]-before[name] >= 0.1 {
			by += fmt.Sprintf(" %s %.1f", name, now[name]-before[name])
		}
	}
	for _, used := range before {
		seconds -= used
	}
	return seconds, by
}

// await polls until a condition holds, and returns when it first did.
func (s *site) await(what string, every time.Duration, holds func() bool) time.Time {
	s.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(every) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s\n%s", what, s.run("crsctl status || true; crs_summary"))
		}
	}
	return time.Now()
}
