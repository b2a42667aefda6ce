package schema

import (
	"context"
	"slices"

	"crs/internal/job"
)

// Backlog is the ids of the jobs that are waiting or in the farm.
type Backlog struct {
	Queued   [][]job.ID // for each queue and priority, in order
	UnderWay []job.ID   // the others
}

// Backlog lists them with one pass over the jobs.
func (db *DB) Backlog(ctx context.Context) (b Backlog, _ error) {
	rows, err := db.sql.QueryContext(ctx,
		`SELECT id, state = 'QUEUED', queue, priority FROM jobs WHERE state IN `+literals(job.Moving))
	if err != nil {
		return b, err
	}
	defer rows.Close()
	type line struct {
		queue    string
		priority int64
	}
	var (
		id, queued int64
		l          line
		places     = map[line]int{}
	)
	for rows.Next() {
		if err := rows.Scan(&id, &queued, &l.queue, &l.priority); err != nil {
			return b, err
		}
		if queued == 0 {
			b.UnderWay = append(b.UnderWay, job.ID(id))
			continue
		}
		i, known := places[l]
		if !known {
			i, places[l], b.Queued = len(b.Queued), len(b.Queued), append(b.Queued, nil)
		}
		b.Queued[i] = append(b.Queued[i], job.ID(id))
	}
	for _, ids := range b.Queued {
		slices.Sort(ids)
	}
	return b, rows.Err()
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

// FailInputs ends the waiting jobs among ids that read files which can't be staged from a store. The reasons are by path.
func (l *Leader) FailInputs(ctx context.Context, ids []job.ID, store string, reasons map[string]string) error {
	return l.withJobs(ctx, ids, func(t *tx, jobs []*Job) error {
		jobs = slices.DeleteFunc(jobs, func(j *Job) bool { return !j.State.In(job.Waiting) })
		descriptions, err := describe(ctx, t, pointerIDs(jobs))
		if err != nil {
			return err
		}
		var results []row
		for _, j := range jobs {
			for n, f := range descriptions[j.ID].Inputs {
				if reason, failed := reasons[f.Path]; failed && f.Store == store && t.move(j, job.Error, t.now) {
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
