package schema

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
	"crs/jobfile"
)

// Upstream is an unfinished job that is to write another's input.
type Upstream struct {
	Key   key       `db:"file_key"`
	ID    job.ID    `db:"id"`
	State job.State `db:"state"`
}

func unfinishedWriters(ctx context.Context, q sqlx.QueryerContext, keys []key) ([]Upstream, error) {
	return selectIn[Upstream](ctx, q, `SELECT file_key, id, state FROM claims CROSS JOIN jobs ON id = job_id WHERE state <> 'DONE' AND file_key IN (...)`, keys)
}

// Upstreams returns a job to wait for, for each job that has one. Of several
// it is the newest, which is likely to finish last.
func (db *DB) Upstreams(ctx context.Context, inputs map[job.ID][]Input) (map[job.ID]Upstream, error) {
	wanting := map[key][]job.ID{}
	for id, files := range inputs {
		for _, in := range files {
			k := keyOf(in.Store, in.Path)
			wanting[k] = append(wanting[k], id)
		}
	}
	writers, err := unfinishedWriters(ctx, db.sql, slices.Collect(maps.Keys(wanting)))
	upstreams := map[job.ID]Upstream{}
	for _, w := range writers {
		for _, id := range wanting[w.Key] {
			if w.ID != id && w.ID > upstreams[id].ID {
				upstreams[id] = w
			}
		}
	}
	return upstreams, err
}

// reader is a job, with one of its inputs.
type reader struct {
	ID    job.ID    `db:"id"`
	State job.State `db:"state"`
	Store string    `db:"store"`
	Path  string    `db:"path"`
}

// readersOf returns the ids, in order, of the jobs that read one of the files and are in a state that counts.
// It goes by path and not by key, because an index of paths grows at few places, and so keeps inserts fast.
func readersOf(ctx context.Context, q sqlx.QueryerContext, files []place, counts func(job.State) bool) ([]job.ID, error) {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.path
	}
	paths, err := mayBeIn(ctx, q, "inputs", "path", paths, folderOf)
	if err != nil {
		return nil, err
	}
	found, err := selectIn[reader](ctx, q, `SELECT id, state, store, path FROM inputs CROSS JOIN jobs ON id = job_id WHERE path IN (...)`, paths)
	if found = slices.DeleteFunc(found, func(r reader) bool { return !counts(r.State) }); len(found) == 0 {
		return nil, err
	}
	keys := make(map[key]bool, len(files))
	for _, f := range files {
		keys[f.key] = true
	}
	var ids []job.ID
	for _, r := range found {
		if keys[keyOf(r.Store, r.Path)] {
			ids = append(ids, r.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func folderOf(file string) string {
	folder, _ := path.Split(file)
	return folder
}

// walkDownstream visits, once each and a page at a time, the jobs that read the files,
// then those that read their outputs, and so on. It passes only through states that count.
func walkDownstream(ctx context.Context, q sqlx.QueryerContext, files []place, counts func(job.State) bool,
	visit func(map[job.ID]*jobfile.Job) error,
) error {
	seen := map[job.ID]bool{}
	for len(files) > 0 {
		ids, err := readersOf(ctx, q, files, counts)
		if err != nil {
			return err
		}
		files = nil
		for page := range slices.Chunk(slices.DeleteFunc(ids, func(id job.ID) bool { return seen[id] }), pageSize) {
			descriptions, err := describe(ctx, q, page)
			if err != nil {
				return err
			}
			for id, d := range descriptions {
				seen[id], files = true, append(files, placesOf(d.Outputs)...)
			}
			if err := visit(descriptions); err != nil {
				return err
			}
		}
	}
	return nil
}

// MarkStale marks the jobs that were made from files, directly or through other jobs, and counts those that
// were not stale yet. They are the DONE ones, and those that have read their inputs and are on their way there.
func (db *DB) MarkStale(ctx context.Context, files []jobfile.File) (jobs int, err error) {
	hasRead := []job.State{job.Running, job.Exporting, job.Done}
	err = walkDownstream(ctx, db.sql, placesOf(files), func(s job.State) bool { return s.In(hasRead) }, func(made map[job.ID]*jobfile.Job) error {
		return db.write(ctx, func(t *tx) error {
			page, err := t.load(slices.Sorted(maps.Keys(made)))
			for _, j := range page {
				if !j.Stale && j.State.In(hasRead) {
					t.touch(j)
					j.Stale, jobs = true, jobs+1
				}
			}
			return err
		})
	})
	return jobs, err
}

// alertReaders has submitd look again at the waiting jobs that read files which are now to be written.
func (t *tx) alertReaders(files []place) error {
	ids, err := readersOf(t.ctx, t, files, func(s job.State) bool { return s.In(job.Waiting) })
	t.news = append(t.news, ids...)
	return err
}

// joinChains refuses the entries that close a cycle, and alerts the jobs that are to wait for the rest.
func (t *tx) joinChains(entries []*Entry) error {
	if err := checkCycles(t.ctx, t, entries); err != nil {
		return err
	}
	var files []place
	for _, e := range entries {
		if e.isNew() {
			files = append(files, e.outputs...)
		}
	}
	return t.alertReaders(files)
}

// ReadAhead reports whether an entry reads the output of a later one. It must then not be queued until that one is in.
func ReadAhead(entries []*Entry) bool {
	later := map[key]bool{}
	for _, e := range slices.Backward(entries) {
		for _, f := range e.inputs {
			if later[f.key] {
				return true
			}
		}
		for _, o := range e.outputs {
			later[o.key] = true
		}
	}
	return false
}
