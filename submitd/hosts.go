package submitd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unique"

	"github.com/dustin/go-humanize/english"

	"crs/internal/control"
	"crs/internal/farm"
	"crs/internal/job"
	"crs/schema"
)

// hosts applies the rules of crsctl host, and the jobs' own host and top.
//
// A machine's limit is a number of seats. Every attempt that runs there or that
// the farm might start there takes one, and all others are told to avoid it.
type hosts struct {
	rules   farm.Rules
	limited []string // the machines that have a limit
	avoided []string // by health
	choices map[wish]*choice
	taken   map[string]int // seats

	waiting  map[wish]int       // counts the jobs that have no attempt yet
	gates    map[likeJobs]*gate // at the head of the line
	homeless map[wish]*gate     // before the planner
	changed  bool               // since the planner's jobs were reviewed
}

func newHosts() hosts {
	return hosts{
		choices: map[wish]*choice{}, taken: map[string]int{},
		waiting: map[wish]int{}, gates: map[likeJobs]*gate{}, homeless: map[wish]*gate{},
	}
}

type wish = unique.Handle[farm.Wish]

// choice is a farm.Choice, with what the limits make of it.
type choice struct {
	farm.Choice
	limited   []string    // those of its machines that have a limit
	needsSeat bool        // it has no others
	seatless  *farm.Place // for an attempt that has no seat
}

func (s *scheduler) choice(w wish) *choice {
	h := &s.hosts
	if h.choices[w] == nil {
		c := &choice{Choice: h.rules.Choose(w.Value(), s.pool.slots.Machines, h.avoided)}
		c.limited = slices.DeleteFunc(slices.Clone(c.Machines), func(name string) bool { return h.rules[name].Limit == 0 })
		c.needsSeat = len(c.limited) > 0 && len(c.limited) == len(c.Machines)
		c.seatless = new(c.Place.Without(h.limited))
		h.choices[w] = c
	}
	return h.choices[w]
}

func (s *scheduler) readHosts(ctx context.Context) error {
	rules, err := s.db.HostRules(ctx)
	if err == nil && !maps.Equal(rules, s.hosts.rules) {
		s.hosts.rules = rules
		s.reviewHosts()
	}
	return err
}

// reviewHosts follows a change in the rules, the farm's machines or their health.
func (s *scheduler) reviewHosts() {
	h := &s.hosts
	clear(h.choices)
	h.changed = true
	h.avoided, h.limited, s.health.pool = s.health.avoided(), nil, nil
	for _, name := range slices.Sorted(maps.Keys(h.rules)) {
		if h.rules[name].Limit > 0 {
			h.limited = append(h.limited, name)
		}
	}
	for _, m := range s.pool.slots.Machines {
		if !h.rules[m.Name].Offline {
			s.health.pool = append(s.health.pool, m.Name)
		}
	}
}

// place readies the machines' seats for dispatch. Attempts that cannot do without one come first.
func (s *scheduler) place(ctx context.Context) error {
	if !slices.Equal(s.hosts.avoided, s.health.avoided()) {
		s.reviewHosts()
	}
	if s.hosts.changed {
		s.hosts.changed = false
		if err := s.reviewWindow(ctx); err != nil {
			return err
		}
	}
	if len(s.hosts.limited) > 0 {
		s.seat(func(a *attempt) bool { return a.choice.needsSeat && len(a.seats) == 0 && a.seatedAt.IsZero() })
	}
	s.recall()
	s.troubles.set("find a machine for every job", s.homeless(), s.now)
	return nil
}

func wishOf(j schema.Job) wish {
	return unique.Make(farm.Wish{Owner: j.Owner, Project: j.Project, Host: j.Host, Top: j.Top, CPUs: j.CPUs, Memory: max(j.Memory, j.MoreMemory)})
}

// noteWish takes in the row of a tracked job.
func (s *scheduler) noteWish(t *tracked, j schema.Job) {
	w, waiting := wishOf(j), t.state.In(job.Waiting)
	if w != t.wish && t.gate != nil && t.gate == s.hosts.gates[likeJobs{t.wish, t.queue, t.priority}] {
		t.leaveGate()
	}
	if w != t.wish || !waiting {
		s.hosts.forget(t)
	}
	if t.wish = w; waiting && !t.counted {
		t.counted = true
		s.hosts.waiting[w]++
	}
}

func (h *hosts) forget(t *tracked) {
	if t.counted {
		t.counted = false
		if h.waiting[t.wish]--; h.waiting[t.wish] == 0 {
			delete(h.waiting, t.wish)
		}
	}
}

// homeless describes the jobs that no machine may run, if there are any. Those that are too big for all have a trouble of their own.
func (s *scheduler) homeless() error {
	total, obstacles := 0, map[string]int{}
	for w, n := range s.hosts.waiting {
		if obstacle := s.obstacle(w); obstacle != "" {
			total, obstacles[obstacle] = total+n, obstacles[obstacle]+n
		}
	}
	for _, a := range s.pool.unplaced {
		if a.waits() && a.choice != nil && !s.pool.nextCount.IsZero() && a.choice.Obstacle != "" {
			total, obstacles[a.choice.Obstacle] = total+1, obstacles[a.choice.Obstacle]+1
		}
	}
	if total == 0 {
		return nil
	}
	const shown = 5
	var causes strings.Builder
	for _, obstacle := range slices.Sorted(maps.Keys(obstacles))[:min(len(obstacles), shown)] {
		fmt.Fprintf(&causes, "\n%s: %s", english.Plural(obstacles[obstacle], "job", ""), obstacle)
	}
	return fmt.Errorf("no machine may run %s; see crsctl host and crs_job -why%s", english.Plural(total, "job", ""), &causes)
}

// whyNoMachine speaks for a job that is waiting, in the farm or before it.
func (s *scheduler) whyNoMachine(t *tracked) *control.Reason {
	a := s.pool.attempts[t.id]
	inFarm := a != nil && a.waits() && t.state == job.Submitted
	if !inFarm && !t.counted || s.pool.nextCount.IsZero() || !s.pool.slots.Fit(t.cpus, t.memory()) {
		return nil
	}
	switch c := s.choice(t.wish); {
	case c.Obstacle != "":
		return s.whyObstacle(t.wish)
	case inFarm && a.barred, !inFarm && c.needsSeat && s.hosts.room(c) == 0:
		return because("host_limit", "every machine that may run it is at its limit, such as %s with %s",
			c.limited[0], english.Plural(s.hosts.rules[c.limited[0]].Limit, "job", ""))
	}
	return nil
}
