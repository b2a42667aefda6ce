package schema

import (
	"cmp"
	"context"

	"crs/internal/job"
	"crs/jobfile"
)

// Outcome is the end of an attempt that has left the farm.
type Outcome struct {
	OpenAttempt
	Verdict
	// FarmName is what the farm calls the machine, if it has said. The verdict has the name that the machine gave itself.
	FarmName        string
	Steps           []job.Progress
	Inputs, Outputs []job.FileResult
	Usage           job.Usage
	// Obeyed is HALTED or ARCHIVED if the attempt stopped by order, and Partials what it archived, by output.
	Obeyed   job.State
	Partials map[int]job.Sum
	// Untidy says that the attempt may have left files that Outputs does not tell of, and Intents which.
	Untidy  bool
	Intents []job.Intent
}

const insertAttempts = `
	INSERT INTO attempts (job_id, n, ticket, machine, state, error_code, error_text, cpu_ms, memory, began_at, ended_at,
		error_kind, memory_limit, time_limit_ms)`

// Settle closes attempts, and records how far the farm's events have been
// read. A verdict applies only if the job is still in the farm on that
// attempt; what the attempt wrote goes into the ledger in any case.
func (l *Leader) Settle(ctx context.Context, outcomes []Outcome, cursor string) error {
	ids := make([]job.ID, len(outcomes))
	descriptions := map[job.ID]*jobfile.Job{}
	for i, o := range outcomes {
		ids[i], descriptions[o.Job] = o.Job, o.Description
	}
	return l.write(ctx, func(t *tx) error {
		jobs, err := t.load(ids)
		if err != nil {
			return err
		}
		var attempts, files, ledger []row
		var judged []*Job
		for _, o := range outcomes {
			ledger = append(ledger, ledgerRows(o, t.now)...)
			j := jobs[o.Job]
			if j == nil {
				continue
			}
			for _, step := range o.Steps {
				t.progress(j, step)
			}
			if j.Attempt == o.N && t.pronounce(j, o.Verdict) {
				judged = append(judged, j)
				files = append(files, fileResultRows(j.ID, false, o.Inputs)...)
				files = append(files, fileResultRows(j.ID, true, o.Outputs)...)
			} else if j.Attempt == o.N && j.Code != 0 && j.State != job.Killed {
				o.State, o.Failure = j.State, job.Failure(j.Failure) // from Interrupt, perhaps before a restart
			}
			attempts = append(attempts, row{
				o.Job, o.N, o.Ticket, clip(cmp.Or(o.FarmName, o.Machine, j.Machine), maxName), o.State, o.Failure.Code, clip(o.Failure.Text, maxText),
				o.Usage.CPU.Milliseconds(), o.Usage.Memory, o.BeganAt, t.now,
				o.Failure.Kind, o.Description.Resources.Memory, o.Description.Resources.TimeLimit.Milliseconds(),
			})
		}
		if _, err := execIn(t, `DELETE FROM open_attempts WHERE job_id IN (...)`, ids); err != nil {
			return err
		}
		if err := t.insertAll(batch{insertAttempts, attempts}, batch{insertFileResults, files}, batch{insertLedger, ledger}); err != nil {
			return err
		}
		if err := t.noteUnfinished(outcomes); err != nil {
			return err
		}
		if err := t.exec(`UPDATE installation SET farm_cursor = ?`, cursor); err != nil {
			return err
		}
		if err := t.notifyOfOrders(judged); err != nil {
			return err
		}
		return t.conclude(judged, descriptions)
	})
}
