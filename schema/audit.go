package schema

import (
	"context"
	"iter"
	"maps"
	"slices"

	"crs/internal/job"
	"crs/jobfile"
)

// Ticketed is an open attempt, without its description.
type Ticketed struct {
	Job    job.ID `db:"job_id"`
	N      int    `db:"n"`
	Ticket string `db:"ticket"` // empty until the farm is known to have it
	Wanted bool   `db:"wanted"` // its job is in the farm on this attempt
}

// Tickets lists the open attempts.
func (db *DB) Tickets(ctx context.Context) (open []Ticketed, err error) {
	err = db.sql.SelectContext(ctx, &open, `
		SELECT job_id, n, ticket, EXISTS (SELECT 1 FROM jobs WHERE id = job_id AND attempt = n AND state IN `+literals(job.InFarm)+`) AS wanted
		FROM open_attempts ORDER BY job_id`)
	return open, err
}

// LastID is the highest id that has been given to a job, or 0.
func (db *DB) LastID(ctx context.Context) (id job.ID, err error) {
	err = db.sql.GetContext(ctx, &id, `SELECT last_job FROM installation`)
	return id, err
}

// CountCallbacks counts the callbacks that have yet to finish.
func (db *DB) CountCallbacks(ctx context.Context) (n int, err error) {
	err = db.sql.GetContext(ctx, &n, `SELECT COUNT(*) FROM callbacks`)
	return n, err
}

// UnneededStageRequests lists the files in the stage window that no job which is waiting or in the farm reads.
func (db *DB) UnneededStageRequests(ctx context.Context) ([]StageRequest, error) {
	requests, err := db.StageRequests(ctx)
	if err != nil || len(requests) == 0 {
		return nil, err
	}
	unneeded := map[key]StageRequest{}
	for _, r := range requests {
		unneeded[keyOf(r.Store, r.Path)] = r
	}
	for page, err := range db.Jobs(ctx, Selector{States: job.Moving}) {
		if err != nil {
			return nil, err
		}
		inputs, err := selectIn[Input](ctx, db.sql, `SELECT store, path FROM inputs WHERE job_id IN (...)`, idsOf(page))
		if err != nil {
			return nil, err
		}
		for _, in := range inputs {
			delete(unneeded, keyOf(in.Store, in.Path))
		}
		if len(unneeded) == 0 {
			break
		}
	}
	return slices.Collect(maps.Values(unneeded)), nil
}

// Written is a row of the ledger.
type Written struct {
	jobfile.File
	Sum  job.Sum
	Work jobfile.Digest
	Job  job.ID
	// Final says that its job became DONE, and that no attempt is writing the file anew.
	Final bool
	// Departed says that its job has been destroyed, or has removed itself.
	Departed bool
}

type ledgerRow struct {
	Key     key    `db:"file_key"`
	Store   string `db:"store"`
	Path    string `db:"path"`
	Size    int64  `db:"size"`
	Adler32 string `db:"adler32"`
	Work    key    `db:"work"`
	Job     job.ID `db:"job_id"`
	Final   bool   `db:"is_final"`
	Gone    bool   `db:"is_gone"`
}

const selectLedger = `
	SELECT file_key, store, path, size, adler32, work, job_id, NOT (
		EXISTS (SELECT 1 FROM jobs WHERE id = l.job_id AND state <> 'DONE') OR
		EXISTS (SELECT 1 FROM departures d WHERE d.job_id = l.job_id AND state <> 'DONE') OR
		EXISTS (SELECT 1 FROM claims c JOIN open_attempts o ON o.job_id = c.job_id WHERE c.file_key = l.file_key)
	) AS is_final, NOT EXISTS (SELECT 1 FROM jobs WHERE id = l.job_id) AS is_gone FROM ledger l`

func (r ledgerRow) written() Written {
	return Written{jobfile.File{Store: r.Store, Path: r.Path}, job.Sum{Size: r.Size, Adler32: r.Adler32}, jobfile.Digest(r.Work), r.Job, r.Final, r.Gone}
}

// Ledger returns the whole ledger in pages.
func (db *DB) Ledger(ctx context.Context) iter.Seq2[[]Written, error] {
	return func(yield func([]Written, error) bool) {
		for after := (key{}); ; {
			var rows []ledgerRow
			err := db.sql.SelectContext(ctx, &rows, selectLedger+` WHERE file_key > ? ORDER BY file_key LIMIT ?`, after, pageSize)
			page := make([]Written, len(rows))
			for i, r := range rows {
				page[i], after = r.written(), r.Key
			}
			if !yield(page, err) || err != nil || len(rows) < pageSize {
				return
			}
		}
	}
}

// CountLedger counts the ledger's files.
func (db *DB) CountLedger(ctx context.Context) (n int, err error) {
	err = db.sql.GetContext(ctx, &n, `SELECT COUNT(*) FROM ledger`)
	return n, err
}

// LedgerOf returns what the ledger has on files, by their keys.
func (db *DB) LedgerOf(ctx context.Context, files []jobfile.File) (map[jobfile.Digest]Written, error) {
	rows, err := selectIn[ledgerRow](ctx, db.sql, selectLedger+` WHERE file_key IN (...)`, keysOf(files))
	found := make(map[jobfile.Digest]Written, len(rows))
	for _, r := range rows {
		found[jobfile.Digest(r.Key)] = r.written()
	}
	return found, err
}

// UnfinishedAttempts tells which attempts at the work of jobs may have left files that the ledger does not know.
func (db *DB) UnfinishedAttempts(ctx context.Context, details []*Detail) (map[job.Attempt]bool, error) {
	works := make([]key, len(details))
	for i, d := range details {
		works[i] = key(d.Description.Work())
	}
	rows, err := selectIn[Ticketed](ctx, db.sql, `SELECT job_id, n FROM unfinished WHERE work IN (...)`, works)
	found := make(map[job.Attempt]bool, len(rows))
	for _, r := range rows {
		found[job.Attempt{Job: r.Job, N: r.N}] = true
	}
	return found, err
}
