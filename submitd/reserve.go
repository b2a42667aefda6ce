package submitd

import (
	"cmp"
	"math"
	"time"

	"crs/internal/config"
)

// slotLimit is how many cores' worth of attempts the farm should have.
func (s *scheduler) slotLimit() int {
	if !s.keepsReserve() {
		return cmp.Or(s.cfg.Farm.Slots, s.pool.slots.Total)
	}
	return s.ours() + s.reserve()
}

// ours is the cores that can be had, as other users may hold much of the pool.
func (s *scheduler) ours() int { return min(max(s.pool.room, s.running()), s.pool.slots.Total) }

// reserve is the cores' worth that waits beyond ours, to compete for more, and as
// HTCondor gives up a machine unless the next job is there.
func (s *scheduler) reserve() int {
	return max(8, s.ours()/5, min(int(s.pool.turnover.at(s.now)), 10*s.pool.slots.Total))
}

// turnover is about how many cores jobs have finished with in the last turnoverTime.
type turnover struct {
	cores float64
	when  time.Time
}

// turnoverTime is so also how long the reserve lasts, and a change of shares takes to show.
const turnoverTime = 8 * time.Second

func (t turnover) at(now time.Time) float64 {
	return t.cores * math.Exp(-max(now.Sub(t.when), 0).Seconds()/turnoverTime.Seconds())
}

func (t *turnover) add(cores int, now time.Time) { *t = turnover{t.at(now) + float64(cores), now} }

func (s *scheduler) running() (cores int) {
	for _, q := range s.queues {
		cores += q.running
	}
	return cores
}

// nextBatchSize lets free slots collect while HTCondor has half its reserve, as each submit and release starts a process.
func (s *scheduler) nextBatchSize() int {
	const gap = turnoverTime / 4
	if s.keepsReserve() && s.now.Sub(s.pool.lastDispatch) < gap && len(s.pool.unplaced) > s.reserve()/2 {
		return 0
	}
	return maxSubmit
}

// keepsReserve reports whether the farm is given more than it can run.
func (s *scheduler) keepsReserve() bool {
	return s.cfg.Farm.Slots == 0 && s.cfg.Farm.Backend != config.Local
}
