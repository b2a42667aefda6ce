package stager

import (
	"cmp"
	"math"
	"slices"
)

// queue is a queue's part in the planner.
type queue struct {
	Queue
	name    string
	waiting int   // its jobs in the backlog
	used    usage // the files that its jobs brought into the window
	served  int64 // the ticket of its last job that was given room

	bare    watchList // waiting jobs without inputs
	covered watchList // waiting jobs whose files were all in the window when last seen
}

// SetQueues replaces the settings of all queues. A queue that is not named has no weight, and is not paused.
func (p *Planner) SetQueues(settings map[string]Queue) {
	for name := range settings {
		p.queue(name)
	}
	for _, q := range p.queues {
		q.Queue = settings[q.name]
	}
}

// queue finds a queue, or makes it.
func (p *Planner) queue(name string) *queue {
	i, found := slices.BinarySearchFunc(p.queues, name, func(q *queue, name string) int { return cmp.Compare(q.name, name) })
	if !found {
		p.queues = slices.Insert(p.queues, i, &queue{name: name})
	}
	return p.queues[i]
}

// neediest returns the queue, of those with a job to admit, that has least of
// the window for its weight. Equals take turns.
func (p *Planner) neediest() *queue {
	var best *queue
	for _, q := range p.queues {
		if q.Paused || q.waiting == 0 {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(p.load(q), p.load(best)), cmp.Compare(q.served, best.served)) < 0 {
			best = q
		}
	}
	return best
}

func (p *Planner) load(q *queue) float64 {
	if q.Weight > 0 {
		return q.used.fraction(p.window.limits) / q.Weight
	}
	return math.Inf(1)
}
