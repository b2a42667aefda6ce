package submitd

import (
	"context"
	"slices"

	"crs/internal/control"
	"crs/internal/job"
	"crs/schema"
)

// A start reads firstReading of the QUEUED jobs before it schedules, and then laterReading in each cycle.
const firstReading, laterReading = 20_000, 2000

// unread is the QUEUED jobs that a start has yet to read, so that its first submit need not wait for them all.
// Every line is read at the same pace, which gives each queue and priority its due from the first cycle.
type unread struct {
	lines        [][]job.ID // each in order of id
	first, later int
}

// take removes about n jobs from the fronts of the lines.
func (u *unread) take(n int) (ids []job.ID) {
	for len(u.lines) > 0 && len(ids) < n {
		share := max((n-len(ids))/len(u.lines), 1)
		for i, line := range u.lines {
			k := min(share, len(line))
			ids, u.lines[i] = append(ids, line[:k]...), line[k:]
		}
		u.lines = slices.DeleteFunc(u.lines, func(line []job.ID) bool { return len(line) == 0 })
	}
	return ids
}

func (u *unread) left() bool { return len(u.lines) > 0 }

// loadJobs reads the jobs that are under way, and the first of the QUEUED.
func (s *scheduler) loadJobs(ctx context.Context) error {
	backlog, err := s.db.Backlog(ctx)
	if err != nil {
		return err
	}
	s.unread.lines = backlog.Queued
	return s.read(ctx, slices.Concat(backlog.UnderWay, s.unread.take(s.unread.first)))
}

func (s *scheduler) readMore(ctx context.Context) error {
	if !s.unread.left() {
		return nil
	}
	return s.read(ctx, s.unread.take(s.unread.later))
}

// read takes in jobs of the backlog, apart from those that the inbox has brought meanwhile.
func (s *scheduler) read(ctx context.Context, ids []job.ID) error {
	slices.Sort(ids)
	for page := range slices.Chunk(slices.DeleteFunc(ids, func(id job.ID) bool { return s.jobs.Get(id) != nil }), laterReading) {
		jobs, err := s.db.Load(ctx, page)
		if err != nil {
			return err
		}
		if err := s.track(ctx, slices.DeleteFunc(jobs, func(j schema.Job) bool { return !j.State.In(job.Moving) })); err != nil {
			return err
		}
		if err := s.db.Keep(ctx); err != nil {
			return err
		}
	}
	if !s.unread.left() {
		s.log.Infof("serving %d jobs, %d of them in the farm", s.jobs.Len(), len(s.pool.attempts))
	}
	return nil
}

func (u *unread) why(id job.ID) *control.Reason {
	for _, line := range u.lines {
		if _, found := slices.BinarySearch(line, id); found {
			return because("in_line", "it is far down its queue, and submitd, which has just started, has not read that far")
		}
	}
	return nil
}
