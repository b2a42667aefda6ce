package schema

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// tx is one writer's turn. Jobs are loaded, moved in memory, and written back
// together at the end.
type tx struct {
	*sqlx.Tx
	db  *DB
	ctx context.Context
	now Time

	lastJob job.ID
	epoch   int64

	touched   []touched
	isTouched map[job.ID]bool
	afresh    []job.ID // those whose files' results no longer count
	changes   []sharedChange
	counts    map[group]int // what each has gained
	// news lists the jobs that submitd has to look at again.
	news []job.ID
}

// touched is a job that is to be written back.
type touched struct {
	was Job
	now *Job
}

// write runs do as one transaction.
func (db *DB) write(ctx context.Context, do func(*tx) error) error {
	begun, err := db.sql.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // it fails, harmlessly, after a commit

	t := &tx{Tx: begun, db: db, ctx: ctx, isTouched: map[job.ID]bool{}, counts: map[group]int{}}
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
	found, err := loadJobs(t.ctx, t, ids)
	jobs := make(map[job.ID]*Job, len(found))
	for i := range found {
		jobs[found[i].ID] = &found[i]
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
		j.resetAt, t.afresh = at.stored(), append(t.afresh, j.ID)
	case job.Queued:
		j.RetryAt, j.Failure = Time{}, Failure{}
	case job.Submitted:
		j.Attempt++
		j.Machine, j.Failure, j.Stale = "", Failure{}, false
		t.afresh = append(t.afresh, j.ID)
	}
	j.State, j.ChangedAt = to, at
	t.record(j.ID, Change{State: to, Attempt: j.Attempt, At: at})
	return true
}

// touch has a job written back. It comes before any change to it.
func (t *tx) touch(j *Job) {
	if !t.isTouched[j.ID] {
		t.isTouched[j.ID], t.touched = true, append(t.touched, touched{*j, j})
	}
}
