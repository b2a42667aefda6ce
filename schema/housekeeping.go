package schema

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"crs/internal/job"
)

// Prune deletes the departures and refusals from before a time, and the counts and claims
// that nothing stands behind. It reads a page at a time, and takes a turn only to delete from one.
func (db *DB) Prune(ctx context.Context, before time.Time) error {
	if err := prune[job.ID](ctx, db, "departures", "job_id", `departed_at < ?`, row{Time{before}}); err != nil {
		return err
	}
	if err := prune[key](ctx, db, "refusals", "file_key", `refused_at < ?`, row{Time{before}}); err != nil {
		return err
	}
	err := db.write(ctx, func(t *tx) error {
		return errors.Join(t.exec(`DELETE FROM counts WHERE n = 0`), t.exec(`DELETE FROM jobless_rows WHERE n = 0`),
			t.exec(`DELETE FROM finishes WHERE minute < ?`, minuteOf(t.now.Add(-24*time.Hour))))
	})
	if err != nil {
		return err
	}
	// A claim on a file in the ledger still keeps other jobs' stdout off it.
	return prune[key](ctx, db, "claims", "file_key", `NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.id = claims.job_id)
		AND NOT EXISTS (SELECT 1 FROM ledger WHERE ledger.file_key = claims.file_key)`, nil)
}

// prune walks a table along its primary key, and deletes the rows that are dead.
func prune[K job.ID | key](ctx context.Context, db *DB, table, primary, dead string, args row) error {
	for after, last := *new(K), *new(K); ; after = last {
		err := db.sql.GetContext(ctx, &last, `SELECT `+primary+` FROM (
			SELECT `+primary+` FROM `+table+` WHERE `+primary+` > ? ORDER BY 1 LIMIT ?) AS page ORDER BY 1 DESC LIMIT 1`, after, 2*pageSize)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		var keys []K
		err = db.sql.SelectContext(ctx, &keys, `SELECT `+primary+` FROM `+table+` WHERE `+dead+` AND `+primary+` > ? AND `+primary+` <= ?`,
			slices.Concat(args, row{after, last})...)
		if err != nil {
			return err
		} else if len(keys) == 0 {
			continue
		}
		err = db.write(ctx, func(t *tx) error {
			_, err := execIn(t, `DELETE FROM `+table+` WHERE `+dead+` AND `+primary+` IN (...)`, keys, args...)
			return err
		})
		if err != nil {
			return err
		}
	}
}

// WhileFinished calls do for each of the jobs that has departed, or has been DONE, KILLED or
// ERROR since before a time, and has no open attempt. Meanwhile nobody can reset one, so do must be quick.
func (db *DB) WhileFinished(ctx context.Context, ids []job.ID, before time.Time, do func(job.ID) error) error {
	return db.write(ctx, func(t *tx) error {
		open, err := selectIn[job.ID](ctx, t, `SELECT job_id FROM open_attempts WHERE job_id IN (...)`, ids)
		if err != nil {
			return err
		}
		jobs, err := t.load(ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			j := jobs[id]
			finished := j == nil || j.State.In(job.Ended) && j.State != job.Held && j.State != job.Halted && j.ChangedAt.Before(before)
			if finished && !slices.Contains(open, id) {
				if err := do(id); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
