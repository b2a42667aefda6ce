package schema

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
	"crs/jobfile"
)

// Detail is all that is known of a job.
type Detail struct {
	Job
	Description *jobfile.Job
	// Inputs and Outputs go with the description's.
	Inputs, Outputs []job.FileResult
	Attempts        []Attempt
	Changes         []Change
	Accepted        Acceptance // zero unless a person made it DONE
}

// DetailPage is how many jobs to describe at once. Each may have thousands of files.
const DetailPage = 100

// InFarm reports whether the job has an open attempt, as it may for a while in any state.
func (d *Detail) InFarm() bool {
	return slices.ContainsFunc(d.Attempts, func(a Attempt) bool { return a.State == "" })
}

// Attempt is the record of one attempt. One that is still open has no State.
type Attempt struct {
	JobID   job.ID    `db:"job_id" json:"-"`
	N       int       `db:"n" json:"n"`
	Ticket  string    `db:"ticket" json:"ticket"`
	Machine string    `db:"machine" json:"machine"`
	State   job.State `db:"state" json:"state"`
	CPUMs   int64     `db:"cpu_ms" json:"cpu_ms"`
	Memory  int64     `db:"memory" json:"memory"`
	BeganAt Time      `db:"began_at" json:"began_at"`
	EndedAt Time      `db:"ended_at" json:"ended_at,omitzero"`
	Failure
	// MemoryLimit and TimeLimitMs are what it asked of the farm, or 0.
	MemoryLimit int64 `db:"memory_limit" json:"memory_limit,omitempty"`
	TimeLimitMs int64 `db:"time_limit_ms" json:"time_limit_ms,omitempty"`
}

// Details describes jobs as they are at one moment, leaving out any that have gone.
func (db *DB) Details(ctx context.Context, jobs []Job) ([]*Detail, error) {
	snapshot, err := db.sql.BeginTxx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer snapshot.Rollback() //nolint:errcheck // it wrote nothing

	ids := IDsOf(jobs)
	if jobs, err = loadJobs(ctx, snapshot, ids); err != nil {
		return nil, err
	}
	descriptions, err := describe(ctx, snapshot, ids)
	if err != nil {
		return nil, err
	}
	details, byID := make([]*Detail, len(jobs)), map[job.ID]*Detail{}
	for i, j := range jobs {
		if descriptions[j.ID] == nil {
			return nil, fmt.Errorf("job %d has lost its description; see crsctl check", j.ID)
		}
		details[i] = &Detail{Job: j, Description: descriptions[j.ID]}
		byID[j.ID] = details[i]
	}
	if err := addHistory(ctx, snapshot, IDsOf(jobs), byID); err != nil {
		return nil, err
	}
	if err := addAcceptances(ctx, snapshot, IDsOf(jobs), byID); err != nil {
		return nil, err
	}
	return details, addFileStates(ctx, snapshot, IDsOf(jobs), byID)
}

func addHistory(ctx context.Context, q sqlx.QueryerContext, ids []job.ID, details map[job.ID]*Detail) error {
	for _, query := range []string{
		`SELECT * FROM attempts WHERE job_id IN (...) ORDER BY job_id, n`,
		`SELECT job_id, n, ticket, began_at FROM open_attempts WHERE job_id IN (...)`,
	} {
		attempts, err := selectIn[Attempt](ctx, q, query, ids)
		if err != nil {
			return err
		}
		for _, a := range attempts {
			details[a.JobID].Attempts = append(details[a.JobID].Attempts, a)
		}
	}
	changes, err := histories(ctx, q, ids)
	for id, history := range changes {
		details[id].Changes = history
	}
	return err
}
