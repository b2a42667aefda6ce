package schema

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// Check finds the entries that are in CRS already, and those that conflict
// with a job in CRS or with an earlier entry, or close a cycle. It changes nothing in the database.
func (db *DB) Check(ctx context.Context, entries []*Entry) error {
	for page := range slices.Chunk(entries, pageSize) {
		if err := checkAgainstJobs(ctx, db.sql, page); err != nil {
			return err
		}
	}
	checkAmong(entries)
	return checkCycles(ctx, db.sql, entries)
}

func checkAmong(entries []*Entry) {
	byDigest, byName, byOutput := map[key]*Entry{}, map[string]*Entry{}, map[key]*Entry{}
	for _, e := range entries {
		if !e.isNew() {
			continue
		}
		if e.twin = byDigest[e.digest]; e.twin != nil {
			e.Existing = true
			continue
		}
		if other := byName[e.ownName]; other != nil && e.ownName != "" {
			e.faultf(e.nameLine, "the name %q is also in %s", e.ownName, other.File)
		}
		for _, o := range e.outputs {
			if other := byOutput[o.key]; other != nil {
				e.faultf(int(o.line), "output %d is also written by %s", o.n, other.File)
			}
		}
		if e.isNew() {
			byDigest[e.digest], byName[e.ownName] = e, e
			for _, o := range e.outputs {
				byOutput[o.key] = e
			}
		}
	}
	for _, e := range entries {
		for _, s := range e.streams {
			if other := byOutput[s.key]; other != nil && !e.Existing {
				e.faultf(0, "the stdout or stderr of exec-%d would replace an output of %s", s.n, other.File)
			}
		}
	}
}

// holder is a job that has some digest, name or output.
type holder[K comparable] struct {
	Key   K         `db:"k"`
	ID    job.ID    `db:"id"`
	State job.State `db:"state"`
}

func holders[K comparable](ctx context.Context, q sqlx.QueryerContext, table, column string, keys []K) (map[K]holder[K], error) {
	found, err := selectIn[holder[K]](ctx, q,
		`SELECT `+column+` AS k, id, state FROM `+table+` JOIN jobs ON id = job_id WHERE `+column+` IN (...)`, keys)
	byKey := make(map[K]holder[K], len(found))
	for _, h := range found {
		byKey[h.Key] = h
	}
	return byKey, err
}

func checkAgainstJobs(ctx context.Context, q sqlx.QueryerContext, entries []*Entry) error {
	if err := checkNames(ctx, q, entries); err != nil {
		return err
	}
	if err := checkOutputs(ctx, q, entries); err != nil {
		return err
	}
	writers, err := streamWriters(ctx, q, entries)
	refuseStreams(entries, writers)
	return err
}

// checkNames finds the entries that are in CRS already, and those whose name another job has.
func checkNames(ctx context.Context, q sqlx.QueryerContext, entries []*Entry) error {
	var names []string
	for _, e := range entries {
		if e.ownName != "" {
			names = append(names, e.ownName)
		}
	}
	if near, err := anyBetween(ctx, q, `SELECT 1 FROM descriptions WHERE own_name`, names); err != nil {
		return err
	} else if !near {
		names = nil
	}
	byName, err := holders(ctx, q, "descriptions", "own_name", names)
	if err != nil {
		return err
	}
	var digests []key
	for _, e := range entries {
		// A digest covers the name, so a job whose name is free can't be in CRS.
		if _, taken := byName[e.ownName]; taken || e.ownName == "" {
			digests = append(digests, e.digest)
		}
	}
	byDigest, err := holders(ctx, q, "descriptions", "digest", digests)
	for _, e := range entries {
		if same, ok := byDigest[e.digest]; ok {
			e.ID, e.State, e.Existing = same.ID, same.State, true
		} else if other, ok := byName[e.ownName]; ok {
			e.faultf(e.nameLine, "the name %q is taken by job %d (%s); choose another, or destroy that job", e.ownName, other.ID, other.State)
		}
	}
	return err
}

func checkOutputs(ctx context.Context, q sqlx.QueryerContext, entries []*Entry) error {
	var keys []key
	for _, e := range entries {
		for _, o := range e.outputs {
			keys = append(keys, o.key)
		}
	}
	byOutput, err := holders(ctx, q, "claims", "file_key", keys)
	for _, e := range entries {
		for _, o := range e.outputs {
			if other, ok := byOutput[o.key]; ok && other.State != job.Done && !e.Existing {
				e.faultf(int(o.line), "output %d is also written by job %d (%s); change its path, or destroy that job", o.n, other.ID, other.State)
			}
		}
	}
	return err
}

// streamWriters finds the jobs that have an output where an entry has a stdout or stderr.
func streamWriters(ctx context.Context, q sqlx.QueryerContext, entries []*Entry) (map[key]job.ID, error) {
	var keys []key
	for _, e := range entries {
		for _, s := range e.streams {
			keys = append(keys, s.key)
		}
	}
	writers, err := selectIn[holder[key]](ctx, q, `
		SELECT file_key AS k, job_id AS id FROM claims c WHERE file_key IN (...)
		AND (EXISTS (SELECT 1 FROM jobs WHERE id = c.job_id) OR EXISTS (SELECT 1 FROM ledger l WHERE l.file_key = c.file_key))`, keys)
	byKey := map[key]job.ID{}
	for _, w := range writers {
		byKey[w.Key] = w.ID
	}
	return byKey, err
}

// refuseStreams keeps a program's stdout or stderr, which replaces any file, off the outputs of other jobs.
func refuseStreams(entries []*Entry, writers map[key]job.ID) {
	for _, e := range entries {
		for _, s := range e.streams {
			if id, ok := writers[s.key]; ok && !e.Existing {
				e.faultf(0, "the stdout or stderr of exec-%d would replace an output of job %d", s.n, id)
			}
		}
	}
}
