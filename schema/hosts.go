package schema

import (
	"context"
	"encoding/json"

	"github.com/jmoiron/sqlx"

	"crs/internal/farm"
	"crs/internal/job"
)

// HostRules returns the rules of all machines that have one.
func (db *DB) HostRules(ctx context.Context) (farm.Rules, error) { return hostRules(ctx, db.sql) }

func hostRules(ctx context.Context, q sqlx.QueryerContext) (farm.Rules, error) {
	var rows []struct {
		Name string `db:"name"`
		Body []byte `db:"body"`
	}
	if err := sqlx.SelectContext(ctx, q, &rows, `SELECT name, body FROM hosts`); err != nil {
		return nil, err
	}
	rules := farm.Rules{}
	for _, r := range rows {
		var rule farm.Rule
		if err := json.Unmarshal(r.Body, &rule); err != nil {
			return nil, err
		}
		rules[r.Name] = rule
	}
	return rules, nil
}

// EditHost changes a machine's rule, and returns it as it was and as it is. A rule that says nothing is forgotten.
func (db *DB) EditHost(ctx context.Context, name string, edit func(*farm.Rule)) (before, after farm.Rule, err error) {
	err = db.write(ctx, func(t *tx) error {
		rules, err := hostRules(ctx, t)
		if err != nil {
			return err
		}
		before, after = rules[name], rules[name]
		if edit(&after); after == (farm.Rule{}) {
			return t.exec(`DELETE FROM hosts WHERE name = ?`, name)
		}
		body, err := json.Marshal(after)
		if err != nil {
			return err
		}
		return t.exec(`REPLACE INTO hosts (name, body) VALUES (?, ?)`, name, string(body))
	})
	return before, after, err
}

// HostFailures counts the attempts that have failed since a time, by the farm's name for their machine or, where it gave none, the machine's own.
func (db *DB) HostFailures(ctx context.Context, since Time) (map[string]int, error) {
	var rows []struct {
		Machine string `db:"machine"`
		N       int    `db:"n"`
	}
	err := db.sql.SelectContext(ctx, &rows, `
		SELECT machine, COUNT(*) AS n FROM attempts
		WHERE ended_at >= ? AND error_kind <> '' AND state IN (?, ?, ?) GROUP BY machine`, since, job.Error, job.Retry, job.Held)
	failures := map[string]int{}
	for _, r := range rows {
		failures[r.Machine] = r.N
	}
	return failures, err
}
