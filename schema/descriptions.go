package schema

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
	"crs/jobfile"
)

// described is a job's description as it was inserted, and what a person has changed since.
type described struct {
	inserted *jobfile.Job
	changed  Amendment
}

func readDescriptions(ctx context.Context, q sqlx.QueryerContext, ids []job.ID) (map[job.ID]described, error) {
	rows, err := selectIn[struct {
		ID        job.ID        `db:"id"`
		Queue     string        `db:"queue"`
		CPUs      int           `db:"cpus"`
		Memory    int64         `db:"memory"`
		Disk      int64         `db:"disk"`
		TimeLimit time.Duration `db:"time_limit"`
		Body      []byte        `db:"body"`
	}](ctx, q, `SELECT id, queue, cpus, memory, disk, time_limit, body FROM jobs JOIN descriptions ON job_id = id WHERE id IN (...)`, ids)
	if err != nil {
		return nil, err
	}
	found := make(map[job.ID]described, len(rows))
	for _, r := range rows {
		d, err := decode(r.Body)
		if err != nil {
			return nil, err
		}
		asked := d.Resources
		found[r.ID] = described{d, Amendment{onlyIf(r.Queue != d.Queue, r.Queue), jobfile.Resources{
			CPUs: onlyIf(r.CPUs != max(asked.CPUs, 1), r.CPUs), Memory: onlyIf(r.Memory != asked.Memory, r.Memory), Disk: r.Disk, TimeLimit: r.TimeLimit,
		}}}
	}
	return found, nil
}

func onlyIf[T comparable](condition bool, value T) (zero T) {
	if condition {
		return value
	}
	return zero
}

// describe returns the descriptions of those jobs that exist, with their amendments.
func describe(ctx context.Context, q sqlx.QueryerContext, ids []job.ID) (map[job.ID]*jobfile.Job, error) {
	found, err := readDescriptions(ctx, q, ids)
	descriptions := make(map[job.ID]*jobfile.Job, len(found))
	for id, f := range found {
		d, was, now := f.inserted, f.inserted.Resources, f.changed.Resources
		d.Queue, d.Resources = cmp.Or(f.changed.Queue, d.Queue), jobfile.Resources{
			CPUs: cmp.Or(now.CPUs, was.CPUs), Memory: cmp.Or(now.Memory, was.Memory),
			Disk: cmp.Or(now.Disk, was.Disk), TimeLimit: cmp.Or(now.TimeLimit, was.TimeLimit),
		}
		descriptions[id] = d
	}
	return descriptions, err
}

// bequest is what a job that takes this one's place keeps of its amendment: all that the new description leaves as it was.
func (d described) bequest(next *jobfile.Job) Amendment {
	was, now, changed := d.inserted.Resources, next.Resources, d.changed.Resources
	return Amendment{onlyIf(next.Queue == d.inserted.Queue, d.changed.Queue), jobfile.Resources{
		CPUs: onlyIf(now.CPUs == was.CPUs, changed.CPUs), Memory: onlyIf(now.Memory == was.Memory, changed.Memory),
		Disk: onlyIf(now.Disk == was.Disk, changed.Disk), TimeLimit: onlyIf(now.TimeLimit == was.TimeLimit, changed.TimeLimit),
	}}
}

// Descriptions returns the descriptions of those jobs that exist.
func (db *DB) Descriptions(ctx context.Context, ids []job.ID) (map[job.ID]*jobfile.Job, error) {
	return describe(ctx, db.sql, ids)
}

// decode reads a stored job description.
func decode(body []byte) (*jobfile.Job, error) {
	var description jobfile.Job
	if err := json.Unmarshal(body, &description); err != nil {
		return nil, fmt.Errorf("stored job description: %w", err)
	}
	return &description, nil
}
