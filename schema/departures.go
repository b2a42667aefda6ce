package schema

import (
	"context"

	"crs/internal/job"
)

// departures has the columns that a selector of ids needs.
const departures = `(SELECT job_id AS id, state FROM departures) AS departed`

// Departed counts, by their last state, the jobs among ids that were destroyed or have removed themselves.
func (db *DB) Departed(ctx context.Context, ids []Range) (job.Counts, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return countBy[job.State](ctx, db.sql, "state", source{departures, "1"}, Selector{IDs: ids})
}

// LastStates gives the last state of each job among ids that was destroyed or has removed itself.
func (db *DB) LastStates(ctx context.Context, ids []Range) (map[job.ID]job.State, error) {
	states := map[job.ID]job.State{}
	if len(ids) == 0 {
		return states, nil
	}
	for _, where := range (Selector{IDs: ids}).conditions() {
		var jobs []Job
		if err := db.sql.SelectContext(ctx, &jobs, `SELECT id, state FROM `+departures+` WHERE `+where.within(everyID), where.args...); err != nil {
			return nil, err
		}
		for _, j := range jobs {
			states[j.ID] = j.State
		}
	}
	return states, nil
}
