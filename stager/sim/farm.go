package sim

import (
	"slices"
	"time"

	"crs/internal/job"
)

// farm gives each free slot to the queue that runs fewest jobs for its weight,
// and within it to the job that has been ready longest.
type farm struct {
	*Campaign
	Conditions
	queues  []*queue
	running []running // in the order in which they end
	states  []state
}

type queue struct {
	name    string
	ready   []int // and some that no longer are
	running int
}

type running struct {
	queue *queue
	until time.Duration
}

type state uint8

const (
	waiting state = iota
	ready
	started
)

func newFarm(c *Campaign, in Conditions) *farm {
	return &farm{Campaign: c, Conditions: in, states: make([]state, len(c.Jobs))}
}

func (f *farm) queueOf(i int) *queue {
	name := f.Jobs[i].Queue
	at := slices.IndexFunc(f.queues, func(q *queue) bool { return q.name == name })
	if at < 0 {
		at, f.queues = len(f.queues), append(f.queues, &queue{name: name})
	}
	return f.queues[at]
}

func (f *farm) offer(ids []job.ID) {
	for _, id := range ids {
		if i := int(id - 1); f.states[i] == waiting {
			f.states[i] = ready
			q := f.queueOf(i)
			q.ready = append(q.ready, i)
		}
	}
}

func (f *farm) recall(ids []job.ID) {
	for _, id := range ids {
		if f.states[id-1] == ready {
			f.states[id-1] = waiting
		}
	}
}

// next takes a ready job for a free slot, if there are both.
func (f *farm) next(now time.Duration) (int, bool) {
	for ; len(f.running) > 0 && f.running[0].until <= now; f.running = f.running[1:] {
		f.running[0].queue.running--
	}
	var best *queue
	for _, q := range f.queues {
		for len(q.ready) > 0 && f.states[q.ready[0]] != ready {
			q.ready = q.ready[1:]
		}
		if len(q.ready) > 0 && (best == nil || float64(q.running)*f.Queues[best.name].Weight < float64(best.running)*f.Queues[q.name].Weight) {
			best = q
		}
	}
	if best == nil || len(f.running) >= f.Slots {
		return 0, false
	}
	i := best.ready[0]
	f.states[i] = waiting
	return i, true
}

func (f *farm) start(i int, now time.Duration) {
	q := f.queueOf(i)
	q.running++
	f.states[i] = started
	f.running = append(f.running, running{q, now + f.JobTime})
}
