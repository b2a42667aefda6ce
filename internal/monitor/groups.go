package monitor

import (
	"slices"
	"strings"

	"crs/internal/job"
)

// group is states that share a colour.
type group struct {
	Class, Label string
	States       []job.State
}

// groups are in the order that they are stacked.
var groups = []group{
	{"done", "Done", []job.State{job.Done, job.Recorded}},
	{"failed", "Failed", job.Failed},
	{"farm", "In the farm", job.InFarm},
	{"staging", "Staging", []job.State{job.Staging}},
	{"waiting", "Queued", []job.State{job.Queued, job.Retry}},
	{"parked", "Stopped", []job.State{job.Created, job.OnHold, job.Killed, job.Halted, job.Archived, job.Destroyed}},
}

func classOf(s job.State) string {
	if i := slices.IndexFunc(groups, func(g group) bool { return s.In(g.States) }); i >= 0 {
		return groups[i].Class
	}
	return ""
}

// Filter selects the group's jobs in a list.
func (g group) Filter() string {
	var names []string
	for _, s := range g.States {
		if s.In(job.States) {
			names = append(names, string(s))
		}
	}
	return strings.Join(names, ",")
}

// segment is a group's part of a bar, from X for Width, in per cent.
type segment struct {
	group
	N        int
	X, Width float64
}

func segments(counts job.Counts) []segment {
	parts, before, total := make([]segment, len(groups)), 0, counts.Total()
	for i, g := range groups {
		n := counts.In(g.States...)
		parts[i] = segment{g, n, percent(before, total), percent(n, total)}
		before += n
	}
	return parts
}
