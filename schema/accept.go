package schema

import (
	"context"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
	"crs/jobfile"
)

// Acceptance is the record of a person having made a job DONE.
type Acceptance struct {
	JobID job.ID `db:"job_id" json:"-"`
	By    string `db:"accepted_by" json:"by"`
	At    Time   `db:"accepted_at" json:"at"`
}

// Verified is a job that had no open attempt when it was read, and whose Outputs were then found in their stores.
type Verified struct {
	*Detail
	Found []job.FileResult // for each of its outputs
	// Unproven numbers the outputs that nothing shows to be the job's own.
	Unproven []int
}

// Accept makes jobs DONE on a person's word, in one transaction, and returns them. It
// passes over any that has changed since it was read, as its outputs may have too.
func (db *DB) Accept(ctx context.Context, verified []Verified, user string) (accepted []Job, _ error) {
	ids := make([]job.ID, len(verified))
	for i, v := range verified {
		ids[i] = v.ID
	}
	err := db.write(ctx, func(t *tx) error {
		jobs, err := t.load(ids)
		if err != nil {
			return err
		}
		var done []*Job
		var outcomes []Outcome
		var records, files, ledger []row
		descriptions := map[job.ID]*jobfile.Job{}
		for _, v := range verified {
			j := jobs[v.ID]
			if j == nil || j.Attempt != v.Attempt || !j.State.In(job.Stopped) || !t.move(j, job.Done, t.now) {
				continue
			}
			j.Failure = Failure{} // its attempt keeps it
			o := Outcome{Outputs: v.Found}
			o.Job, o.Description, o.State = j.ID, v.Description, job.Done
			done, accepted, outcomes, descriptions[j.ID] = append(done, j), append(accepted, *j), append(outcomes, o), v.Description
			records = append(records, row{j.ID, clip(user, maxName), t.now})
			files = append(files, fileResultRows(j.ID, true, v.Found)...)
			ledger = append(ledger, ledgerRows(o, t.now, v.Unproven...)...)
		}
		t.news = IDsOf(accepted)
		if _, err := execIn(t, `DELETE FROM file_results WHERE is_output AND job_id IN (...)`, t.news); err != nil {
			return err
		}
		err = t.insertAll(
			batch{`INSERT INTO acceptances (job_id, accepted_by, accepted_at)`, records},
			batch{insertFileResults, files},
			batch{insertLedger, ledger},
		)
		if err != nil {
			return err
		}
		if err := t.noteUnfinished(outcomes); err != nil {
			return err
		}
		return t.conclude(done, descriptions)
	})
	if err != nil {
		return nil, err
	}
	return accepted, nil
}

func addAcceptances(ctx context.Context, q sqlx.QueryerContext, ids []job.ID, details map[job.ID]*Detail) error {
	acceptances, err := selectIn[Acceptance](ctx, q, `SELECT * FROM acceptances WHERE job_id IN (...)`, ids)
	for _, a := range acceptances {
		details[a.JobID].Accepted = a
	}
	return err
}
