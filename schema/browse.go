package schema

import (
	"context"
	"fmt"
	"slices"

	"crs/internal/job"
)

// Newest returns up to limit of the selected jobs whose ids are below one, the highest first.
func (db *DB) Newest(ctx context.Context, s Selector, below job.ID, limit int) (jobs []Job, _ error) {
	conditions, err := s.narrowed(ctx, db.sql)
	if err != nil {
		return nil, err
	}
	for _, where := range slices.Backward(conditions) {
		rest := fmt.Sprintf("WHERE %s ORDER BY id DESC LIMIT %d", where.within(Range{0, below - 1}), limit-len(jobs))
		if jobs, err = queryJobs(ctx, db.sql, jobs, len(jobColumns), rest, where.args...); err != nil || len(jobs) == limit {
			return jobs, err
		}
	}
	return jobs, nil
}

// CoresInFarm adds up the cores of each queue's jobs in the farm.
func (db *DB) CoresInFarm(ctx context.Context) (map[string]int, error) {
	rows, err := selectIn[struct {
		Queue string `db:"queue"`
		Cores int    `db:"cores"`
	}](ctx, db.sql, `SELECT queue, SUM(CASE WHEN cpus > 1 THEN cpus ELSE 1 END) AS cores FROM jobs WHERE state IN (...) GROUP BY queue`, job.InFarm)
	cores := map[string]int{}
	for _, r := range rows {
		cores[r.Queue] = r.Cores
	}
	return cores, err
}

// RowState is as much of a production's row as a map of them needs.
type RowState struct {
	ID    string    `db:"row_id"`
	Job   job.ID    `db:"job_id"` // 0 unless it is in CRS
	State job.State `db:"state"`
}

// RowsFrom returns up to limit of a production's rows, from one id on.
func (db *DB) RowsFrom(ctx context.Context, production, first string, limit int) (rows []RowState, err error) {
	err = db.sql.SelectContext(ctx, &rows, `SELECT row_id, COALESCE(j.id, 0) AS job_id, `+rowState+` AS state`+fromRows+`
		AND row_id >= ? ORDER BY row_id LIMIT ?`, production, first, limit)
	return rows, err
}

// RowsOf returns the ids of the rows that have these jobs, by production.
func (db *DB) RowsOf(ctx context.Context, ids []job.ID) (map[string][]string, error) {
	found, err := selectIn[struct {
		Production string `db:"production"`
		Row        string `db:"row_id"`
	}](ctx, db.sql, `SELECT production, row_id FROM production_rows WHERE job_id IN (...) ORDER BY job_id`, ids)
	rows := map[string][]string{}
	for _, r := range found {
		rows[r.Production] = append(rows[r.Production], r.Row)
	}
	return rows, err
}
