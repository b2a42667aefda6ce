package submitd

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"crs/internal/job"
)

// dispatch shares out the free slots, and begins an attempt for each job that gets one.
func (s *scheduler) dispatch(ctx context.Context) error {
	if s.pool.nextCount.IsZero() && s.pool.count.pause == 0 {
		return nil // the first count of the farm's machines is still to come
	}
	ids := s.choose()
	begun, err := s.db.Begin(ctx, ids)
	if err != nil {
		return err
	}
	for _, open := range begun {
		s.addAttempt(open)
	}
	s.troubles.set("place every job", s.tooBigError(), s.now)
	return s.refresh(ctx, ids)
}

func (s *scheduler) tooBigError() error {
	if len(s.pool.tooBig) == 0 {
		return nil
	}
	largest := s.pool.slots.Largest
	return fmt.Errorf("%d jobs ask for more than any machine has (%d cores, %s), and wait for a larger one",
		len(s.pool.tooBig), largest.CPUs, humanize.IBytes(uint64(largest.Memory)))
}

// reconsiderTooBig puts back in line the jobs that a new machine has room for.
func (s *scheduler) reconsiderTooBig() {
	for _, id := range slices.Sorted(maps.Keys(s.pool.tooBig)) {
		if t := s.jobs[id]; s.pool.slots.Fit(t.cpus, t.memory) {
			delete(s.pool.tooBig, id)
			s.lineUp(t)
		}
	}
}

// choose takes from the queues the jobs that are to have the free slots.
func (s *scheduler) choose() (ids []job.ID) {
	slots := s.slotLimit()
	free := slots
	var queues []*queue
	var demands []demand
	for _, name := range slices.Sorted(maps.Keys(s.queues)) {
		q := s.queues[name]
		free -= q.inFarm
		d := demand{priority: q.Priority, inFarm: q.inFarm, waiting: q.waiting, owed: q.owed}
		if q.Paused {
			d.waiting = 0
		}
		queues, demands = append(queues, q), append(demands, d)
	}
	goal := targets(slots, demands)
	s.accrue(queues, demands, goal)

	for free > 0 && len(ids) < maxSubmit {
		i := nextQueue(demands, goal)
		if i < 0 {
			break
		}
		// Slots are saved up for a wide job, and one wider than the farm runs alone.
		t := queues[i].next()
		fits := s.pool.slots.Fit(t.cpus, t.memory)
		if fits && min(t.cpus, slots) > free {
			break
		}
		queues[i].take(t)
		demands[i].waiting -= t.cpus
		if !fits {
			s.pool.tooBig[t.id] = true
			continue
		}
		ids = append(ids, t.id)
		free -= t.cpus
		demands[i].inFarm += t.cpus
	}
	return ids
}

// accrue keeps count of the fractions of a slot that each waiting queue has gone without.
func (s *scheduler) accrue(queues []*queue, demands []demand, goal []float64) {
	elapsed := min(s.now.Sub(s.pool.lastShared), 10*tick).Seconds()
	s.pool.lastShared = s.now
	for i, q := range queues {
		q.owed += elapsed * max(-1, min(1, goal[i]-float64(q.inFarm)))
		if demands[i].waiting == 0 {
			q.owed = 0
		}
	}
}
