package schema

import (
	"context"
	"iter"
	"time"

	"crs/internal/job"
)

// The widths of the columns for names and for reasons.
const maxName, maxText = 255, 1000

// Job is a row of the jobs table.
type Job struct {
	ID         job.ID `db:"id" json:"id"`
	Name       string `db:"name" json:"name"` // its own or, failing that, its file's
	Queue      string `db:"queue" json:"queue"`
	Priority   int    `db:"priority" json:"priority"` // within the queue
	CPUs       int    `db:"cpus" json:"cpus"`
	Memory     int64  `db:"memory" json:"memory"`
	Production string `db:"production" json:"production"`
	Owner      string `db:"owner" json:"owner"`
	Project    string `db:"project" json:"project"`
	Stale      bool   `db:"stale" json:"stale"` // what it was made from has been deleted since
	Host       string `db:"host" json:"-"`
	Top        int    `db:"top" json:"-"`
	CreatedAt  Time   `db:"created_at" json:"created_at"`
	Status

	resetAt int64 // is written by a reset, and read only by queries
}

// Status is the part of a job that changes with its state.
type Status struct {
	State     job.State `db:"state" json:"state"`
	Attempt   int       `db:"attempt" json:"tries"` // the number of the latest, or 0
	Machine   string    `db:"machine" json:"machine"`
	ChangedAt Time      `db:"changed_at" json:"changed_at"`
	Failure
	Tally
}

// Tally is what a job's failed attempts have come to since its last reset.
type Tally struct {
	Misses   int  `db:"misses" json:"misses"`
	Faults   int  `db:"faults" json:"-"`   // of the infrastructure, that count against the job
	Crashes  int  `db:"crashes" json:"-"`  // of its programs, likewise
	Setbacks int  `db:"setbacks" json:"-"` // all but misses, excused or not; each doubles the pause
	RetryAt  Time `db:"retry_at" json:"-"` // when a job in RETRY is queued again
	// MoreMemory and MoreTime stand in for the description's limits where they are higher.
	MoreMemory int64         `db:"more_memory" json:"-"`
	MoreTime   time.Duration `db:"more_time" json:"-"`
}

// Charge counts n more failures of a kind against the job, or takes some back.
func (t *Tally) Charge(kind job.Kind, n int) {
	switch {
	case kind.Infrastructure():
		t.Faults = max(t.Faults+n, 0)
	case kind == job.KindProgram:
		t.Crashes = max(t.Crashes+n, 0)
	}
}

// Failure is a job.Failure as columns.
type Failure struct {
	Code job.Code `db:"error_code" json:"error_code"`
	Text string   `db:"error_text" json:"error_text"`
	Kind job.Kind `db:"error_kind" json:"error_kind,omitempty"`
}

// Jobs returns the selected jobs in pages, in order of id. No query stays open between pages.
func (db *DB) Jobs(ctx context.Context, s Selector) iter.Seq2[[]Job, error] {
	return db.pages(ctx, s, len(jobColumns))
}

// BriefJobs is Jobs with only the id, state, queue and name of each, and is several times faster.
func (db *DB) BriefJobs(ctx context.Context, s Selector) iter.Seq2[[]Job, error] {
	return db.pages(ctx, s, briefColumns)
}

func (db *DB) pages(ctx context.Context, s Selector, columns int) iter.Seq2[[]Job, error] {
	return func(yield func([]Job, error) bool) {
		pages, err := db.pager(ctx, s)
		if err != nil {
			yield(nil, err)
			return
		}
		for !pages.done() {
			page, err := pages.next(ctx, db.sql, columns)
			if (len(page) > 0 || err != nil) && (!yield(page, err) || err != nil) {
				return
			}
		}
	}
}

func pointers(jobs []Job) []*Job {
	all := make([]*Job, len(jobs))
	for i := range jobs {
		all[i] = &jobs[i]
	}
	return all
}

// IDsOf lists the ids of jobs.
func IDsOf(jobs []Job) []job.ID {
	ids := make([]job.ID, len(jobs))
	for i, j := range jobs {
		ids[i] = j.ID
	}
	return ids
}

// Load returns those of the jobs that exist.
func (db *DB) Load(ctx context.Context, ids []job.ID) ([]Job, error) {
	return loadJobs(ctx, db.sql, ids)
}

func pointerIDs(jobs []*Job) []job.ID {
	ids := make([]job.ID, len(jobs))
	for i, j := range jobs {
		ids[i] = j.ID
	}
	return ids
}
