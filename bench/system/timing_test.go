package system

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// cost is what one run of a command took and printed.
type cost struct {
	seconds float64
	peakMB  float64 // 0 if it ended before the first look
	lines   int
	last    []byte // the end of its output
}

func (c *cost) Write(p []byte) (int, error) {
	c.lines += bytes.Count(p, []byte("\n"))
	c.last = append(c.last[max(len(c.last)-2000, 0):], p[max(len(p)-2000, 0):]...)
	return len(p), nil
}

func (c cost) String() string {
	if c.seconds < 1 {
		return fmt.Sprintf("%.1f ms", 1000*c.seconds)
	}
	return fmt.Sprintf("%.2f s", c.seconds)
}

// time runs a program of CRS or HTCondor without a shell. It must succeed, and the end of its output must have want in it.
func (s *site) time(line, want string) (c cost) {
	s.Helper()
	words := strings.Fields(line)
	program := filepath.Join(s.bin, words[0])
	if strings.HasPrefix(line, "condor_") {
		program = strings.TrimSpace(s.run("command -v " + words[0]))
	}
	var stderr strings.Builder
	cmd := exec.Command(program, words[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, s.env, &c, &stderr
	began := time.Now()
	s.must(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	// The kernel's own figure for a child starts from its parent's size.
	for peak := 0.0; ; {
		select {
		case <-time.After(50 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // it may have just ended
			peak = max(peak, peakIn(status))
		case err := <-ended:
			c.seconds, c.peakMB = time.Since(began).Seconds(), peak
			if err != nil || !bytes.Contains(c.last, []byte(want)) {
				s.Fatalf("%s: %v, and wanted %q in\n%s%s", line, err, want, c.last, &stderr)
			}
			return c
		}
	}
}

// peakIn reads the highest resident size, in MB, from a process's status.
func peakIn(status []byte) (mb float64) {
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	_, _ = fmt.Sscan(string(rest), &mb) // a process that has ended has none
	return mb * 1024 / 1e6
}

// median runs something n times, with a rest for what each run has set off in a daemon.
func median(n int, run func(i int) cost) cost {
	costs := make([]cost, n)
	for i := range costs {
		costs[i] = run(i)
		time.Sleep(100 * time.Millisecond)
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.seconds, b.seconds) })
	return costs[n/2]
}

func (s *site) median(n int, line, want string) cost {
	return median(n, func(int) cost { return s.time(line, want) })
}

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func printHead(cells ...string) {
	fmt.Println()
	printRow(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}
