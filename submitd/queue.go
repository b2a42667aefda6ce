package submitd

import (
	"context"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
	"crs/stager"
)

// queue holds the jobs of one queue that wait only for a slot.
type queue struct {
	schema.Queue
	lines   [jobfile.MaxPriority]lines // by priority, the highest first
	waiting int                        // the cores that its lines ask for
	inFarm  int                        // the cores of its attempts
	running int                        // of those
	target  float64                    // of the cores that the farm may have
	account account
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
	for _, row := range rows {
		q := s.queue(row.Name)
		if row.Paused && !q.Paused {
			if err := s.unstage(ctx, q); err != nil {
				return err
			}
		}
		q.Queue = row
	}
	s.planner.SetQueues(plannerQueues(rows))
	return nil
}

func plannerQueues(rows []schema.Queue) map[string]stager.Queue {
	queues := map[string]stager.Queue{}
	for _, row := range rows {
		queues[row.Name] = stager.Queue{Weight: job.Weight(row.Priority), Paused: row.Paused}
	}
	return queues
}

// unstage takes a paused queue's jobs out of the stage window, which they would otherwise keep from the rest.
func (s *scheduler) unstage(ctx context.Context, q *queue) error {
	var ids []job.ID
	for id, t := range s.jobs.All {
		if t.queue == q && t.state == job.Staging {
			ids = append(ids, id)
		}
	}
	if err := s.db.Advance(ctx, ids, job.Staging, job.Queued); err != nil {
		return err
	}
	return s.refresh(ctx, ids)
}
