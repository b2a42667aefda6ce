package submitd

import (
	"cmp"
	"math"
	"time"

	"crs/internal/config"
)

// slotLimit is how many cores' worth of attempts the farm should have.
func (s *scheduler) slotLimit() int {
	total := s.pool.slots.Total
	if !s.keepsReserve() {
		return cmp.Or(s.cfg.Farm.Slots, total)
	}
	// Other users may hold much of the pool. Some jobs always wait beyond what can be had,
	// to compete for more, and as HTCondor gives up a machine unless the next job is there.
	ours := min(max(s.pool.room, s.running()), total)
	// With short jobs, ours is too low: most of our machines are between two jobs when they are counted.
	return ours + max(8, ours/5, min(int(s.pool.turnover.at(s.now)*reserveTime.Seconds()/turnoverTime.Seconds()), 10*total))
}

// turnover is about how many cores jobs have left in the last turnoverTime.
type turnover struct {
	cores float64
	when  time.Time
}

const (
	turnoverTime = 8 * time.Second
	// reserveTime is how long the reserve should last. A deeper one keeps the shares from being corrected in time.
	reserveTime = 2 * time.Second
)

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

// nextBatchSize lets free slots collect while HTCondor has jobs in reserve, as each submit and release starts a process.
func (s *scheduler) nextBatchSize() int {
	const gap = 500 * time.Millisecond
	if s.keepsReserve() && s.now.Sub(s.pool.lastDispatch) < gap && len(s.pool.unplaced) > 0 {
		return 0
	}
	return maxSubmit
}

// keepsReserve reports whether the farm is given more than it can run.
func (s *scheduler) keepsReserve() bool {
	return s.cfg.Farm.Slots == 0 && s.cfg.Farm.Backend != config.Local
}
