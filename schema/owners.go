package schema

import "context"

// CountOwners counts the selected jobs by owner.
func (db *DB) CountOwners(ctx context.Context, s Selector) (map[string]int, error) {
	counts := map[string]int{}
	for _, where := range s.conditions() {
		var rows []struct {
			Owner string `db:"owner"`
			N     int    `db:"n"`
		}
		if err := db.sql.SelectContext(ctx, &rows, `SELECT owner, COUNT(*) AS n FROM jobs WHERE `+where.sql+` GROUP BY owner`, where.args...); err != nil {
			return nil, err
		}
		for _, r := range rows {
			counts[r.Owner] += r.N
		}
	}
	return counts, nil
}
