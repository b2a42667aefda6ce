package submitd

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"crs/internal/control"
	"crs/internal/job"
	"crs/schema"
)

// likeJobs share a gate, so that neither a queue nor a priority waits behind another.
type likeJobs struct {
	wish     wish
	queue    *queue
	priority int8
}

// room counts the free seats on a choice's machines.
func (h *hosts) room(c *choice) (seats int) {
	for _, name := range c.limited {
		seats += max(h.rules[name].Limit-h.taken[name], 0)
	}
	return seats
}

// hasMachine reports whether a machine could take a job now.
func (s *scheduler) hasMachine(t *tracked) bool {
	c := s.choice(t.wish)
	return c.Obstacle == "" && (!c.needsSeat || s.hosts.room(c) > 0)
}

// admit keeps a seat, if it needs one, for a job that has been taken from its line. If no machine can take the job, it stops it at a gate.
func (s *scheduler) admit(t *tracked) bool {
	h, c := &s.hosts, s.choice(t.wish)
	if s.hasMachine(t) {
		if c.needsSeat {
			h.taken[c.limited[slices.IndexFunc(c.limited, h.hasSeat)]]++
		}
		return true
	}
	like := likeJobs{t.wish, t.queue, t.priority}
	if h.gates[like] == nil {
		h.gates[like] = &gate{}
	}
	h.gates[like].stop(t)
	return false
}

// recall puts back in line as many jobs from each gate as their machines could take.
func (s *scheduler) recall() {
	h := &s.hosts
	first := map[likeJobs]job.ID{}
	for like, g := range h.gates {
		for t := range g.waiting {
			first[like] = t.id
			break
		}
	}
	maps.DeleteFunc(h.gates, func(_ likeJobs, g *gate) bool { return g.jobs.Len() == 0 })
	// The gate with the oldest job comes last, which puts that at the very front.
	for _, like := range slices.SortedFunc(maps.Keys(first), func(a, b likeJobs) int { return cmp.Compare(first[b], first[a]) }) {
		if c := s.choice(like.wish); c.Obstacle == "" {
			room := maxSubmit
			if c.needsSeat {
				room = h.room(c)
			}
			s.call(h.gates[like], func(*tracked) int { return room })
		}
	}
}

// obstacle says why no machine may run a job. One that is too big for them all is dispatch's concern.
func (s *scheduler) obstacle(w wish) string {
	if s.pool.nextCount.IsZero() || !s.pool.slots.Fit(w.Value().CPUs, w.Value().Memory) {
		return ""
	}
	return s.choice(w).Obstacle
}

func (s *scheduler) whyObstacle(w wish) *control.Reason {
	return because("no_machine", "no machine may run it: %s", s.obstacle(w))
}

// homelessGate keeps a job that no machine may run from the stage window, which its files would hold against others.
func (s *scheduler) homelessGate(t *tracked, j schema.Job) *gate {
	if t.files == 0 || !awaitsSlot(j.State) {
		return nil
	}
	h, w := &s.hosts, wishOf(j)
	if s.obstacle(w) == "" {
		return nil
	}
	if h.homeless[w] == nil {
		h.homeless[w] = &gate{early: true, why: func() *control.Reason { return s.whyObstacle(w) }}
	}
	return h.homeless[w]
}

// reviewWindow takes from the planner the jobs that have lost their last machine, and gives it those that have gained one.
func (s *scheduler) reviewWindow(ctx context.Context) error {
	h := &s.hosts
	var over []*gate
	for w, g := range h.homeless {
		if s.obstacle(w) == "" || g.jobs.Len() == 0 {
			over = append(over, g)
			delete(h.homeless, w)
		}
	}
	if err := s.open(ctx, over); err != nil {
		return err
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(h.waiting)), func(w wish) bool { return s.obstacle(w) != "" }) {
		return nil
	}
	var ids []job.ID
	for id, t := range s.jobs.All {
		if t.planned && awaitsSlot(t.state) && s.obstacle(t.wish) != "" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return s.planAgain(ctx, ids)
}
