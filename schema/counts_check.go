package schema

import (
	"context"
	"fmt"
)

// counters has each table of counts, with the columns of its key and a query for what it counts.
var counters = []struct{ table, columns, counted string }{
	{"counts", jobGroup + ", stretch", fmt.Sprintf(`SELECT %s, id - id %% %d AS stretch, 1 AS n FROM jobs`, jobGroup, stretchSize)},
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
