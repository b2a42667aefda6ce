package schema

import (
	"context"
	"maps"
	"slices"

	"crs/internal/job"
)

// Ticketed is an open attempt, without its description.
type Ticketed struct {
	Job    job.ID `db:"job_id"`
	N      int    `db:"n"`
	Ticket string `db:"ticket"` // empty until the farm is known to have it
	Wanted bool   `db:"wanted"` // its job is in the farm on this attempt
}

// Tickets lists the open attempts.
func (db *DB) Tickets(ctx context.Context) (open []Ticketed, err error) {
	err = db.sql.SelectContext(ctx, &open, `
		SELECT job_id, n, ticket, EXISTS (SELECT 1 FROM jobs WHERE id = job_id AND attempt = n AND state IN `+literals(job.InFarm)+`) AS wanted
		FROM open_attempts ORDER BY job_id`)
	return open, err
}

// LastID is the highest id that has been given to a job, or 0.
func (db *DB) LastID(ctx context.Context) (id job.ID, err error) {
	err = db.sql.GetContext(ctx, &id, `SELECT last_job FROM installation`)
	return id, err
}

// CountCallbacks counts the callbacks that have yet to finish.
func (db *DB) CountCallbacks(ctx context.Context) (n int, err error) {
	err = db.sql.GetContext(ctx, &n, `SELECT COUNT(*) FROM callbacks`)
	return n, err
}

// UnneededStageRequests lists the files in the stage window that no job which is waiting or in the farm reads.
func (db *DB) UnneededStageRequests(ctx context.Context) ([]StageRequest, error) {
	requests, err := db.StageRequests(ctx)
	if err != nil || len(requests) == 0 {
		return nil, err
	}
	unneeded := map[key]StageRequest{}
	for _, r := range requests {
		unneeded[keyOf(r.Store, r.Path)] = r
	}
	for page, err := range db.Jobs(ctx, Selector{States: job.Moving}) {
		if err != nil {
			return nil, err
		}
		inputs, err := selectIn[Input](ctx, db.sql, `SELECT store, path FROM inputs WHERE job_id IN (...)`, IDsOf(page))
		if err != nil {
			return nil, err
		}
		for _, in := range inputs {
			delete(unneeded, keyOf(in.Store, in.Path))
		}
		if len(unneeded) == 0 {
			break
		}
	}
	return slices.Collect(maps.Values(unneeded)), nil
}
