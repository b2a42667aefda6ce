package submitd

import (
	"context"
	"maps"
	"slices"

	"crs/internal/job"
)

// dispatch shares out the free slots, and begins an attempt for each job that gets one.
func (s *scheduler) dispatch(ctx context.Context) error {
	ids := s.choose()
	begun, err := s.db.Begin(ctx, ids)
	if err != nil {
		return err
	}
	for _, open := range begun {
		s.addAttempt(open)
	}
	return s.refresh(ctx, ids)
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
		if min(t.cpus, slots) > free {
			break
		}
		queues[i].take(t)
		ids = append(ids, t.id)
		free -= t.cpus
		demands[i].inFarm += t.cpus
		demands[i].waiting -= t.cpus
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
