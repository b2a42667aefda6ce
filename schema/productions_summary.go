package schema

import (
	"context"
	"time"

	"crs/internal/job"
)

// RowCount is how many of a production's rows are in one state.
type RowCount struct {
	State  job.State `db:"row_state"`
	Rows   int       `db:"n"`
	Stale  int       `db:"n_stale"`
	Recent int       `db:"recent"` // those that have entered it since some time
}

// CountRows counts a production's rows by state. It reads no other job.
func (db *DB) CountRows(ctx context.Context, name string, since time.Time) (counts []RowCount, err error) {
	err = db.sql.SelectContext(ctx, &counts, `SELECT `+rowState+` AS row_state, COUNT(*) AS n, COUNT(CASE WHEN stale THEN 1 END) AS n_stale,
		COUNT(CASE WHEN `+rowChangedAt+` >= ? THEN 1 END) AS recent`+fromRows+` GROUP BY row_state`, Time{since}, name)
	return counts, err
}

// RowFailure is the rows that have failed with one error code.
type RowFailure struct {
	Code    job.Code `db:"error_code" json:"error_code"`
	Rows    int      `db:"n" json:"rows"`
	Example string   `db:"example" json:"example"` // one of the rows
	Text    string   `db:"-" json:"error_text"`    // of that one
}

// RowFailures groups a production's rows in ERROR or HELD by cause, the commonest first.
func (db *DB) RowFailures(ctx context.Context, name string) ([]RowFailure, error) {
	var failures []RowFailure
	err := db.sql.SelectContext(ctx, &failures, `SELECT error_code, COUNT(*) AS n, MIN(row_id) AS example`+fromRows+`
		AND `+rowState+` IN ('ERROR', 'HELD') GROUP BY error_code ORDER BY n DESC, error_code`, name)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(failures))
	for i, f := range failures {
		ids[i] = f.Example
	}
	examples, err := db.FindRows(ctx, name, ids)
	for i, id := range ids {
		failures[i].Text = examples[id].Error
	}
	return failures, err
}
