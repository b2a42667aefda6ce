package schema

import (
	"context"
	"encoding/json"

	"crs/internal/job"
)

// noteUnfinished records the attempts that may have left files which the ledger
// does not know, and forgets those whose work has now been done and tidied.
func (t *tx) noteUnfinished(outcomes []Outcome) error {
	var rows []row
	var done []key
	for _, o := range outcomes {
		if len(o.Description.Outputs) == 0 {
			continue
		}
		work := key(o.Description.Work())
		if o.Untidy {
			intents, err := json.Marshal(o.Intents)
			if err != nil {
				return err
			}
			rows = append(rows, row{work, o.Job, o.N, intents, t.now})
		} else if o.State == job.Done {
			done = append(done, work)
		}
	}
	if _, err := execIn(t, `DELETE FROM unfinished WHERE work IN (...)`, done); err != nil {
		return err
	}
	return t.insert(`REPLACE INTO unfinished (work, job_id, n, intents, ended_at)`, rows)
}

// Unfinished returns, by job, the earlier attempts at the same work that may have left files which the ledger does not know.
func (db *DB) Unfinished(ctx context.Context, attempts []OpenAttempt) (map[job.ID][]job.Unfinished, error) {
	jobs := map[key]job.ID{}
	works := make([]key, len(attempts))
	for i, a := range attempts {
		works[i] = key(a.Description.Work())
		jobs[works[i]] = a.Job
	}
	rows, err := selectIn[struct {
		Work    key    `db:"work"`
		JobID   job.ID `db:"job_id"`
		N       int    `db:"n"`
		Intents []byte `db:"intents"`
		EndedAt Time   `db:"ended_at"`
	}](ctx, db.sql, `SELECT work, job_id, n, intents, ended_at FROM unfinished WHERE work IN (...)`, works)

	found := map[job.ID][]job.Unfinished{}
	for _, r := range rows {
		u := job.Unfinished{Attempt: job.Attempt{Job: r.JobID, N: r.N}, Ended: r.EndedAt.Time}
		if err := json.Unmarshal(r.Intents, &u.Intents); err != nil {
			return nil, err
		}
		found[jobs[r.Work]] = append(found[jobs[r.Work]], u)
	}
	return found, err
}

// UnfinishedAttempts tells which attempts at the work of jobs may have left files that the ledger does not know.
func (db *DB) UnfinishedAttempts(ctx context.Context, details []*Detail) (map[job.Attempt]bool, error) {
	works := make([]key, len(details))
	for i, d := range details {
		works[i] = key(d.Description.Work())
	}
	rows, err := selectIn[Ticketed](ctx, db.sql, `SELECT job_id, n FROM unfinished WHERE work IN (...)`, works)
	found := make(map[job.Attempt]bool, len(rows))
	for _, r := range rows {
		found[job.Attempt{Job: r.Job, N: r.N}] = true
	}
	return found, err
}
