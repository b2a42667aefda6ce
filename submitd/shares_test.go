package submitd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// fill hands out slots one by one, as dispatch does.
func fill(slots int, queues []demand) []int {
	queues = slices.Clone(queues)
	goal := targets(slots, queues)
	counts := make([]int, len(queues))
	for range slots {
		if i := nextQueue(queues, goal, 0); i >= 0 {
			queues[i].inFarm++
			queues[i].waiting--
			counts[i]++
		}
	}
	return counts
}

func standardQueues(low, middle, high int) []demand {
	return []demand{{priority: -2, waiting: low}, {priority: 0, waiting: middle}, {priority: 1.5, waiting: high}}
}

func TestSharesFollowTheManual(t *testing.T) {
	for _, c := range []struct {
		slots  int
		queues []demand
		want   []int
	}{
		{10000, standardQueues(1e6, 1e6, 1e6), []int{2528, 3345, 4127}},
		{100, standardQueues(10, 1000, 1000), []int{10, 33, 57}},
		{100, standardQueues(10, 1000, 45), []int{10, 45, 45}},
		{100, standardQueues(1000, 0, 0), []int{100, 0, 0}},
	} {
		if got := fill(c.slots, c.queues); !slices.Equal(got, c.want) {
			t.Errorf("%d slots for %v: got %v, want %v", c.slots, c.queues, got, c.want)
		}
	}
}

// averageRunning plays a farm that runs the first so many of the jobs it has, and returns each queue's part of them in percent.
func averageRunning(running, inFarm int, seconds []int, random *rand.Rand) []float64 {
	type stay struct{ queue, began, left int }
	queues, average := standardQueues(1e6, 1e6, 1e6), make([]float64, 3)
	var farm []stay
	var h horizon
	end := 100 * slices.Max(seconds)
	for now := range end {
		for len(farm) < inFarm {
			i := nextQueue(queues, targets(inFarm, queues), h)
			queues[i].inFarm++
			farm = append(farm, stay{i, now, seconds[i]/2 + 1 + random.IntN(seconds[i])})
		}
		age := 0
		for i := range queues {
			queues[i].running = 0
		}
		for n, job := range farm {
			age += now - job.began
			if n < running {
				farm[n].left--
				queues[job.queue].running++
				average[job.queue] += 100 / float64(end*running)
			}
		}
		h.steer(queues, time.Second, time.Duration(age/inFarm)*time.Second)
		farm = slices.DeleteFunc(farm, func(job stay) bool {
			if job.left == 0 {
				queues[job.queue].inFarm--
			}
			return job.left == 0
		})
	}
	return average
}

func TestRunningJobsAverageTheShares(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range [][2]int{{1, 1}, {2, 2}, {16, 16}, {16, 24}, {8, 16}, {100, 120}, {50, 100}, {16, 80}} {
		for _, seconds := range [][]int{{20, 20, 20}, {10, 20, 60}, {60, 20, 10}} {
			got := averageRunning(size[0], size[1], seconds, random)
			for i, share := range []float64{25.28, 33.45, 41.27} {
				if math.Abs(got[i]-share) > 1 {
					t.Errorf("%d of %d jobs running for %v s: shares %.1f", size[0], size[1], seconds, got)
				}
			}
		}
	}
}

func TestNoSlotIsWastedAndNoQueueIsCheated(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		slots := rapid.IntRange(0, 300).Draw(t, "slots")
		queues := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) demand {
			return demand{
				priority: rapid.Float64Range(-6, 6).Draw(t, "priority"),
				waiting:  rapid.IntRange(0, 200).Draw(t, "waiting"),
			}
		}), 1, 6).Draw(t, "queues")
		goal, used, wanted := targets(slots, queues), 0, 0
		for i, n := range fill(slots, queues) {
			if math.Abs(float64(n)-goal[i]) > 1 || n > queues[i].waiting {
				t.Fatalf("queue %d got %d for a target of %.2f", i, n, goal[i])
			}
			used, wanted = used+n, wanted+queues[i].waiting
		}
		if used != min(slots, wanted) {
			t.Fatalf("used %d of %d slots, with %d wanted", used, slots, wanted)
		}
	})
}
