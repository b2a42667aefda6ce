package schema

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
	"crs/jobfile"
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

// holder is a job that has some identity or output.
type holder struct {
	Key    blob      `db:"k"`
	ID     job.ID    `db:"id"`
	State  job.State `db:"state"`
	Digest key       `db:"digest"` // of one that has an identity
}

// holders runs a query for the holders of those keys that a table may have in a column.
func holders(ctx context.Context, q sqlx.QueryerContext, table, column string, keys []blob, query string) (map[blob]holder, error) {
	keys, err := mayBeIn(ctx, q, table, column, keys, func(k blob) blob { return k[:min(len(k), jobfile.NearBytes)] })
	if err != nil {
		return nil, err
	}
	found, err := selectIn[holder](ctx, q, query, keys)
	byKey := make(map[blob]holder, len(found))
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
	identities := make([]blob, len(entries))
	for i, e := range entries {
		identities[i] = e.identity()
	}
	taken, err := holders(ctx, q, "descriptions", "identity", identities,
		`SELECT identity AS k, job_id AS id, COALESCE(state, '') AS state, digest FROM descriptions LEFT JOIN jobs ON id = job_id WHERE identity IN (...)`)
	for i, e := range entries {
		if other, ok := taken[identities[i]]; ok && other.State == "" {
			e.forerunner = other.ID
		} else if ok && other.Digest == e.digest {
			e.ID, e.State, e.Existing = other.ID, other.State, true
		} else if ok {
			e.faultf(e.nameLine, "the name %q is taken by job %d (%s); choose another, or destroy that job", e.ownName, other.ID, other.State)
		}
	}
	return err
}

func checkOutputs(ctx context.Context, q sqlx.QueryerContext, entries []*Entry) error {
	var keys []blob
	for _, e := range entries {
		for _, o := range e.outputs {
			keys = append(keys, blob(o.key[:]))
		}
	}
	byOutput, err := holders(ctx, q, "claims", "file_key", keys,
		`SELECT file_key AS k, id, state FROM claims CROSS JOIN jobs ON id = job_id WHERE file_key IN (...)`)
	for _, e := range entries {
		for _, o := range e.outputs {
			if other, ok := byOutput[blob(o.key[:])]; ok && other.State != job.Done && !e.Existing {
				e.faultf(int(o.line), "output %d is also written by job %d (%s); change its path, or destroy that job", o.n, other.ID, other.State)
			}
		}
	}
	return err
}

// streamWriters finds the jobs that have an output where an entry has a stdout or stderr.
func streamWriters(ctx context.Context, q sqlx.QueryerContext, entries []*Entry) (map[blob]holder, error) {
	var keys []blob
	for _, e := range entries {
		for _, s := range e.streams {
			keys = append(keys, blob(s.key[:]))
		}
	}
	return holders(ctx, q, "claims", "file_key", keys, `
		SELECT file_key AS k, job_id AS id FROM claims c WHERE file_key IN (...)
		AND (EXISTS (SELECT 1 FROM jobs WHERE id = c.job_id) OR EXISTS (SELECT 1 FROM ledger l WHERE l.file_key = c.file_key))`)
}

// refuseStreams keeps a program's stdout or stderr, which replaces any file, off the outputs of other jobs.
func refuseStreams(entries []*Entry, writers map[blob]holder) {
	for _, e := range entries {
		for _, s := range e.streams {
			if w, ok := writers[blob(s.key[:])]; ok && !e.Existing {
				e.faultf(0, "the stdout or stderr of exec-%d would replace an output of job %d", s.n, w.ID)
			}
		}
	}
}
