package submitd

import (
	"context"
	"slices"
	"time"

	"crs/internal/control"
	"crs/internal/job"
	"crs/schema"
)

// backOff is why a job is in RETRY, and until when.
type backOff struct {
	until time.Time
	cause string
}

// decide gives verdicts on the open attempts of some jobs. It completes each trial with what the scheduler knows.
func (s *scheduler) decide(ctx context.Context, ids []job.ID, trials map[job.ID]trial) (map[job.ID]schema.Verdict, error) {
	jobs, err := s.db.Load(ctx, ids)
	if err != nil {
		return nil, err
	}
	tallies := make(map[job.ID]schema.Tally, len(jobs))
	for _, j := range jobs {
		tallies[j.ID] = j.Tally
	}
	storeFailed, err := s.db.FirstFailures(ctx, job.KindStore, slices.DeleteFunc(slices.Clone(ids), func(id job.ID) bool {
		return trials[id].failure.Kind != job.KindStore
	}))
	if err != nil {
		return nil, err
	}
	verdicts := make(map[job.ID]schema.Verdict, len(ids))
	for _, id := range ids {
		a, t := s.pool.attempts[id], trials[id]
		t.description, t.tally, t.roomiest = a.Description, tallies[id], s.pool.slots.Largest.Memory
		t.began, t.storeFailed = a.BeganAt.Time, storeFailed[id]
		t.excused = s.health.hear(a.Attempt, a.machine, t, s.now)
		v := judge(t, s.cfg.Retry, s.now)
		v.Machine = a.machine
		verdicts[id] = v
		if v.Failure.Failed() {
			s.log.Warnf("job %d: error %d: %s; it goes to %s", id, v.Failure.Code, v.Failure.Text, v.State)
		}
	}
	return verdicts, nil
}

// requeue queues the jobs whose pause is over, once the farm has let go of their attempts.
func (s *scheduler) requeue(ctx context.Context) error {
	var ids []job.ID
	for id, b := range s.retries {
		if !s.now.Before(b.until) && s.pool.attempts[id] == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	if err := s.db.Advance(ctx, ids, job.Retry, job.Queued); err != nil {
		return err
	}
	return s.refresh(ctx, ids)
}

func (s *scheduler) whyBackOff(t *tracked) *control.Reason {
	b, ok := s.retries[t.id]
	if !ok || !s.now.Before(b.until) {
		return nil
	}
	return because("back_off", "attempt %d failed (%s), and it is queued again at %s", t.attempt, b.cause, b.until.Local().Format(time.DateTime))
}
