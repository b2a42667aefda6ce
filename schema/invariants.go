package schema

import (
	"context"
	"fmt"
	"strings"

	"crs/internal/job"
)

// Breach is a row that breaks one of the tables' own rules.
type Breach struct {
	Kind    string
	Subject string // such as "job 12"
	Text    string
	Advice  string
}

// invariant is a rule, with a query for the ids of the rows that break it. Each is one
// statement and so sees one moment: work in progress never looks like a breach.
type invariant struct{ kind, noun, query, text, advice string }

func invariants() []invariant {
	const insertAgain = "Destroy the job, and insert its file again."
	return []invariant{
		{"no_attempt", "job", `
			SELECT id FROM jobs WHERE state IN ` + literals(job.InFarm) + `
			AND NOT EXISTS (SELECT 1 FROM open_attempts WHERE job_id = id AND n = attempt)`,
			"its state says that it is in the farm, but it has no open attempt", "Kill the job, then use crs_job -retry or -accept."},
		{"attempt_ahead", "job", `SELECT id FROM open_attempts JOIN jobs ON id = job_id WHERE n > attempt`,
			"its open attempt has a number that the job has not reached", insertAgain},
		{"unknown_state", "job", `SELECT id FROM jobs WHERE state NOT IN ` + literals(job.States),
			"its state is none that CRS knows", insertAgain},
		{"no_queue", "job", `SELECT id FROM jobs WHERE state <> 'DONE' AND queue NOT IN (SELECT name FROM queues)`,
			"its queue does not exist", "Add the queue with crs_qedit, or move the job with crs_job -change -to-queue."},
		{"no_description", "job", `
			SELECT id FROM jobs LEFT JOIN descriptions ON job_id = id WHERE job_id IS NULL OR NOT JSON_VALID(CAST(body AS CHAR))`,
			"its description is missing or damaged", insertAgain},
		{"bad_callback", "callback", `SELECT id FROM callbacks WHERE NOT JSON_VALID(CAST(body AS CHAR))`,
			"it is damaged, and holds up the others", "Run its command by hand, and delete its row from the table callbacks."},
	}
}

func literals(states []job.State) string {
	words := make([]string, len(states))
	for i, s := range states {
		words[i] = "'" + string(s) + "'"
	}
	return "(" + strings.Join(words, ", ") + ")"
}

// Breaches lists what breaks the tables' own rules, apart from Orphans.
func (db *DB) Breaches(ctx context.Context) (breaches []Breach, _ error) {
	for _, rule := range invariants() {
		var ids []int64
		if err := db.sql.SelectContext(ctx, &ids, rule.query+` ORDER BY 1`); err != nil {
			return nil, err
		}
		for _, id := range ids {
			breaches = append(breaches, Breach{rule.kind, fmt.Sprint(rule.noun, " ", id), rule.text, rule.advice})
		}
	}
	return breaches, nil
}

// Orphans lists the jobs that do not exist, and yet have rows that Prune will not delete.
func (db *DB) Orphans(ctx context.Context) (ids []job.ID, err error) {
	queries := make([]string, len(jobTables))
	for i, table := range jobTables {
		queries[i] = `SELECT job_id FROM ` + table + ` WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.id = job_id)
			AND NOT EXISTS (SELECT 1 FROM departures d WHERE d.job_id = ` + table + `.job_id AND NOT tidy)`
	}
	err = db.sql.SelectContext(ctx, &ids, strings.Join(queries, " UNION ")+` ORDER BY 1`)
	return ids, err
}

// RemoveOrphan deletes the rows of a job, provided that the job does not exist.
func (db *DB) RemoveOrphan(ctx context.Context, id job.ID) error {
	return db.write(ctx, func(t *tx) error {
		if jobs, err := t.load([]job.ID{id}); err != nil || len(jobs) > 0 {
			return err
		}
		return t.tidy([]job.ID{id})
	})
}
