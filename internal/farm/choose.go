package farm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Wish is all about a job that bears on where it may run.
type Wish struct {
	Owner, Project string
	Host           string // the only machine that will do, if any
	Top            int    // how many of the fastest will do, if not all
	CPUs           int
	Memory         int64
}

// Choice is where a job may run.
type Choice struct {
	// Machines are those of the farm that it may use, the preferred one first.
	Machines []string
	// Place says as much to the farm, and also covers machines that are yet to join. It ignores limits.
	Place Place
	// Obstacle says why no machine may run the job. It is empty if one may.
	Obstacle string
}

// Choose says which machines a job may use, and in what order. The avoided ones are those that fail jobs.
// A farm without machines may yet grow some, so it is an obstacle only to a job that picks its own.
func (rs Rules) Choose(w Wish, machines []Machine, avoided []string) Choice {
	c := Choice{Place: Place{Avoid: slices.Clone(avoided), Confined: w.Host != "" || w.Top > 0}}
	for _, name := range slices.Sorted(maps.Keys(rs)) {
		if rs[name].refusal(w) != "" {
			c.Place.Avoid = append(c.Place.Avoid, name)
		}
		if rank := rs[name].Rank; rank > 0 {
			c.Place.Ranks = append(c.Place.Ranks, Rank{name, rank})
		}
	}
	slices.Sort(c.Place.Avoid)
	c.Place.Avoid = slices.Compact(c.Place.Avoid)

	var refusals []string
	for _, m := range rs.FastestFirst(machines) {
		switch refusal := rs[m.Name].refusal(w); {
		case w.Host != "" && m.Name != w.Host:
		case refusal != "":
			refusals = append(refusals, m.Name+" "+refusal)
		case slices.Contains(avoided, m.Name):
			refusals = append(refusals, m.Name+" is avoided for now, as it fails jobs")
		case !(Slots{Largest: m.Largest}).Fit(w.CPUs, w.Memory):
			refusals = append(refusals, m.Name+" has too few cores or too little memory")
		case w.Top == 0 || len(c.Machines) < w.Top:
			c.Machines = append(c.Machines, m.Name)
		}
	}
	if c.Place.Confined {
		c.Place.Only = slices.Sorted(slices.Values(c.Machines))
	}

	const shown = 3
	switch {
	case len(c.Machines) > 0:
	case len(refusals) > shown:
		c.Obstacle = fmt.Sprintf("%s; and so on for %d more", strings.Join(refusals[:shown], "; "), len(refusals)-shown)
	case len(refusals) > 0:
		c.Obstacle = strings.Join(refusals, "; ")
	case w.Host != "":
		c.Obstacle = Unknown(w.Host, machines)
	case w.Top > 0:
		c.Obstacle = "the farm has no machines"
	}
	return c
}

// refusal completes a sentence about the machine, and is empty if the job is welcome.
func (r Rule) refusal(w Wish) string {
	switch {
	case r.Offline && r.Reason != "":
		return fmt.Sprintf("is offline (%s)", r.Reason)
	case r.Offline:
		return "is offline"
	case !r.Reserved.Admits(w.Owner, w.Project):
		return fmt.Sprintf("is reserved for '%s', which leaves out owner %q with project %q", r.Reserved, w.Owner, w.Project)
	}
	return ""
}

// Speed is a machine's rank if it has one, or else its KFlops. It is 0 where unknown.
func (rs Rules) Speed(m Machine) float64 { return cmp.Or(rs[m.Name].Rank, m.KFlops) }

// FastestFirst returns machines in order of speed, and then of name.
func (rs Rules) FastestFirst(machines []Machine) []Machine {
	return slices.SortedFunc(slices.Values(machines), func(a, b Machine) int {
		return cmp.Or(cmp.Compare(rs.Speed(b), rs.Speed(a)), cmp.Compare(a.Name, b.Name))
	})
}
