package schema

import (
	"context"

	"crs/internal/job"
)

// Brake is what holds a production's jobs back, and what may come to.
type Brake struct {
	Production string `db:"name"`
	MaxRunning int    `db:"max_running"`
	Paused     string `db:"paused"`
	Failures   int    `db:"failures"`  // jobs in a row that have ended in ERROR
	Succeeded  bool   `db:"succeeded"` // one of its jobs has been DONE
}

// Brakes returns one for each production.
func (db *DB) Brakes(ctx context.Context) (brakes []Brake, err error) {
	err = db.sql.SelectContext(ctx, &brakes, `SELECT name, max_running, paused, failures, succeeded FROM productions ORDER BY name`)
	return brakes, err
}

// countFailures brings the productions' runs of failures up to date with jobs that have
// just ended. Those that end during a pause don't count, so that a new run begins after it.
func (t *tx) countFailures(jobs []*Job) error {
	type run struct {
		broken   bool
		failures int
	}
	runs := map[string]run{}
	for _, j := range jobs {
		switch r := runs[j.Production]; {
		case j.Production == "":
		case j.State == job.Done:
			runs[j.Production] = run{broken: true}
		case j.State == job.Error:
			runs[j.Production] = run{r.broken, r.failures + 1}
		}
	}
	for name, r := range runs {
		err := t.exec(`
			UPDATE productions SET failures = CASE WHEN paused <> '' THEN 0 WHEN ? THEN ? ELSE failures + ? END, succeeded = (succeeded OR ?)
			WHERE name = ?`, r.broken, r.failures, r.failures, r.broken, name)
		if err != nil {
			return err
		}
	}
	return nil
}

// LatestFailures returns why the last n of a production's jobs that are in ERROR came there.
func (db *DB) LatestFailures(ctx context.Context, production string, n int) (failures []Failure, err error) {
	err = db.sql.SelectContext(ctx, &failures,
		`SELECT error_code, error_text FROM jobs WHERE state = ? AND production = ? ORDER BY changed_at DESC LIMIT ?`, job.Error, production, n)
	return failures, err
}

// PauseFailing pauses a production for its failures, and counts them anew. It tells each
// owner of the stall, by their first job that waits or else their last that is unfinished.
func (l *Leader) PauseFailing(ctx context.Context, production, why string) error {
	return l.write(ctx, func(t *tx) error {
		if err := t.exec(`UPDATE productions SET paused = ?, failures = 0 WHERE name = ?`, clip(why, maxText), production); err != nil {
			return err
		}
		var ids []job.ID
		err := t.SelectContext(ctx, &ids, `SELECT COALESCE(MIN(CASE WHEN state IN `+literals(job.Waiting)+` THEN id END), MAX(id))
			FROM jobs WHERE production = ? AND state <> 'DONE' GROUP BY owner`, production)
		if err != nil {
			return err
		}
		return t.notifyOf(job.EventStalled, "its production has paused itself until crs_prod go "+production+": "+why, ids)
	})
}
