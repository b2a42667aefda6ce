package schema

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
	"crs/jobfile"
)

// Notice is an event that one recipient has yet to get mail about. It stands
// by itself, as the job may be reset or destroyed before that is sent.
type Notice struct {
	ID      int64    `db:"id"`
	Job     job.ID   `db:"job_id"`
	Name    string   `db:"name"`
	Machine string   `db:"machine"`
	Code    job.Code `db:"error_code"`
	Text    string   `db:"detail"`
}

// Notify has mail sent about an event, to each job's notify or else its owner.
// It does nothing unless the site wants such mail. Within a transaction, use tx.notify.
func (db *DB) Notify(ctx context.Context, event job.Event, text string, ids ...job.ID) error {
	for page := range slices.Chunk(ids, pageSize) {
		if err := db.write(ctx, func(t *tx) error { return t.notifyOf(event, text, page) }); err != nil {
			return err
		}
	}
	return nil
}

// notifyOf is notify for jobs that have yet to be read.
func (t *tx) notifyOf(event job.Event, text string, ids []job.ID) error {
	jobs, err := loadJobs(t.ctx, t, ids)
	if err != nil {
		return err
	}
	return t.notify(event, text, pointers(jobs)...)
}

// notify records notices with the change that they tell of, so that no crash
// can lose one. Those of a failure carry the job's own text.
func (t *tx) notify(event job.Event, text string, jobs ...*Job) error {
	if len(jobs) == 0 {
		return nil
	}
	if wanted, err := wantedEvents(t.ctx, t); err != nil || !slices.Contains(wanted, event) {
		return err
	}
	named, err := t.namedRecipients(jobs)
	if err != nil {
		return err
	}
	var notices []row
	for _, j := range jobs {
		recipients, failure := named[j.ID], Failure{Text: text}
		if len(recipients) == 0 && j.Owner != "" {
			recipients = []string{j.Owner}
		}
		if event == job.EventFailed {
			failure = j.Failure
		}
		for _, r := range recipients {
			notices = append(notices, row{r, event, j.ID, j.Name, clip(j.Machine, maxName), failure.Code, clip(failure.Text, maxText), t.now})
		}
	}
	return t.insert(`INSERT INTO notices (recipient, event, job_id, name, machine, error_code, detail, noticed_at)`, notices)
}

// namedRecipients reads the jobs' notify.
func (t *tx) namedRecipients(jobs []*Job) (map[job.ID][]string, error) {
	type stored struct {
		ID   job.ID `db:"job_id"`
		Body []byte `db:"body"`
	}
	found, err := selectIn[stored](t.ctx, t, `SELECT job_id, body FROM descriptions WHERE job_id IN (...)`, pointerIDs(jobs))
	named := map[job.ID][]string{}
	for _, d := range found {
		var description struct{ Notify string }
		if err := json.Unmarshal(d.Body, &description); err != nil {
			return nil, err
		}
		recipients, _ := jobfile.Recipients(description.Notify) // checked at insert
		named[d.ID] = slices.Compact(slices.Sorted(slices.Values(recipients)))
	}
	return named, err
}

// notifyOfEnds records which of the jobs have finished or failed.
func (t *tx) notifyOfEnds(jobs []*Job) error {
	var done, failed []*Job
	for _, j := range jobs {
		switch j.State {
		case job.Done:
			done = append(done, j)
		case job.Error, job.Held:
			failed = append(failed, j)
		}
	}
	if err := t.notify(job.EventDone, "", done...); err != nil {
		return err
	}
	return t.notify(job.EventFailed, "", failed...)
}

func wantedEvents(ctx context.Context, q sqlx.QueryerContext) (events []job.Event, _ error) {
	err := sqlx.SelectContext(ctx, q, &events, `SELECT event FROM wanted_events ORDER BY event`)
	return events, err
}

// WantEvents sets the events that every program records notices of.
func (l *Leader) WantEvents(ctx context.Context, events []job.Event) error {
	events = slices.Compact(slices.Sorted(slices.Values(events)))
	if wanted, err := wantedEvents(ctx, l.sql); err != nil || slices.Equal(wanted, events) {
		return err
	}
	var rows []row
	for _, event := range events {
		rows = append(rows, row{event})
	}
	return l.write(ctx, func(t *tx) error {
		if err := t.exec(`DELETE FROM wanted_events`); err != nil {
			return err
		}
		return t.insert(`INSERT INTO wanted_events (event)`, rows)
	})
}

// notifyOfOrders records which of the jobs have just been halted or archived.
func (t *tx) notifyOfOrders(jobs []*Job) error {
	for _, j := range jobs {
		if j.State == job.Halted || j.State == job.Archived {
			if err := t.notify(job.EventRequest, "it is "+string(j.State), j); err != nil {
				return err
			}
		}
	}
	return nil
}
