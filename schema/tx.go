package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// tx is one writer's turn. Jobs are loaded, moved in memory, and written back
// together at the end.
type tx struct {
	*sqlx.Tx
	ctx context.Context
	now Time

	lastJob job.ID
	epoch   int64

	moved   []*Job
	before  map[job.ID]Status // of the moved jobs
	changes []row
	// news lists the jobs that submitd has to look at again.
	news []job.ID
}

// write runs do as one transaction.
func (db *DB) write(ctx context.Context, do func(*tx) error) error {
	begun, err := db.sql.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // it fails, harmlessly, after a commit

	t := &tx{Tx: begun, ctx: ctx, before: map[job.ID]Status{}}
	turn := t.QueryRowContext(ctx, `SELECT last_job, epoch FROM installation WHERE id = 1`+db.forUpdate())
	if err := turn.Scan(&t.lastJob, &t.epoch); err != nil {
		return err
	}
	t.now = Time{time.Now()}
	if err := do(t); err != nil {
		return err
	}
	if err := t.flush(); err != nil {
		return err
	}
	return t.Commit()
}

func (t *tx) exec(query string, args ...any) error {
	_, err := t.ExecContext(t.ctx, query, args...)
	return err
}

// load reads those of the jobs that exist.
func (t *tx) load(ids []job.ID) (map[job.ID]*Job, error) {
	found, err := selectIn[*Job](t.ctx, t, selectJobs+` WHERE id IN (...)`, ids)
	jobs := make(map[job.ID]*Job, len(found))
	for _, j := range found {
		jobs[j.ID] = j
	}
	return jobs, err
}

// move takes a job to another state, if the transition table allows it. Every
// change of state passes through here. The caller may then set the rest of its Status.
func (t *tx) move(j *Job, to job.State, at Time) bool {
	if !j.State.LeadsTo(to) {
		return false
	}
	t.touch(j)
	switch to {
	case job.Created:
		j.Tally, j.Machine, j.Failure = Tally{}, "", Failure{}
	case job.Queued:
		j.RetryAt, j.Failure = Time{}, Failure{}
	case job.Submitted:
		j.Attempt++
		j.Machine, j.Failure = "", Failure{}
	}
	j.State, j.ChangedAt = to, at
	t.changes = append(t.changes, row{j.ID, to, j.Attempt, at})
	return true
}

// touch has a job's Status written back. It comes before any change to that.
func (t *tx) touch(j *Job) {
	if _, ok := t.before[j.ID]; !ok {
		t.before[j.ID] = j.Status
		t.moved = append(t.moved, j)
	}
}

// flush writes what the transaction has gathered so far.
func (t *tx) flush() error {
	if err := t.alertDownstream(); err != nil {
		return err
	}
	if err := t.updateMoved(); err != nil {
		return err
	}
	if err := t.insert(`INSERT INTO changes (job_id, state, attempt, changed_at)`, t.changes); err != nil {
		return err
	}
	if len(t.news) > 0 {
		ids, err := json.Marshal(t.news)
		if err != nil {
			return err
		}
		if err := t.exec(`INSERT INTO inbox (job_ids) VALUES (?)`, string(ids)); err != nil {
			return err
		}
	}
	t.moved, t.changes, t.news = nil, nil, nil
	clear(t.before)
	return nil
}

// updateMoved writes the jobs that made the same move with one statement,
// guarded by the state and attempt that they were loaded with.
func (t *tx) updateMoved() error {
	type update struct {
		from    job.State
		attempt int
		to      Status
	}
	groups := map[update][]job.ID{}
	var afresh, reset []job.ID
	for _, j := range t.moved {
		u := update{t.before[j.ID].State, t.before[j.ID].Attempt, j.Status}
		groups[u] = append(groups[u], j.ID)
		if u.attempt != j.Attempt || j.State == job.Created {
			afresh = append(afresh, j.ID)
		}
		if j.State == job.Created {
			reset = append(reset, j.ID)
		}
	}
	for u, ids := range groups {
		n, err := execIn(t, `
			UPDATE jobs SET state = ?, attempt = ?, misses = ?, machine = ?, error_code = ?, error_text = ?, changed_at = ?,
				error_kind = ?, faults = ?, crashes = ?, setbacks = ?, retry_at = ?, more_memory = ?, more_time = ?
			WHERE state = ? AND attempt = ? AND id IN (...)`, ids,
			u.to.State, u.to.Attempt, u.to.Misses, clip(u.to.Machine, maxName), u.to.Code, clip(u.to.Text, maxText), u.to.ChangedAt,
			u.to.Kind, u.to.Faults, u.to.Crashes, u.to.Setbacks, u.to.RetryAt, u.to.MoreMemory, u.to.MoreTime,
			u.from, u.attempt)
		if err != nil {
			return err
		}
		if n != len(ids) {
			return fmt.Errorf("%d jobs left %s while the database was locked", len(ids)-n, u.from)
		}
	}
	// What mended a job may have been to move its files to another tape.
	if _, err := execIn(t, `UPDATE inputs SET located_at = 0 WHERE job_id IN (...)`, reset); err != nil {
		return err
	}
	_, err := execIn(t, `DELETE FROM file_results WHERE job_id IN (...)`, afresh)
	return err
}
