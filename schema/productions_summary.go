package schema

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"crs/internal/job"
)

// CountRows counts a production's rows by state.
func (db *DB) CountRows(ctx context.Context, name string) (job.Counts, error) {
	both := source{`(SELECT production, state, n FROM counts UNION ALL SELECT production, state, n FROM jobless_rows) AS all_rows`, "n"}
	return countBy[job.State](ctx, db.sql, "state", both, Selector{Productions: []string{name}})
}

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

// countFinishes adds jobs that have just ended to the installation's total, and to their productions' rates.
func (t *tx) countFinishes(jobs []*Job) error {
	done, total := map[string]int{}, 0
	for _, j := range jobs {
		if j.State == job.Done {
			done[j.Production]++
			total++
		}
	}
	if total == 0 {
		return nil
	}
	delete(done, "")
	var rows []row
	for name, n := range done {
		rows = append(rows, row{name, minuteOf(t.now.Time), n})
	}
	return errors.Join(t.add(`finishes (production, minute, n)`, rows...), t.exec(`UPDATE installation SET finished = finished + ?`, total))
}

// Finishes counts a production's jobs that have become DONE since a minute of the past day began.
func (db *DB) Finishes(ctx context.Context, name string, since time.Time) (n int, err error) {
	err = db.sql.GetContext(ctx, &n, `SELECT COALESCE(SUM(n), 0) FROM finishes WHERE production = ? AND minute >= ?`, name, minuteOf(since))
	return n, err
}

// RowFailure is the rows that have failed with one error code.
type RowFailure struct {
	Code    job.Code `db:"error_code" json:"error_code"`
	Rows    int      `db:"total" json:"rows"`
	Example string   `db:"-" json:"example"`    // one of the rows
	Text    string   `db:"-" json:"error_text"` // of that one
}

// RowFailures groups a production's rows in ERROR or HELD by cause, the commonest first.
func (db *DB) RowFailures(ctx context.Context, name string) (failures []RowFailure, err error) {
	err = db.sql.SelectContext(ctx, &failures, `SELECT error_code, SUM(n) AS total FROM counts
		WHERE production = ? AND state IN `+literals(job.Failed)+` AND n > 0 GROUP BY error_code ORDER BY total DESC, error_code`, name)
	for i := 0; i < len(failures) && err == nil; i++ {
		f := &failures[i]
		err = db.sql.QueryRowContext(ctx, `SELECT row_id, error_text FROM (
			SELECT id, error_text FROM jobs WHERE production = ? AND error_code = ? AND state IN `+literals(job.Failed)+` LIMIT 1
		) AS example JOIN production_rows ON job_id = id`, name, f.Code).Scan(&f.Example, &f.Text)
		if errors.Is(err, sql.ErrNoRows) {
			err = nil // they have just been retried
		}
	}
	return failures, err
}
