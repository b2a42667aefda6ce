package schema

import (
	"context"
	"slices"

	"crs/jobfile"
)

// Refusal is a job file that was not inserted. It is kept because scripts ignore the exit status of an insert.
type Refusal struct {
	Path   string `db:"path" json:"path"` // absolute
	Reason string `db:"reason" json:"reason"`
	At     Time   `db:"refused_at" json:"refused_at"`
}

// Refuse records refusals, as of now. Each replaces any earlier one of the same file.
func (db *DB) Refuse(ctx context.Context, refusals []Refusal) error {
	for page := range slices.Chunk(refusals, pageSize) {
		err := db.write(ctx, func(t *tx) error {
			rows := make([]row, len(page))
			for i, r := range page {
				rows[i] = row{keyOf(jobfile.Local, r.Path), r.Path, clip(r.Reason, 4*maxText), t.now}
			}
			return t.insert(`REPLACE INTO refusals (file_key, path, reason, refused_at)`, rows)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ForgetRefusals drops the refusals of files, by absolute path, that have now been inserted.
func (db *DB) ForgetRefusals(ctx context.Context, paths []string) error {
	var some bool
	if err := db.sql.GetContext(ctx, &some, `SELECT EXISTS (SELECT 1 FROM refusals)`); err != nil || !some {
		return err
	}
	keys := make([]key, len(paths))
	for i, path := range paths {
		keys[i] = keyOf(jobfile.Local, path)
	}
	return db.write(ctx, func(t *tx) error {
		_, err := execIn(t, `DELETE FROM refusals WHERE file_key IN (...)`, keys)
		return err
	})
}

// Refusals returns up to limit of the refusals since a time, latest first, and counts them all.
func (db *DB) Refusals(ctx context.Context, since Time, limit int) (latest []Refusal, total int, err error) {
	if err := db.sql.GetContext(ctx, &total, `SELECT COUNT(*) FROM refusals WHERE refused_at >= ?`, since); err != nil {
		return nil, 0, err
	}
	err = db.sql.SelectContext(ctx, &latest,
		`SELECT path, reason, refused_at FROM refusals WHERE refused_at >= ? ORDER BY refused_at DESC LIMIT ?`, since, limit)
	return latest, total, err
}
