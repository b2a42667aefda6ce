package schema

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// A command may read a million jobs, so these are scanned without reflection, and neighbours share their equal texts.

// jobColumns are in the order of Job.cells. A list of jobs needs only the first briefColumns.
var jobColumns = strings.Fields(`id state queue name production owner project host top priority cpus memory stale created_at
	attempt machine changed_at error_code error_text error_kind misses faults crashes setbacks retry_at more_memory more_time`)

const briefColumns = 4

func (j *Job) cells() row {
	return row{
		number(&j.ID), text(&j.State), text(&j.Queue), text(&j.Name), text(&j.Production), text(&j.Owner), text(&j.Project), text(&j.Host),
		number(&j.Top), number(&j.Priority), number(&j.CPUs), number(&j.Memory), &j.Stale, &j.CreatedAt,
		number(&j.Attempt), text(&j.Machine), &j.ChangedAt, number(&j.Code), text(&j.Text), text(&j.Kind),
		number(&j.Misses), number(&j.Faults), number(&j.Crashes), number(&j.Setbacks), &j.RetryAt, number(&j.MoreMemory), number(&j.MoreTime),
	}
}

// cell is an sql.Scanner.
type cell func(value any) error

func (c cell) Scan(value any) error { return c(value) }

func number[T ~int | ~int64](into *T) cell {
	return func(value any) error {
		n, ok := value.(int64)
		if *into = T(n); !ok {
			return fmt.Errorf("a number can't be a %T", value)
		}
		return nil
	}
}

func text[T ~string](into *T) cell {
	return func(value any) error {
		switch v := value.(type) {
		case string:
			*into = T(v)
		case []byte:
			if string(v) != string(*into) {
				*into = T(v)
			}
		default:
			return fmt.Errorf("a text can't be a %T", value)
		}
		return nil
	}
}

// queryJobs adds to jobs those that the rest of a query finds, with the first so many of their columns.
func queryJobs(ctx context.Context, q sqlx.QueryerContext, jobs []Job, columns int, rest string, args ...any) ([]Job, error) {
	rows, err := q.QueryContext(ctx, `SELECT `+strings.Join(jobColumns[:columns], ", ")+` FROM jobs `+rest, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var j Job
	for cells := j.cells()[:columns]; rows.Next(); jobs = append(jobs, j) {
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
	}
	return jobs, rows.Err()
}

// loadJobs returns those of the jobs that exist, in order of id.
func loadJobs(ctx context.Context, q sqlx.QueryerContext, ids []job.ID) (jobs []Job, err error) {
	jobs = make([]Job, 0, len(ids))
	for page := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), pageSize) {
		if jobs, err = queryJobs(ctx, q, jobs, len(jobColumns), `WHERE id `+among(page)+` ORDER BY id`); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}
