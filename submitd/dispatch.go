package submitd

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"crs/internal/job"
	"crs/schema"
)

// dispatch shares out the free slots, and begins an attempt for each job that gets one.
func (s *scheduler) dispatch(ctx context.Context) error {
	if !s.pool.counted() {
		return nil // the first count of the farm's machines is still to come
	}
	ids := s.choose(s.health.allowance(s.nextBatchSize(), s.now))
	if len(ids) > 0 {
		s.pool.lastDispatch = s.now
		s.health.dispatched(s.now)
	}
	begun, err := s.begin(ctx, ids)
	if err != nil {
		return err
	}
	// The farm starts jobs in the order that they come, so the queues stay mixed.
	turn := make(map[job.ID]int, len(ids))
	for i, id := range ids {
		turn[id] = i
	}
	slices.SortFunc(begun, func(a, b schema.OpenAttempt) int { return turn[a.Job] - turn[b.Job] })
	for _, open := range begun {
		s.addAttempt(open)
	}
	s.troubles.set("place every job", s.tooBigError(), s.now)
	return s.refresh(ctx, ids)
}

// begin opens attempts for those of the chosen jobs that may still have one.
func (s *scheduler) begin(ctx context.Context, chosen []job.ID) ([]schema.OpenAttempt, error) {
	ids, err := s.unchained(ctx, chosen)
	if err != nil {
		return nil, err
	}
	if err := s.saveDisks(ctx, ids); err != nil {
		return nil, err
	}
	begun, err := s.db.Begin(ctx, ids)
	for _, id := range chosen {
		if s.disks.placed[id] != nil && !slices.ContainsFunc(begun, func(a schema.OpenAttempt) bool { return a.Job == id }) {
			s.disks.vacate(id)
		}
	}
	return begun, err
}

// lastGate returns the gate that keeps a job from a slot, if one does.
func (s *scheduler) lastGate(t *tracked) *gate {
	if p := t.production; p != nil && p.room() <= 0 {
		return &p.slots
	}
	return s.diskGate(t)
}

// pass gives a job its place in its production, and its disks.
func (s *scheduler) pass(t *tracked) {
	t.count(true, t.planned)
	for _, n := range t.writes {
		s.disks.place(t.id, n.pick(s.now), n.bytes)
	}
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
		if t := s.jobs.Get(id); s.pool.slots.Fit(t.cpus, t.memory()) {
			delete(s.pool.tooBig, id)
			s.lineUp(t)
		}
	}
}

// choose takes from the queues the jobs that are to have the free slots.
func (s *scheduler) choose(most int) (ids []job.ID) {
	slots := s.slotLimit()
	free := slots
	var queues []*queue
	var demands []demand
	for _, name := range slices.Sorted(maps.Keys(s.queues)) {
		q := s.queues[name]
		free -= q.inFarm
		d := demand{priority: q.Priority, waiting: q.waiting, inFarm: q.inFarm, running: q.running, account: q.account}
		if q.Paused {
			d.waiting = 0
		}
		queues, demands = append(queues, q), append(demands, d)
	}
	s.pool.horizon.steer(demands, min(s.now.Sub(s.pool.lastShared), 10*tick), s.pool.meanAge(s.now))
	s.pool.lastShared = s.now
	goal := targets(slots, demands)
	for i, q := range queues {
		q.account, q.target = demands[i].account, goal[i]
	}

	for free > 0 && len(ids) < most {
		i := nextQueue(demands, goal, s.pool.horizon)
		if i < 0 {
			break
		}
		// Slots are saved up for a wide job, and one wider than the farm runs alone.
		t := queues[i].next()
		if g := s.lastGate(t); g != nil {
			g.stop(t)
			demands[i].waiting -= t.cpus
			continue
		}
		fits := s.pool.slots.Fit(t.cpus, t.memory())
		if fits && s.hasMachine(t) && min(t.cpus, slots) > free {
			break
		}
		queues[i].take(t)
		demands[i].waiting -= t.cpus
		if !fits {
			s.pool.tooBig[t.id] = true
			continue
		}
		if !s.admit(t) {
			continue
		}
		s.pass(t)
		ids = append(ids, t.id)
		free -= t.cpus
		demands[i].inFarm += t.cpus
	}
	return ids
}
