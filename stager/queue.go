package stager

import (
	"cmp"
	"slices"
)

// Queue is a queue's claim on the window and the drives. One without weight gets only what no other wants.
type Queue struct {
	Weight float64
	Paused bool
}

// queue is a queue's part in the planner. Its urgent jobs are a queue of their own.
type queue struct {
	Queue
	name    string
	urgent  bool
	waiting int     // its jobs in the backlog
	used    usage   // its admitted jobs, and the files that they brought into the window
	served  float64 // grows as it is given room, in the order's own unit
	pace    pace

	bare    watchList // waiting jobs without inputs
	covered watchList // waiting jobs whose files were all in the window when last seen

	lines  []*line // one for each tape on which its jobs are anchored
	agenda agenda
}

// SetQueues replaces the settings of all queues. A queue that is not named has no weight, and is not paused.
func (p *Planner) SetQueues(settings map[string]Queue) {
	for name := range settings {
		p.queue(name, false)
	}
	for _, q := range p.queues {
		q.Queue = settings[q.name]
	}
}

// queue finds a queue, or makes it and its twin.
func (p *Planner) queue(name string, urgent bool) *queue {
	i, found := slices.BinarySearchFunc(p.queues, name, func(q *queue, name string) int { return cmp.Compare(q.name, name) })
	if !found {
		p.queues = slices.Insert(p.queues, i, &queue{name: name}, &queue{name: name, urgent: true})
	}
	if urgent {
		i++
	}
	return p.queues[i]
}

// byRank puts urgent queues first and those without weight last, whatever they have had.
func byRank(a, b *queue) int {
	return cmp.Or(trueFirst(a.urgent, b.urgent), trueFirst(a.Weight > 0, b.Weight > 0))
}
