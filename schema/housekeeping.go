package schema

import (
	"context"
	"errors"
	"slices"
	"time"

	"crs/internal/job"
)

// Prune deletes what destroyed jobs have left, the departures and refusals from before a time,
// and the counts that nothing stands behind. It takes a turn for each page that has something to delete.
func (db *DB) Prune(ctx context.Context, before time.Time) error {
	if err := eachFew(ctx, db, "departures", "job_id", `NOT tidy`, nil, (*tx).tidy); err != nil {
		return err
	}
	if err := prune[job.ID](ctx, db, "departures", "job_id", `tidy AND departed_at < ?`, row{Time{before}}); err != nil {
		return err
	}
	if err := prune[key](ctx, db, "refusals", "file_key", `refused_at < ?`, row{Time{before}}); err != nil {
		return err
	}
	return db.write(ctx, func(t *tx) error {
		return errors.Join(t.exec(`DELETE FROM counts WHERE n = 0`), t.exec(`DELETE FROM jobless_rows WHERE n = 0`),
			t.exec(`DELETE FROM finishes WHERE minute < ?`, minuteOf(t.now.Add(-24*time.Hour))))
	})
}

func prune[K job.ID | key](ctx context.Context, db *DB, table, primary, dead string, args row) error {
	return eachFew(ctx, db, table, primary, dead, args, func(t *tx, keys []K) error {
		_, err := execIn(t, `DELETE FROM `+table+` WHERE `+dead+` AND `+primary+` IN (...)`, keys, args...)
		return err
	})
}

// eachFew finds a table's rows that meet a condition, and passes a few of their keys at a time to a transaction.
func eachFew[K job.ID | key](ctx context.Context, db *DB, table, primary, where string, args row, do func(*tx, []K) error) error {
	var after K
	for {
		var keys []K
		err := db.sql.SelectContext(ctx, &keys, `SELECT `+primary+` FROM `+table+` WHERE `+where+` AND `+primary+` > ? ORDER BY 1 LIMIT ?`,
			slices.Concat(args, row{after, DetailPage})...)
		if err != nil || len(keys) == 0 {
			return err
		}
		if err := db.write(ctx, func(t *tx) error { return do(t, keys) }); err != nil {
			return err
		}
		after = keys[len(keys)-1]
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
