package submitd

import (
	"cmp"
	"container/list"
	"context"
	"slices"
	"time"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

// tracked is a job that is waiting or in the farm. There may be a million, so it is small.
type tracked struct {
	id       job.ID
	queue    *queue
	state    job.State
	attempt  int
	cpus     int
	wish     wish
	priority int8
	counted  bool                           // in hosts.waiting
	locating bool                           // it is planned, but the planner does not have it yet
	planned  bool                           // it needs files from tape
	staged   bool                           // it is planned, and those files are on disk
	charged  struct{ inFarm, planned bool } // to its production
	joined   int32                          // the count of its line when it joined; it may wrap
	stores   storeSet                       // that those files are in
	aside    *aside                         // the file that keeps it from the planner, if one does
	inLine   *list.Element                  // its place among the jobs that wait only for a slot

	gate       *gate // that it waits behind, if any
	atGate     *list.Element
	production *production
	files      int // its inputs on tape
	writes     []diskNeed
}

func (t *tracked) memory() int64 { return t.wish.Value().Memory }

func (t *tracked) urgent() bool { return t.priority > jobfile.DefaultPriority }

// needsInputs lists the states in which a job has yet to read its inputs.
var needsInputs = []job.State{job.Queued, job.Staging, job.Submitted, job.Importing}

func awaitsSlot(s job.State) bool { return s == job.Queued || s == job.Staging }

// refresh reads jobs again. Every change, submitd's own too, reaches the picture this way.
func (s *scheduler) refresh(ctx context.Context, ids []job.ID) error {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	jobs, err := s.db.Load(ctx, ids)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(jobs, func(j schema.Job) bool { return j.State == job.Error && j.Production != "" }) {
		s.nextRead = time.Time{} // that may be the failure that pauses it
	}
	over := s.chains.follow(ids, jobs)
	live := slices.DeleteFunc(jobs, func(j schema.Job) bool { return !j.State.In(job.Moving) })
	for _, id := range ids {
		if _, ok := slices.BinarySearchFunc(live, id, func(j schema.Job, id job.ID) int { return int(j.ID - id) }); !ok {
			s.forget(id)
		}
	}
	if err := s.track(ctx, live); err != nil {
		return err
	}
	for _, id := range ids {
		if a := s.pool.attempts[id]; a != nil {
			s.checkWanted(a)
		}
	}
	return s.open(ctx, over)
}

// track takes in the rows of jobs that are waiting or in the farm.
func (s *scheduler) track(ctx context.Context, jobs []schema.Job) error {
	var arrivals, reading, unstaged []job.ID
	for _, j := range jobs {
		// A job that has gone back since it was last seen starts over, as does one at an early gate.
		if t := s.jobs.Get(j.ID); t != nil && (j.State == job.Queued && t.state != job.Queued || t.gate != nil && t.gate.early) {
			s.forget(j.ID)
		}
		if t := s.jobs.Get(j.ID); t != nil && j.State.In(job.Waiting) {
			s.amend(t, j)
		}
		if s.jobs.Get(j.ID) == nil && j.State.In(needsInputs) {
			arrivals, reading = append(arrivals, j.ID), append(reading, j.ID)
		} else if awaitsSlot(j.State) {
			reading = append(reading, j.ID)
		}
	}
	s.gathering.expectMore(len(arrivals), s.now)
	inputs, err := s.db.Inputs(ctx, reading)
	if err != nil {
		return err
	}
	gates, err := s.chained(ctx, jobs, inputs)
	if err != nil {
		return err
	}
	needs, err := s.diskNeeds(ctx, slices.DeleteFunc(arrivals, func(id job.ID) bool { return gates[id] != nil }))
	if err != nil {
		return err
	}
	for _, j := range jobs {
		if gates[j.ID] != nil {
			s.forget(j.ID)
		}
		t := s.jobs.Get(j.ID)
		if t == nil {
			t = &tracked{id: j.ID, queue: s.queue(j.Queue), state: j.State, priority: int8(j.Priority), cpus: j.CPUs}
			onTape := s.onTape(inputs[j.ID])
			t.production, t.files, t.writes = s.production(j.Production), len(onTape), needs[j.ID]
			if g := cmp.Or(gates[j.ID], s.homelessGate(t, j), s.windowGate(t)); g == nil {
				s.plan(t, onTape)
			} else if g.stop(t); j.State == job.Staging {
				j.State, unstaged = job.Queued, append(unstaged, j.ID)
			}
			s.jobs.Put(j.ID, t)
		}
		t.state, t.attempt = j.State, j.Attempt
		s.noteWish(t, j)
		if t.planned && !t.state.In(needsInputs) {
			s.planner.Remove(t.id)
			t.planned = false
		}
		if t.state == job.Retry {
			s.retries[t.id] = backOff{j.RetryAt.Time, j.Text}
		} else {
			delete(s.retries, t.id)
		}
		t.count(t.state.In(job.InFarm), t.planned)
		s.lineUp(t)
	}
	return s.db.Advance(ctx, unstaged, job.Staging, job.Queued)
}

// amend takes up a change of a waiting job's queue or resources. Only another
// queue costs it its place with the planner, and so perhaps its staged files.
func (s *scheduler) amend(t *tracked, j schema.Job) {
	if t.queue.Name != j.Queue {
		s.forget(j.ID)
	} else if t.cpus != j.CPUs || t.memory() != max(j.Memory, j.MoreMemory) {
		t.queue.leave(t)
		delete(s.pool.tooBig, j.ID)
		t.cpus = j.CPUs
	}
}

func (s *scheduler) forget(id job.ID) {
	if t := s.jobs.Get(id); t != nil {
		t.queue.leave(t)
		t.leaveGate()
		t.count(false, false)
		s.planner.Remove(id)
		s.hosts.forget(t)
		s.jobs.Delete(id)
		delete(s.retries, id)
		delete(s.pool.tooBig, id)
	}
}

// lineUp keeps a job in line for a slot exactly while nothing else holds it back.
func (s *scheduler) lineUp(t *tracked) {
	waiting := awaitsSlot(t.state) && t.gate == nil
	if waiting && (t.staged || !t.planned) && s.pool.attempts[t.id] == nil && !s.pool.tooBig[t.id] {
		t.queue.join(t)
	} else {
		t.queue.leave(t)
	}
}
