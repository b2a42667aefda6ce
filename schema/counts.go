package schema

import (
	"context"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// group is the jobs that one row of the counts table stands for. Its columns are named as in the jobs table.
type group struct {
	production, queue, owner string
	state                    job.State
	code                     job.Code
	stale                    bool
}

const groupColumns = "production, queue, owner, state, error_code, stale"

func groupOf(j *Job) group { return group{j.Production, j.Queue, j.Owner, j.State, j.Code, j.Stale} }

func (t *tx) writeCounts() error {
	defer clear(t.counts)
	for g, n := range t.counts {
		if err := t.add("counts", groupColumns, row{g.production, g.queue, g.owner, g.state, g.code, g.stale}, n); err != nil {
			return err
		}
	}
	return nil
}

// add adds to the column n of the row that has these values in the columns of its key, or makes that row.
func (t *tx) add(table, columns string, values row, n int) error {
	if n == 0 {
		return nil
	}
	where := strings.ReplaceAll(columns, ",", " = ? AND") + " = ?"
	result, err := t.ExecContext(t.ctx, `UPDATE `+table+` SET n = n + ? WHERE `+where, slices.Concat(row{n}, values)...)
	if err != nil {
		return err
	}
	if matched, err := result.RowsAffected(); err != nil || matched > 0 {
		return err
	}
	return t.insert(`INSERT INTO `+table+` (`+columns+`, n)`, []row{append(values, n)})
}

// Count counts the selected jobs by state.
func (db *DB) Count(ctx context.Context, s Selector) (map[job.State]int, error) {
	return countBy[job.State](ctx, db.sql, "state", s.source(), s)
}

// CountOwners counts the selected jobs by owner.
func (db *DB) CountOwners(ctx context.Context, s Selector) (map[string]int, error) {
	return countBy[string](ctx, db.sql, "owner", s.source(), s)
}

// source is a table to count in, and how many jobs each of its rows stands for.
type source struct{ table, weight string }

// source is the counts table, unless the selector asks about more than a group.
func (s Selector) source() source {
	if len(s.IDs) > 0 || len(s.Projects) > 0 || s.Name != "" || s.Machine != "" {
		return source{"jobs", "1"}
	}
	return source{"counts", "n"}
}

func countBy[K comparable](ctx context.Context, q sqlx.QueryerContext, column string, in source, s Selector) (map[K]int, error) {
	counts := map[K]int{}
	for _, where := range s.conditions() {
		var rows []struct {
			Key   K   `db:"k"`
			Total int `db:"total"`
		}
		query := `SELECT ` + column + ` AS k, SUM(` + in.weight + `) AS total FROM ` + in.table + ` WHERE ` + where.sql + ` GROUP BY k HAVING total > 0`
		if err := sqlx.SelectContext(ctx, q, &rows, query, where.args...); err != nil {
			return nil, err
		}
		for _, r := range rows {
			counts[r.Key] += r.Total
		}
	}
	return counts, nil
}

// counters has each table of counts, with the columns of its key and a query for what it counts.
var counters = []struct{ table, columns, counted string }{
	{"counts", groupColumns, `SELECT ` + groupColumns + `, 1 AS n FROM jobs`},
	{"jobless_rows", "production, state", `
		SELECT r.production, last_state AS state, 1 AS n FROM production_rows r WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE id = r.job_id)`},
}

// Miscounted reports whether the counts differ from the jobs and rows themselves, as they do after a change by hand.
func (db *DB) Miscounted(ctx context.Context) (wrong bool, err error) {
	for _, c := range counters {
		err = db.sql.GetContext(ctx, &wrong, `SELECT EXISTS (SELECT 1 FROM (
			SELECT `+c.columns+`, SUM(n) AS n FROM (`+c.counted+`) AS counted GROUP BY `+c.columns+` UNION ALL SELECT `+c.columns+`, -n FROM `+c.table+`
		) AS both_ways GROUP BY `+c.columns+` HAVING SUM(n) <> 0)`)
		if wrong || err != nil {
			break
		}
	}
	return wrong, err
}

// Recount makes the counts anew. Other writers wait while it reads every job.
func (db *DB) Recount(ctx context.Context) error {
	return db.write(ctx, func(t *tx) error {
		for _, c := range counters {
			if err := t.exec(`DELETE FROM ` + c.table); err != nil {
				return err
			}
			err := t.exec(`INSERT INTO ` + c.table + ` (` + c.columns + `, n)
				SELECT ` + c.columns + `, SUM(n) FROM (` + c.counted + `) AS counted GROUP BY ` + c.columns)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
