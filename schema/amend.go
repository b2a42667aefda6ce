package schema

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"crs/internal/job"
	"crs/jobfile"
)

// Amendment is a new queue or new resources for jobs. What is zero stays as it is.
type Amendment struct {
	Queue     string
	Resources jobfile.Resources
}

// Amendable has the states in which a job's queue and resources may change.
var Amendable = slices.Concat([]job.State{job.Created}, job.Waiting, job.Stopped)

// Amend changes the selected jobs that are Amendable. Their digests stay
// those of their files, so that an insert which is repeated still finds them.
func (db *DB) Amend(ctx context.Context, s Selector, a Amendment, observe Observer) error {
	return db.inPages(ctx, s, observe, func(t *tx, page []Job) (changed, skipped []Job, _ error) {
		for _, j := range page {
			if j.State.In(Amendable) {
				changed = append(changed, j)
			} else {
				skipped = append(skipped, j)
			}
		}
		return changed, skipped, t.amend(idsOf(changed), a)
	})
}

// Retry resets, amends and submits the selected jobs that can be reset, each in one step.
func (db *DB) Retry(ctx context.Context, s Selector, a Amendment, observe Observer) error {
	return db.inPages(ctx, s, observe, func(t *tx, page []Job) (changed, skipped []Job, _ error) {
		var reset []*Job
		for _, j := range page {
			if t.move(&j, job.Created, t.now) {
				reset = append(reset, &j)
			} else {
				skipped = append(skipped, j)
			}
		}
		// What a reset clears, it clears when it is written.
		if err := t.flush(); err != nil {
			return nil, nil, err
		}
		for _, j := range reset {
			t.move(j, job.Queued, t.now)
			changed = append(changed, *j)
		}
		return changed, skipped, t.amend(idsOf(changed), a)
	})
}

func (t *tx) amend(ids []job.ID, a Amendment) error {
	if a == (Amendment{}) {
		return nil
	}
	if _, found, err := t.queue(a.Queue); err != nil {
		return err
	} else if !found && a.Queue != "" {
		return fmt.Errorf("there is no queue %q; crs_qedit lists them", a.Queue)
	}
	// A limit that a person sets replaces one that retries have raised.
	r := a.Resources
	_, err := execIn(t, `
		UPDATE jobs SET queue = COALESCE(NULLIF(?, ''), queue), cpus = COALESCE(NULLIF(?, 0), cpus), memory = COALESCE(NULLIF(?, 0), memory),
			more_memory = CASE WHEN ? THEN 0 ELSE more_memory END, more_time = CASE WHEN ? THEN 0 ELSE more_time END
		WHERE id IN (...)`, ids, a.Queue, r.CPUs, r.Memory, r.Memory != 0, r.TimeLimit != 0)
	if err != nil {
		return err
	}
	for few := range slices.Chunk(ids, DetailPage) {
		if err := t.amendDescriptions(few, a); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) amendDescriptions(ids []job.ID, a Amendment) error {
	stored, err := selectIn[struct {
		ID      job.ID  `db:"job_id"`
		Digest  key     `db:"digest"`
		OwnName *string `db:"own_name"`
		Body    []byte  `db:"body"`
	}](t.ctx, t, `SELECT job_id, digest, own_name, body FROM descriptions WHERE job_id IN (...)`, ids)
	if err != nil {
		return err
	}
	rows := make([]row, len(stored))
	for i, s := range stored {
		d, err := decode(s.Body)
		if err != nil {
			return err
		}
		was, now := d.Resources, a.Resources
		d.Queue = cmp.Or(a.Queue, d.Queue)
		d.Resources = jobfile.Resources{
			CPUs: cmp.Or(now.CPUs, was.CPUs), Memory: cmp.Or(now.Memory, was.Memory),
			Disk: cmp.Or(now.Disk, was.Disk), TimeLimit: cmp.Or(now.TimeLimit, was.TimeLimit),
		}
		body, err := json.Marshal(d)
		if err != nil {
			return err
		}
		rows[i] = row{s.ID, s.Digest, s.OwnName, string(body)}
	}
	return t.insert(`REPLACE INTO descriptions (job_id, digest, own_name, body)`, rows)
}
