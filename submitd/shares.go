package submitd

import (
	"cmp"
	"math"
	"slices"
	"time"

	"crs/internal/job"
	"crs/schema"
)

// demand is one queue's call on the farm, in cores.
type demand struct {
	priority float64
	waiting  int // of jobs that could start now
	inFarm   int
	running  int // of those in the farm
	// owed is the core-seconds by which the queue has run under its target.
	owed float64
}

// targets divides slots among queues by BNL's rule: each has its share by
// weight, and what one can't use goes to the others in order of priority.
func targets(slots int, queues []demand) []float64 {
	var weights float64
	for _, q := range queues {
		weights += job.Weight(q.priority)
	}
	targets, order := make([]float64, len(queues)), make([]int, len(queues))
	spare := float64(slots)
	for i, q := range queues {
		targets[i] = min(float64(slots)*job.Weight(q.priority)/weights, float64(q.inFarm+q.waiting))
		spare -= targets[i]
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(queues[b].priority, queues[a].priority) })
	for _, i := range order {
		extra := min(spare, float64(queues[i].inFarm+queues[i].waiting)-targets[i])
		targets[i] += extra
		spare -= extra
	}
	return targets
}

// nextQueue says which queue has the next free slot, or -1 if none has a job waiting.
func nextQueue(queues []demand, targets []float64, h horizon) int {
	best, most := -1, math.Inf(-1)
	for i, q := range queues {
		if short := targets[i] + q.owed/h.seconds() - float64(q.inFarm); q.waiting > 0 && short > most {
			best, most = i, short
		}
	}
	return best
}

// horizon is the time over which a queue is repaid what it is owed. It is about
// two of the longer recent stays in the farm, which is steady for jobs of any length.
type horizon time.Duration

func (h horizon) seconds() float64 { return max(time.Duration(h).Seconds(), 1) }

// steer adds to what each queue is owed, by how far it runs from its target.
//
// Targets alone would miss in two ways. Slots are whole and targets are not.
// And where the farm keeps jobs idle, those of a queue with short jobs spend
// more of their time so. Repaying mends both, on average over time.
func (h *horizon) steer(queues []demand, elapsed, meanAge time.Duration) {
	*h = max(horizon(4*meanAge), *h-horizon(elapsed/8))
	running, idle := 0, 0
	for _, q := range queues {
		running, idle = running+q.running, idle+q.inFarm-q.running
	}
	// A long shortfall, as behind another queue's long jobs, is not repaid by a long excess.
	limit := float64(2+max(idle, 0)) * h.seconds()
	for i, target := range targets(running, queues) {
		q := &queues[i]
		q.owed = max(-limit, min(limit, q.owed+elapsed.Seconds()*(target-float64(q.running))))
		if q.waiting == 0 {
			q.owed = 0
		}
	}
}

// Targets divides the cores that are in use among queues, as the cycle aims to. Each map is by queue.
func Targets(queues []schema.Queue, coresInFarm, waiting map[string]int) []float64 {
	demands, cores := make([]demand, len(queues)), 0
	for i, q := range queues {
		demands[i] = demand{priority: q.Priority, inFarm: coresInFarm[q.Name]}
		if cores += coresInFarm[q.Name]; !q.Paused {
			demands[i].waiting = waiting[q.Name]
		}
	}
	return targets(cores, demands)
}
