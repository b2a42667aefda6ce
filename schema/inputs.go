package schema

import (
	"context"
	"maps"
	"slices"
	"strings"

	"crs/internal/job"
)

// Input is a row of the inputs table.
type Input struct {
	JobID job.ID `db:"job_id"`
	N     int    `db:"n"`
	Store string `db:"store"`
	Path  string `db:"path"`
	Location
}

// Location is what a tape system has said of a file. Each field is zero where it did not know.
type Location struct {
	LocatedAt Time   `db:"located_at"`
	Tape      string `db:"tape"`
	Position  int64  `db:"tape_position"`
	Offset    int64  `db:"tape_offset"`
	Size      int64  `db:"size"`
	OnDisk    bool   `db:"on_disk"`
}

// Located reports whether the tape system has been asked since the job was inserted or reset.
func (l Location) Located() bool { return l.LocatedAt.UnixMilli() > 0 }

const inputColumns = `job_id, n, store, path, located_at, tape, tape_position, tape_offset, size, on_disk`

// Inputs returns the inputs of jobs, each job's in order.
func (db *DB) Inputs(ctx context.Context, ids []job.ID) (map[job.ID][]Input, error) {
	// A reset outdates a location, as what mended the job may have been to move its files to another tape.
	columns := strings.Replace(inputColumns, "located_at", "CASE WHEN located_at > reset_at THEN located_at ELSE 0 END AS located_at", 1)
	rows, err := selectIn[Input](ctx, db.sql, `SELECT `+columns+` FROM inputs JOIN jobs ON id = job_id WHERE job_id IN (...) ORDER BY job_id, n`, ids)
	inputs := make(map[job.ID][]Input, len(ids))
	for _, r := range rows {
		inputs[r.JobID] = append(inputs[r.JobID], r)
	}
	return inputs, err
}

// SaveLocations records where inputs lie, for those of their jobs that still exist.
func (l *Leader) SaveLocations(ctx context.Context, inputs map[job.ID][]Input) error {
	return l.withJobs(ctx, slices.Sorted(maps.Keys(inputs)), func(t *tx, jobs []*Job) error {
		var rows []row
		for _, j := range jobs {
			for _, in := range inputs[j.ID] {
				rows = append(rows, row{j.ID, in.N, in.Store, in.Path, in.LocatedAt, clip(in.Tape, maxName), in.Position, in.Offset, in.Size, in.OnDisk})
			}
		}
		return t.insert(`REPLACE INTO inputs (`+inputColumns+`)`, rows)
	})
}
