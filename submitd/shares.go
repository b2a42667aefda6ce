package submitd

import (
	"cmp"
	"math"
	"slices"

	"crs/internal/job"
)

// demand is one queue's call on the farm, in cores.
type demand struct {
	priority float64
	inFarm   int
	waiting  int // jobs that could start now
	// owed is the core-seconds by which the queue has run under its target.
	// Slots are whole and targets are not, so the odd ones go by turns.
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
func nextQueue(queues []demand, targets []float64) int {
	// Whole slots short of the target come first, then turns at the odd ones.
	claim := func(i int) []float64 {
		short := targets[i] - float64(queues[i].inFarm)
		const rounding = 1e-9
		return []float64{math.Ceil(min(short, 1) - rounding), math.Floor(max(short, 0) + rounding), queues[i].owed, short}
	}
	best := -1
	for i, q := range queues {
		if q.waiting > 0 && (best < 0 || slices.Compare(claim(i), claim(best)) > 0) {
			best = i
		}
	}
	return best
}
