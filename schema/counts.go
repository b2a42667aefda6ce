package schema

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// group is the jobs that one row of the counts table stands for. Its other columns are named as in the jobs table.
type group struct {
	production, queue, owner string
	state                    job.State
	code                     job.Code
	stale                    bool
	stretch                  job.ID // the first id of one
}

// stretchSize is how many ids in a row are counted together. The counts thus tell where to look for a group's jobs,
// which an index for each column would do at a cost to every insert.
const stretchSize = 8192

const jobGroup = "production, queue, owner, state, error_code, stale"

func stretchOf(id job.ID) job.ID { return id - id%stretchSize }

func groupOf(j *Job) group {
	return group{j.Production, j.Queue, j.Owner, j.State, j.Code, j.Stale, stretchOf(j.ID)}
}

func (t *tx) writeCounts() error {
	var rows []row
	for g, n := range t.counts {
		if n != 0 {
			rows = append(rows, row{g.production, g.queue, g.owner, g.state, g.code, g.stale, g.stretch, n})
		}
	}
	clear(t.counts)
	return t.add(`counts (`+jobGroup+`, stretch, n)`, rows...)
}

// add inserts rows into a table of counts. Where one has the key of an earlier one, its n is added to that.
func (t *tx) add(table string, rows ...row) error {
	return t.insertWith(`INSERT INTO `+table, rows, t.db.orAdd())
}

// narrowed is conditions, confined to the stretches in which the counts have jobs for the selector.
func (s Selector) narrowed(ctx context.Context, q sqlx.QueryerContext) ([]condition, error) {
	s, err := s.pinned(ctx, q)
	if err != nil {
		return nil, err
	}
	whole := Selector{States: s.States, Queues: s.Queues, Productions: s.Productions, Owners: s.Owners, Codes: s.Codes, Stale: s.Stale}
	if len(s.IDs) > 0 || len(s.Queues)+len(s.Productions)+len(s.Owners)+len(s.Codes) == 0 && !s.Stale {
		return s.conditions(), nil
	}
	var stretches []Range
	groups, jobs := whole.conditions()[0], s.conditions()[0]
	query := fmt.Sprintf(`SELECT DISTINCT stretch AS first, stretch + %d AS last FROM counts WHERE n > 0 AND %s`, stretchSize-1, groups.sql)
	err = sqlx.SelectContext(ctx, q, &stretches, query, groups.args...)
	var conditions []condition
	for _, r := range merge(stretches) {
		conditions = append(conditions, condition{jobs.sql, jobs.args, r, false})
	}
	return conditions, err
}

// Count counts the selected jobs by state.
func (db *DB) Count(ctx context.Context, s Selector) (job.Counts, error) {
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
	s, err := s.pinned(ctx, q)
	if err != nil {
		return nil, err
	}
	counts := map[K]int{}
	for _, where := range s.conditions() {
		var rows []struct {
			Key   K   `db:"k"`
			Total int `db:"total"`
		}
		query := `SELECT ` + column + ` AS k, SUM(` + in.weight + `) AS total FROM ` + in.table + ` WHERE ` + where.within(everyID) + ` GROUP BY k HAVING total > 0`
		if err := sqlx.SelectContext(ctx, q, &rows, query, where.args...); err != nil {
			return nil, err
		}
		for _, r := range rows {
			counts[r.Key] += r.Total
		}
	}
	return counts, nil
}
