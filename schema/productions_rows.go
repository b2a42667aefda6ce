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

// joblessRows is the rows that one row of the jobless_rows table stands for.
type joblessRows struct {
	production string
	state      job.State
}

// withoutJob is a row's state once its job has gone.
func withoutJob(s job.State) job.State {
	if s == job.Done || s == job.Recorded {
		return s
	}
	return job.Destroyed
}

func (t *tx) countJobless(gains map[joblessRows]int) error {
	var rows []row
	for g, n := range gains {
		if n != 0 {
			rows = append(rows, row{g.production, g.state, n})
		}
	}
	return t.add(`jobless_rows (production, state, n)`, rows...)
}

// leaveRows has the rows of jobs that are about to go remember how those ended.
func (t *tx) leaveRows(jobs []Job) error {
	var done, undone []job.ID
	gains := map[joblessRows]int{}
	for _, j := range jobs {
		if j.Production == "" {
			continue
		}
		if gains[joblessRows{j.Production, withoutJob(j.State)}]++; j.State == job.Done {
			done = append(done, j.ID)
		} else {
			undone = append(undone, j.ID)
		}
	}
	_, err := execIn(t, `UPDATE production_rows SET last_state = 'DONE', left_at = (SELECT changed_at FROM jobs WHERE id = job_id) WHERE job_id IN (...)`, done)
	if err != nil {
		return err
	}
	if _, err := execIn(t, `UPDATE production_rows SET left_at = ? WHERE job_id IN (...)`, undone, t.now); err != nil {
		return err
	}
	return t.countJobless(gains)
}

// dropRows destroys the jobs of rows that the caller is about to delete or replace, and stops counting the rows.
func (t *tx) dropRows(production string, rows []ProductionRow) error {
	gains, ids := map[joblessRows]int{}, JobsOf(rows)
	for _, r := range rows {
		gains[joblessRows{production, withoutJob(r.State)}]--
	}
	t.news = append(t.news, ids...)
	if err := t.destroyIDs(ids); err != nil {
		return err
	}
	return t.countJobless(gains)
}
