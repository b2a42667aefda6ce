package storage

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"time"
)

const memoryTarget = 64e6

const tableHead = `| Transfer | crs_run | Peer | Peer's time | Ratio | Target | CPU, crs_run / peer | Memory | Met |
|---|---|---|---|---|---|---|---|---|
`

// race runs the contestants in turn, round after round, and prints a row for each of ours.
func (l *lab) race(target float64, peer contestant, ours ...contestant) {
	all := append([]contestant{peer}, ours...)
	costs := make([][]cost, len(all))
	for range *rounds {
		for n, c := range all {
			l.clean()
			costs[n] = append(costs[n], c.run())
		}
	}
	theirs := summarise(costs[0], peer.scale)
	for n, c := range ours {
		s := summarise(costs[n+1], c.scale)
		ratio, met := s.wall.median/theirs.wall.median, "no"
		if ratio <= target && s.memory < memoryTarget {
			met = "yes"
		}
		fmt.Printf("| %s | %s | %s | %s | %.3f | ≤ %g | %.1f s / %.1f s | %.0f MB | %s |\n",
			c.name, s.wall, peer.name, theirs.wall, ratio, target, s.cpu.median, theirs.cpu.median, float64(s.memory)/1e6, met)
	}
}

type summary struct {
	wall, cpu spread
	memory    int64 // the highest of any run
}

func summarise(costs []cost, scale float64) (s summary) {
	var walls, cpus []time.Duration
	for _, c := range costs {
		walls, cpus, s.memory = append(walls, c.wall), append(cpus, c.cpu), max(s.memory, c.memory)
	}
	s.wall, s.cpu = newSpread(walls, scale), newSpread(cpus, scale)
	return s
}

// spread is in seconds.
type spread struct{ least, median, most float64 }

func newSpread(times []time.Duration, scale float64) spread {
	slices.Sort(times)
	at := func(n int) float64 { return times[n].Seconds() * scale }
	last := len(times) - 1
	return spread{at(0), (at(last/2) + at(len(times)/2)) / 2, at(last)}
}

func (s spread) String() string {
	return fmt.Sprintf("%.2f s (%.2f–%.2f)", s.median, s.least, s.most)
}

func hardware() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	model := runtime.GOARCH
	if found := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); found != nil {
		model = string(found[1])
	}
	return fmt.Sprintf("%d cores of %s, %s", runtime.NumCPU(), model, runtime.Version())
}
