package schema

import (
	"context"
	"slices"

	"crs/internal/job"
)

// Input is a row of the inputs table.
type Input struct {
	JobID job.ID `db:"job_id"`
	N     int    `db:"n"`
	Store string `db:"store"`
	Path  string `db:"path"`
}

// Inputs returns the inputs of jobs, each job's in order.
func (db *DB) Inputs(ctx context.Context, ids []job.ID) (map[job.ID][]Input, error) {
	rows, err := selectIn[Input](ctx, db.sql, `SELECT job_id, n, store, path FROM inputs WHERE job_id IN (...) ORDER BY job_id, n`, ids)
	inputs := make(map[job.ID][]Input, len(ids))
	for _, r := range rows {
		inputs[r.JobID] = append(inputs[r.JobID], r)
	}
	return inputs, err
}

// Load returns those of the jobs that exist.
func (db *DB) Load(ctx context.Context, ids []job.ID) ([]Job, error) {
	return selectIn[Job](ctx, db.sql, selectJobs+` WHERE id IN (...) ORDER BY id`, ids)
}

// Advance takes jobs from one waiting state to the next, passing over any that are no longer in the first.
func (l *Leader) Advance(ctx context.Context, ids []job.ID, from, to job.State) error {
	return l.withJobs(ctx, ids, func(t *tx, jobs []*Job) error {
		for _, j := range jobs {
			if j.State == from {
				t.move(j, to, t.now)
			}
		}
		return nil
	})
}

// FailInput ends the waiting jobs among ids, because a file that they read can't be staged.
func (l *Leader) FailInput(ctx context.Context, ids []job.ID, store, path, reason string) error {
	return l.withJobs(ctx, ids, func(t *tx, jobs []*Job) error {
		jobs = slices.DeleteFunc(jobs, func(j *Job) bool { return !j.State.In(job.Waiting) })
		descriptions, err := describe(ctx, t, pointerIDs(jobs))
		if err != nil {
			return err
		}
		var results []row
		for _, j := range jobs {
			for n, f := range descriptions[j.ID].Inputs {
				if f.Store == store && f.Path == path && t.move(j, job.Error, t.now) {
					j.Failure = Failure(job.Failf(job.CodeStaging, "input %d could not be staged: %s", n, reason))
					results = append(results, row{j.ID, false, n, job.FileError, 0, ""})
				}
			}
		}
		if err := t.insert(insertFileResults, results); err != nil {
			return err
		}
		return t.conclude(jobs, descriptions)
	})
}

// withJobs passes those of the jobs that exist to do, in order, with a transaction for each page.
func (l *Leader) withJobs(ctx context.Context, ids []job.ID, do func(*tx, []*Job) error) error {
	for page := range slices.Chunk(ids, pageSize) {
		err := l.write(ctx, func(t *tx) error {
			byID, err := t.load(page)
			if err != nil {
				return err
			}
			var jobs []*Job
			for _, id := range page {
				if j := byID[id]; j != nil {
					jobs = append(jobs, j)
				}
			}
			return do(t, jobs)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func pointerIDs(jobs []*Job) []job.ID {
	ids := make([]job.ID, len(jobs))
	for i, j := range jobs {
		ids[i] = j.ID
	}
	return ids
}
