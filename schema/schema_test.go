package schema_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"crs/internal/job"
	"crs/internal/testbed"
	"crs/jobfile"
	"crs/schema"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// rig is an empty database.
type rig struct {
	*testing.T
	*schema.DB
	dsn, file string
}

// onEachDatabase runs a test on SQLite, MariaDB and MySQL.
func onEachDatabase(t *testing.T, test func(rig)) {
	t.Parallel()
	for name, dsn := range map[string]func(testing.TB) string{
		"sqlite": func(testing.TB) string { return "" }, "mariadb": testbed.MariaDB, "mysql": testbed.MySQL,
	} {
		t.Run(name, func(t *testing.T) {
			r := rig{T: t, dsn: dsn(t), file: filepath.Join(t.TempDir(), "odd? #name%20.db")}
			r.DB = r.open()
			test(r)
		})
	}
}

func (r rig) open() *schema.DB {
	db, err := schema.Open(r.Context(), r.dsn, r.file)
	r.must(err)
	r.Cleanup(func() { r.must(db.Close()) })
	return db
}

func (r rig) lead() *schema.Leader {
	l, err := r.Lead(r.Context())
	r.must(err)
	r.Cleanup(func() { _ = l.Resign() })
	return l
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// equal compares values by how they print.
func equal[T any](r rig, got T, want string) {
	r.Helper()
	if text := fmt.Sprint(got); text != want {
		r.Errorf("got %s, want %s", text, want)
	}
}

// reco describes a job that reads /raw/NAME and writes /reco/NAME.
func reco(name string, edits ...func(*jobfile.Job)) *jobfile.Job {
	j := &jobfile.Job{
		Queue: "default", MaxTries: 2, NameLine: 2,
		Programs: []jobfile.Program{{Exec: "/bin/reco"}},
		Inputs:   []jobfile.File{{Store: jobfile.HPSS, Path: "/raw/" + name}},
		Outputs:  []jobfile.File{{Store: jobfile.NFS, Path: "/reco/" + name, Line: 9}},
	}
	for _, edit := range edits {
		edit(j)
	}
	return j
}

func named(name string) func(*jobfile.Job) { return func(j *jobfile.Job) { j.Name = name } }

func (r rig) check(jobs ...*jobfile.Job) []*schema.Entry {
	entries := make([]*schema.Entry, len(jobs))
	for i, j := range jobs {
		var err error
		entries[i], err = schema.NewEntry(fmt.Sprint("dir/file", i), j)
		r.must(err)
	}
	r.must(r.Check(r.Context(), entries))
	return entries
}

func (r rig) insert(jobs ...*jobfile.Job) []*schema.Entry {
	entries := r.check(jobs...)
	r.must(r.Insert(r.Context(), entries, job.Queued))
	return entries
}

func (r rig) selected(s schema.Selector) (ids []job.ID) {
	for page, err := range r.Jobs(r.Context(), s) {
		r.must(err)
		for _, j := range page {
			ids = append(ids, j.ID)
		}
	}
	return ids
}

func only(ids ...job.ID) schema.Selector { return schema.Selector{IDs: schema.Ranges(ids)} }

func (r rig) move(to job.State, ids ...job.ID) (moved int) {
	r.must(r.Move(r.Context(), only(ids...), to, func(changed, _ []schema.Job) { moved += len(changed) }))
	return moved
}

func (r rig) destroy(ids ...job.ID) {
	r.must(r.Destroy(r.Context(), only(ids...), func(_, _ []schema.Job) {}))
}

func (r rig) detail(id job.ID) *schema.Detail {
	details, err := r.Details(r.Context(), []schema.Job{{ID: id}})
	r.must(err)
	return details[0]
}

func (r rig) history(id job.ID) (states []job.State) {
	for _, c := range r.detail(id).Changes {
		if c.Amended == "" {
			states = append(states, c.State)
		}
	}
	return states
}
