package schema

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
	"crs/jobfile"
)

// Entry is a job on its way into the database, and what became of it.
type Entry struct {
	File  string
	Name  string // the job's own or, failing that, its file's
	Queue string

	ID       job.ID
	State    job.State
	Existing bool           // an identical job is in CRS, or earlier in the batch; ID and State are that one's
	Faults   jobfile.Faults // conflicts with other jobs

	body     string
	digest   key
	ownName  string
	nameLine int
	cpus     int
	inputs   []jobfile.File
	outputs  []output
	twin     *Entry // the identical entry that comes earlier in the batch
}

type output struct {
	key     key
	n, line int32
}

// NewEntry packs the job that was read from file.
func NewEntry(file string, j *jobfile.Job) (*Entry, error) {
	body, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	e := &Entry{
		File: file, Name: cmp.Or(j.Name, clip(filepath.Base(file), maxName)), Queue: j.Queue,
		body: string(body), digest: key(j.Digest()), ownName: j.Name, nameLine: j.NameLine,
		cpus: max(j.Resources.CPUs, 1), inputs: j.Inputs,
	}
	for n, f := range j.Outputs {
		if !f.InWorkDir() {
			e.outputs = append(e.outputs, output{key(f.Key()), int32(n), int32(f.Line)})
		}
	}
	return e, nil
}

func (e *Entry) isNew() bool { return !e.Existing && len(e.Faults) == 0 }

func (e *Entry) faultf(line int, format string, args ...any) {
	e.Faults = append(e.Faults, jobfile.Fault{File: e.File, Line: line, Text: fmt.Sprintf(format, args...)})
}

// Check finds the entries that are in CRS already, and those that conflict
// with a job in CRS or with an earlier entry. It changes nothing in the database.
func (db *DB) Check(ctx context.Context, entries []*Entry) error {
	for page := range slices.Chunk(entries, pageSize) {
		if err := checkAgainstJobs(ctx, db.sql, page); err != nil {
			return err
		}
	}
	checkAmong(entries)
	return nil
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
	var digests, outputs []key
	var names []string
	for _, e := range entries {
		digests = append(digests, e.digest)
		if e.ownName != "" {
			names = append(names, e.ownName)
		}
		for _, o := range e.outputs {
			outputs = append(outputs, o.key)
		}
	}
	byDigest, err := holders(ctx, q, "descriptions", "digest", digests)
	if err != nil {
		return err
	}
	byName, err := holders(ctx, q, "descriptions", "own_name", names)
	if err != nil {
		return err
	}
	byOutput, err := holders(ctx, q, "claims", "file_key", outputs)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if same, ok := byDigest[e.digest]; ok {
			e.ID, e.State, e.Existing = same.ID, same.State, true
			continue
		}
		if other, ok := byName[e.ownName]; ok {
			e.faultf(e.nameLine, "the name %q is taken by job %d (%s); choose another, or destroy that job", e.ownName, other.ID, other.State)
		}
		for _, o := range e.outputs {
			if other, ok := byOutput[o.key]; ok && other.State != job.Done {
				e.faultf(int(o.line), "output %d is also written by job %d (%s); change its path, or destroy that job", o.n, other.ID, other.State)
			}
		}
	}
	return nil
}
