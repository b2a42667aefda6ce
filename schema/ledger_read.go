package schema

import (
	"context"
	"iter"

	"crs/internal/job"
	"crs/jobfile"
)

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
