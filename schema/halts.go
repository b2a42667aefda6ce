package schema

import (
	"context"

	"crs/internal/job"
)

// Restart queues those of the selected jobs that are HALTED.
func (db *DB) Restart(ctx context.Context, s Selector, observe Observer) error {
	return db.inPages(ctx, s, observe, func(t *tx, page []Job) (changed, skipped []Job, _ error) {
		changed, skipped = part(page, func(j *Job) bool { return j.State == job.Halted })
		t.moveAll(changed, job.Queued)
		return changed, skipped, nil
	})
}

// Resuming tells which attempts continue from a halt: those whose job has not been started afresh since one.
func (db *DB) Resuming(ctx context.Context, attempts []OpenAttempt) (map[job.ID]bool, error) {
	var ids []job.ID
	for _, a := range attempts {
		if a.N > 1 {
			ids = append(ids, a.Job)
		}
	}
	changes, err := histories(ctx, db.sql, ids)
	resuming := map[job.ID]bool{}
	for id, history := range changes {
		for _, c := range history {
			if c.State.In([]job.State{job.Halted, job.Created, job.OnHold, job.Done}) {
				resuming[id] = c.State == job.Halted
			}
		}
	}
	return resuming, err
}
