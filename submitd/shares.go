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
	account
}

// account is what steer remembers of a queue.
type account struct {
	owed float64 // the core-seconds by which it has run under its target
	// extraIdle is how many cores it has lately had idle in the farm, beyond its share of those.
	extraIdle float64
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
		if short := targets[i] + q.extraIdle + q.owed/h.seconds() - float64(q.inFarm); q.waiting > 0 && short > most {
			best, most = i, short
		}
	}
	return best
}

// horizon is the time over which a queue is repaid what it is owed. It is about
// one of the longer recent stays in the farm, which is steady for jobs of any length.
type horizon time.Duration

func (h horizon) seconds() float64 { return max(time.Duration(h).Seconds(), 1) }

// steer brings each queue's account up to date.
//
// Targets alone would miss in two ways. Where the farm keeps jobs idle, a queue with short
// jobs needs more of them to run its share, so it is allowed what it has been seen to need.
// And slots are whole, so what it still runs over or under its target is repaid.
func (h *horizon) steer(queues []demand, elapsed, meanAge time.Duration) {
	*h = max(horizon(2*meanAge), *h-horizon(elapsed/8))
	running, inFarm := 0, 0
	for _, q := range queues {
		running, inFarm = running+q.running, inFarm+q.inFarm
	}
	// A long shortfall, as behind another queue's long jobs, is not repaid by a long excess.
	limit := float64(2+max(inFarm-running, 0)) * h.seconds()
	ofRunning, ofAll := targets(running, queues), targets(inFarm, queues)
	for i := range queues {
		q := &queues[i]
		q.owed = max(-limit, min(limit, q.owed+elapsed.Seconds()*(ofRunning[i]-float64(q.running))))
		extraIdle := float64(q.inFarm-q.running) - (ofAll[i] - ofRunning[i])
		q.extraIdle += (extraIdle - q.extraIdle) * min(elapsed.Seconds()/h.seconds(), 1)
		if q.waiting == 0 {
			q.account = account{}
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
