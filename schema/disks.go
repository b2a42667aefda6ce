package schema

import (
	"context"

	"crs/internal/job"
	"crs/jobfile"
)

// DiskChoice is the disk of a pool that a job's open attempt writes to.
type DiskChoice struct {
	Job   job.ID `db:"job_id"`
	Store string `db:"store"`
	Disk  string `db:"disk"`
}

// ChooseDisks records the disks of attempts that are about to begin, and forgets those of closed ones.
func (l *Leader) ChooseDisks(ctx context.Context, choices []DiskChoice) error {
	if len(choices) == 0 {
		return nil
	}
	rows := make([]row, len(choices))
	for i, c := range choices {
		rows[i] = row{c.Job, c.Store, c.Disk}
	}
	return l.write(ctx, func(t *tx) error {
		if err := t.exec(`DELETE FROM disk_choices WHERE job_id NOT IN (SELECT job_id FROM open_attempts)`); err != nil {
			return err
		}
		return t.insert(`REPLACE INTO disk_choices (job_id, store, disk)`, rows)
	})
}

// DiskChoices returns the disks of the open attempts.
func (l *Leader) DiskChoices(ctx context.Context) (choices []DiskChoice, err error) {
	err = l.sql.SelectContext(ctx, &choices, `SELECT job_id, store, disk FROM disk_choices JOIN open_attempts USING (job_id)`)
	return choices, err
}

// RealPaths returns where the ledger has files of pools, by their keys.
func (db *DB) RealPaths(ctx context.Context, files []jobfile.File) (map[jobfile.Digest]string, error) {
	rows, err := selectIn[ledgerRow](ctx, db.sql, `SELECT file_key, real_path AS path FROM ledger WHERE real_path <> '' AND file_key IN (...)`, keysOf(files))
	paths := make(map[jobfile.Digest]string, len(rows))
	for _, r := range rows {
		paths[jobfile.Digest(r.Key)] = r.Path
	}
	return paths, err
}

// realPath is that of a file on the disk of output n, or empty if that is in no pool.
func realPath(o Outcome, n int, f jobfile.File) string {
	if n >= len(o.Outputs) || o.Outputs[n].Disk == "" {
		return ""
	}
	return o.Outputs[n].Disk + f.Path
}
