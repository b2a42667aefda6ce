package schema

import (
	"context"
	"iter"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// ProductionRow is one row of a production, with how its job stands.
type ProductionRow struct {
	ID        string    `db:"row_id" json:"row"`
	Job       job.ID    `db:"job_id" json:"job"`  // its latest, or 0 if it is Recorded
	Present   bool      `db:"present" json:"-"`   // that job is still in CRS
	Cells     string    `db:"cells" json:"-"`     // a JSON list, in the order of the production's columns
	State     job.State `db:"state" json:"state"` // may be Recorded or Destroyed
	Stale     bool      `db:"stale" json:"stale"` // made from files that have since been deleted
	Owner     string    `db:"owner" json:"-"`     // of that job, while it is present
	Attempt   int       `db:"attempt" json:"tries"`
	ChangedAt Time      `db:"changed_at" json:"changed_at"`
	Error     string    `db:"error_text" json:"error_text"`
}

const (
	rowState     = `COALESCE(j.state, r.last_state)`
	rowChangedAt = `COALESCE(j.changed_at, r.left_at)`
	fromRows     = ` FROM production_rows r LEFT JOIN jobs j ON j.id = r.job_id WHERE r.production = ?`
	selectRows   = `SELECT row_id, COALESCE(job_id, 0) AS job_id, j.id IS NOT NULL AS present, cells, ` + rowState + ` AS state,
		COALESCE(stale, FALSE) AS stale, COALESCE(owner, '') AS owner, COALESCE(attempt, 0) AS attempt, ` + rowChangedAt + ` AS changed_at, COALESCE(error_text, '') AS error_text` + fromRows
)

// ProductionRows returns a production's rows in pages, in order of row id. No query stays open between pages.
func (db *DB) ProductionRows(ctx context.Context, name string) iter.Seq2[[]ProductionRow, error] {
	return func(yield func([]ProductionRow, error) bool) {
		for after := ""; ; {
			page, err := rowsAfter(ctx, db.sql, name, after)
			if len(page) == 0 && err == nil {
				return
			}
			if err == nil {
				after = page[len(page)-1].ID // now, as the caller may filter the page in place
			}
			if !yield(page, err) || err != nil {
				return
			}
		}
	}
}

func rowsAfter(ctx context.Context, q sqlx.QueryerContext, name, after string) (page []ProductionRow, err error) {
	err = sqlx.SelectContext(ctx, q, &page, selectRows+` AND row_id > ? ORDER BY row_id LIMIT ?`, name, after, pageSize)
	return page, err
}

// FindRows returns those of a page of rows that a production has, by id.
func (db *DB) FindRows(ctx context.Context, name string, ids []string) (map[string]ProductionRow, error) {
	return findRows(ctx, db.sql, name, ids)
}

func findRows(ctx context.Context, q sqlx.QueryerContext, name string, ids []string) (map[string]ProductionRow, error) {
	byID := map[string]ProductionRow{}
	if near, err := anyBetween(ctx, q, `SELECT 1 FROM production_rows WHERE production = ? AND row_id`, ids, name); err != nil || !near {
		return byID, err
	}
	var found []ProductionRow
	query, args := withList(selectRows+` AND row_id IN (...)`, row{name}, ids)
	err := sqlx.SelectContext(ctx, q, &found, query, args...)
	for _, r := range found {
		byID[r.ID] = r
	}
	return byID, err
}

// JobsOf lists those of the rows' jobs that are still in CRS.
func JobsOf(rows []ProductionRow) (ids []job.ID) {
	for _, r := range rows {
		if r.Present {
			ids = append(ids, r.Job)
		}
	}
	return ids
}
