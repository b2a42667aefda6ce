package schema

import (
	"context"
	"encoding/json"
	"slices"

	"crs/internal/job"
	"crs/jobfile"
)

// Callback is an on_complete or on_error command that is due. It is recorded
// with the change of state, so no crash can lose it, and stands by itself, as
// the job may be reset or destroyed before it runs.
type Callback struct {
	ID          int64        `json:"-"`
	Command     string       `json:"command"`
	Job         Job          `json:"job"`
	Description *jobfile.Job `json:"description"`
}

// conclude does what follows from jobs having become DONE or ERROR.
func (t *tx) conclude(jobs []*Job, descriptions map[job.ID]*jobfile.Job) error {
	if err := t.notifyOfEnds(jobs); err != nil {
		return err
	}
	var callbacks []row
	var removed []job.ID
	for _, j := range jobs {
		c := Callback{Job: *j, Description: descriptions[j.ID]}
		switch j.State {
		case job.Done:
			c.Command = c.Description.OnComplete
		case job.Error:
			c.Command = c.Description.OnError
		}
		if c.Command != "" {
			body, err := json.Marshal(c)
			if err != nil {
				return err
			}
			callbacks = append(callbacks, row{string(body)})
		} else if c.removesJob() {
			removed = append(removed, j.ID)
		}
	}
	if err := t.countFailures(jobs); err != nil {
		return err
	}
	if err := t.countFinishes(jobs); err != nil {
		return err
	}
	if err := t.insert(`INSERT INTO callbacks (body)`, callbacks); err != nil {
		return err
	}
	if err := t.flush(); err != nil {
		return err
	}
	return t.destroyIDs(removed)
}

// removesJob reports whether auto_remove applies. It waits for on_complete, which may ask about the job.
func (c Callback) removesJob() bool { return c.Job.State == job.Done && c.Description.AutoRemove }

// Callbacks returns the oldest callbacks that have not finished.
func (l *Leader) Callbacks(ctx context.Context, limit int) ([]Callback, error) {
	var rows []struct {
		ID   int64  `db:"id"`
		Body []byte `db:"body"`
	}
	if err := l.sql.SelectContext(ctx, &rows, `SELECT id, body FROM callbacks ORDER BY id LIMIT ?`, limit); err != nil {
		return nil, err
	}
	callbacks := make([]Callback, len(rows))
	for i, r := range rows {
		callbacks[i].ID = r.ID
		if err := json.Unmarshal(r.Body, &callbacks[i]); err != nil {
			return nil, err
		}
	}
	return callbacks, nil
}

// FinishCallback records that a callback has run, however it went. auto_remove spares a job that has been redone meanwhile.
func (l *Leader) FinishCallback(ctx context.Context, c Callback) error {
	return l.write(ctx, func(t *tx) error {
		if c.removesJob() {
			jobs, err := loadJobs(t.ctx, t, []job.ID{c.Job.ID})
			if err != nil {
				return err
			}
			redone := func(j Job) bool { return j.State != job.Done || j.Attempt != c.Job.Attempt }
			if err := t.destroy(slices.DeleteFunc(jobs, redone)); err != nil {
				return err
			}
		}
		return t.exec(`DELETE FROM callbacks WHERE id = ?`, c.ID)
	})
}
