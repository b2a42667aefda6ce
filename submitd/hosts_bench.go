package submitd

import (
	"container/list"
	"maps"
	"slices"

	"crs/internal/job"
)

// benchKey names a bench, which holds like jobs whose turn came when no machine could take them, in the
// order of that turn. They are out of line, so they hide no others, and return to its front.
type benchKey struct {
	wish     wish
	queue    *queue
	priority int8
}

type benched struct {
	key      benchKey
	at       *list.Element
	recalled bool // it is in line again, but keeps its place on the bench in case it loses the seat to another
}

func (h *hosts) keepsOut(id job.ID) bool { return h.benched[id] != nil && !h.benched[id].recalled }

func (h *hosts) unbench(id job.ID) {
	if b := h.benched[id]; b != nil {
		delete(h.benched, id)
		bench := h.benches[b.key]
		if bench.Remove(b.at); bench.Len() == 0 {
			delete(h.benches, b.key)
		}
	}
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

// admit keeps a seat, if it needs one, for a job that has been taken from its line. If no machine can take the job, it benches it.
func (s *scheduler) admit(t *tracked) bool {
	h, c := &s.hosts, s.choice(t.wish)
	if s.hasMachine(t) {
		if c.needsSeat {
			h.taken[c.limited[slices.IndexFunc(c.limited, h.hasSeat)]]++
		}
		return true
	}
	if h.benched[t.id] == nil {
		key := benchKey{t.wish, t.queue, t.priority}
		if h.benches[key] == nil {
			h.benches[key] = list.New()
		}
		h.benched[t.id] = &benched{key: key, at: h.benches[key].PushBack(t)}
	}
	h.benched[t.id].recalled = false
	return false
}

// recall puts back in line as many jobs from each bench as its machines could take.
func (s *scheduler) recall() {
	h := &s.hosts
	front := func(l *list.List) *tracked { return l.Front().Value.(*tracked) } //nolint:forcetypeassert // admit puts in nothing else
	// The bench with the oldest job comes last, and so ends up at the very front.
	for _, bench := range slices.SortedFunc(maps.Values(h.benches), func(a, b *list.List) int { return int(front(b).id - front(a).id) }) {
		c := s.choice(front(bench).wish)
		if c.Obstacle != "" {
			continue
		}
		n := bench.Len()
		if c.needsSeat {
			n = min(n, h.room(c))
		}
		jobs := make([]*tracked, 0, n)
		for e := bench.Front(); len(jobs) < n; e = e.Next() {
			jobs = append(jobs, e.Value.(*tracked)) //nolint:forcetypeassert // likewise
		}
		for _, t := range slices.Backward(jobs) {
			h.benched[t.id].recalled = true
			if s.lineUp(t); t.inLine != nil {
				t.queue.advance(t)
			}
			if t.inLine == nil || !c.needsSeat {
				h.unbench(t.id)
			}
		}
	}
}

// advance moves a job to the front of its line.
func (q *queue) advance(t *tracked) {
	if own, _ := q.lines[t.rank()].of(t); own.first() != t {
		t.joined = own.first().joined - 1
		own.MoveToFront(t.inLine)
	}
}
