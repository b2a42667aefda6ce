package submitd

import (
	"container/list"
	"context"

	"crs/internal/job"
	"crs/schema"
	"crs/stager"
)

// queue holds the jobs of one queue that wait only for a slot.
type queue struct {
	schema.Queue
	// Staged jobs have a line of their own and take every other slot, so that
	// their files are not purged behind a long backlog that needs no tape.
	staged, unstaged list.List
	stagedNext       bool
	waiting          int     // the cores that both lines ask for
	inFarm           int     // the cores of its attempts
	running          int     // of those
	target, owed     float64 // see demand
}

func (s *scheduler) queue(name string) *queue {
	if s.queues[name] == nil {
		s.queues[name] = &queue{Queue: schema.Queue{Name: name}}
	}
	return s.queues[name]
}

func (s *scheduler) readQueues(ctx context.Context) error {
	rows, err := s.db.Queues(ctx)
	if err != nil {
		return err
	}
	settings := map[string]stager.Queue{}
	for _, row := range rows {
		q := s.queue(row.Name)
		if row.Paused && !q.Paused {
			if err := s.unstage(ctx, q); err != nil {
				return err
			}
		}
		q.Queue = row
		settings[row.Name] = stager.Queue{Weight: job.Weight(row.Priority), Paused: row.Paused}
	}
	s.planner.SetQueues(settings)
	return nil
}

// unstage takes a paused queue's jobs out of the stage window, which they would otherwise keep from the rest.
func (s *scheduler) unstage(ctx context.Context, q *queue) error {
	var ids []job.ID
	for id, t := range s.jobs {
		if t.queue == q && t.state == job.Staging {
			ids = append(ids, id)
		}
	}
	if err := s.db.Advance(ctx, ids, job.Staging, job.Queued); err != nil {
		return err
	}
	return s.refresh(ctx, ids)
}

func (q *queue) join(t *tracked) {
	if t.inLine != nil {
		return
	}
	line := &q.unstaged
	if t.planned {
		line = &q.staged
	}
	t.inLine = line.PushBack(t)
	q.waiting += t.cpus
}

func (q *queue) leave(t *tracked) {
	if t.inLine == nil {
		return
	}
	q.staged.Remove(t.inLine) // a list ignores another's element
	q.unstaged.Remove(t.inLine)
	t.inLine = nil
	q.waiting -= t.cpus
}

// next returns the job whose turn it is. The queue must have one.
func (q *queue) next() *tracked {
	line := &q.unstaged
	if q.staged.Len() > 0 && (q.stagedNext || line.Len() == 0) {
		line = &q.staged
	}
	return line.Front().Value.(*tracked) //nolint:forcetypeassert // join puts in nothing else
}

// take removes the job that next returned.
func (q *queue) take(t *tracked) {
	q.leave(t)
	q.stagedNext = !t.planned
}
