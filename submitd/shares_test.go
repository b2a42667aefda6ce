package submitd

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// fill hands out slots one by one, as dispatch does.
func fill(slots int, queues []demand) []int {
	queues = slices.Clone(queues)
	goal := targets(slots, queues)
	counts := make([]int, len(queues))
	for range slots {
		if i := nextQueue(queues, goal); i >= 0 {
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

func TestOddSlotsGoByTurns(t *testing.T) {
	const rounds = 1000
	for _, slots := range []int{1, 2, 16} {
		queues := standardQueues(1e6, 1e6, 1e6)
		goal, total := targets(slots, queues), make([]float64, 3)
		for range rounds {
			for i, n := range fill(slots, queues) {
				queues[i].owed += goal[i] - float64(n)
				total[i] += float64(n)
			}
		}
		for i := range queues {
			if mean := total[i] / rounds; math.Abs(mean-goal[i]) > 0.01 {
				t.Errorf("%d slots: queue %d averaged %.3f, want %.3f", slots, i, mean, goal[i])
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
				owed:     rapid.Float64Range(-100, 100).Draw(t, "owed"),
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
