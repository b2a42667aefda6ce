package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"crs/internal/job"
	"crs/jobfile"
)

// RowEntry is a row on its way into a production, with the job that it is to have.
type RowEntry struct {
	*Entry
	Row, Cells string
	// Was is the row as last seen, or nil if it is new.
	Was *ProductionRow
	// Skipped says that nothing was done, as the row has changed since, or the farm still has its job.
	Skipped bool

	description *jobfile.Job
}

// NewRowEntry takes a row's job, which is to start as QUEUED, CREATED or ONHOLD. A Recorded row has none.
func NewRowEntry(production, template string, j *jobfile.Job, start job.State) *RowEntry {
	if start == job.Recorded {
		return &RowEntry{Entry: &Entry{start: start}}
	}
	e := outline(template, j)
	e.production, e.start = production, start
	return &RowEntry{Entry: e, description: j}
}

// PackRows does the part of PutRows that needs no database, so that the next page can have it done ahead.
func PackRows(rows []*RowEntry) error {
	for _, r := range rows {
		if r.start != job.Recorded && r.body == "" {
			if err := r.pack(r.description); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckRows finds the conflicts of a page of new rows with the jobs in CRS. It changes nothing in the database.
func (db *DB) CheckRows(ctx context.Context, rows []*RowEntry) error {
	entries := entriesOf(rows)
	if err := checkAgainstJobs(ctx, db.sql, entries); err != nil {
		return err
	}
	refuseExisting(entries)
	return checkCycles(ctx, db.sql, entries)
}

func entriesOf(rows []*RowEntry) (entries []*Entry) {
	for _, r := range rows {
		if r.start != job.Recorded {
			entries = append(entries, r.Entry)
		}
	}
	return entries
}

func refuseExisting(entries []*Entry) {
	for _, e := range entries {
		if e.Existing {
			e.faultf(0, "the same job is in CRS already, as job %d (%s); destroy that job, or leave out the row", e.ID, e.State)
		}
	}
}

var errRowRefused = errors.New("a row was refused")

// PutRows gives each of a page of rows its job, in one transaction. A row keeps a job that is the same,
// which is started if the entry's is QUEUED; one that differs is replaced. A row with Faults stays as it was.
func (db *DB) PutRows(ctx context.Context, production string, rows []*RowEntry) error {
	if err := PackRows(rows); err != nil {
		return err
	}
	for {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r *RowEntry) bool { return len(r.Faults) > 0 })
		if len(rows) == 0 {
			return nil
		}
		// A conflict shows only once the old jobs have gone, so it undoes the page.
		if err := db.write(ctx, func(t *tx) error { return t.putRows(production, rows) }); !errors.Is(err, errRowRefused) {
			return err
		}
	}
}

func (t *tx) putRows(production string, rows []*RowEntry) error {
	var exists bool
	if err := t.GetContext(t.ctx, &exists, `SELECT COUNT(*) FROM productions WHERE name = ?`, production); err != nil {
		return err
	} else if !exists {
		return fmt.Errorf("the production %q has just been removed", production)
	}
	kept, made, err := t.sortRows(production, rows)
	if err != nil {
		return err
	}
	replaced, err := t.releaseRows(production, made)
	if err != nil {
		return err
	}
	entries := entriesOf(made)
	if err := t.create(entries, job.Created); err != nil {
		return err
	}
	if refuseExisting(entries); slices.ContainsFunc(entries, func(e *Entry) bool { return !e.isNew() }) {
		return errRowRefused
	}
	if err := t.inheritAmendments(made, replaced); err != nil {
		return err
	}
	if err := t.inheritFiles(made); err != nil {
		return err
	}
	var stored []row
	var recorded int
	for _, r := range slices.Concat(made, kept) {
		id, last := sql.NullInt64{Int64: int64(r.ID), Valid: true}, job.Destroyed
		if r.start == job.Recorded {
			id.Valid, last, recorded = false, job.Recorded, recorded+1
		}
		stored = append(stored, row{production, r.Row, id, last, t.now, r.Cells})
	}
	if err := t.countJobless(map[joblessRows]int{{production, job.Recorded}: recorded}); err != nil {
		return err
	}
	verb := "INSERT" // which is faster
	if slices.ContainsFunc(rows, func(r *RowEntry) bool { return r.Was != nil }) {
		verb = "REPLACE"
	}
	if err := t.insert(verb+` INTO production_rows (production, row_id, job_id, last_state, left_at, cells)`, stored); err != nil {
		return err
	}
	return t.startKept(kept)
}

// sortRows parts the rows that keep their job from those that need one made, and marks the rest as Skipped.
func (t *tx) sortRows(production string, rows []*RowEntry) (kept, made []*RowEntry, _ error) {
	var ids []string
	var jobs []job.ID
	for _, r := range rows {
		if ids = append(ids, r.Row); r.Was != nil {
			jobs = append(jobs, r.Was.Job)
		}
	}
	current, err := findRows(t.ctx, t, production, ids)
	if err != nil {
		return nil, nil, err
	}
	type description struct {
		ID     job.ID `db:"job_id"`
		Digest key    `db:"digest"`
	}
	found, err := selectIn[description](t.ctx, t, `
		SELECT job_id, digest FROM descriptions WHERE job_id IN (...)`, jobs)
	if err != nil {
		return nil, nil, err
	}
	digests := map[job.ID]key{}
	for _, d := range found {
		digests[d.ID] = d.Digest
	}
	open, err := selectIn[job.ID](t.ctx, t, `SELECT job_id FROM open_attempts WHERE job_id IN (...)`, jobs)
	for _, r := range rows {
		now, exists := current[r.Row]
		switch r.Skipped = false; {
		case exists != (r.Was != nil), exists && !now.standsAs(*r.Was):
			r.Skipped = true
		case now.Present && digests[now.Job] == r.digest:
			r.ID, kept = now.Job, append(kept, r)
		case slices.Contains(open, now.Job):
			r.Skipped = true
		default:
			made = append(made, r)
		}
	}
	return kept, made, err
}

func (r ProductionRow) standsAs(was ProductionRow) bool {
	return r.Job == was.Job && (r.State == was.State || r.State.In(job.Waiting) && was.State.In(job.Waiting))
}

// startKept queues the jobs afresh, with none of their earlier failures counting against them.
func (t *tx) startKept(rows []*RowEntry) error {
	var ids []job.ID
	for _, r := range rows {
		if r.start == job.Queued && !r.Was.State.In(job.Waiting) {
			ids = append(ids, r.ID)
		}
	}
	jobs, err := t.load(ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		t.move(jobs[id], job.Created, t.now)
		if j := jobs[id]; t.move(j, job.Queued, t.now) {
			j.Tally, t.news = Tally{}, append(t.news, id)
		}
	}
	return nil
}
