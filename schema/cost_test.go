package schema_test

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"crs/internal/job"
	"crs/internal/testbed"
	"crs/jobfile"
	"crs/schema"
)

// meter counts what a MariaDB server, which nobody else uses, has been asked to do.
type meter struct {
	rig
	raw *sql.DB
}

// of returns how many rows the server read for some work, and in how many statements.
func (m meter) of(work func()) (rows, statements int) {
	read := func() (rows, statements int) {
		var name string
		m.must(m.raw.QueryRow(`SHOW GLOBAL STATUS LIKE 'Rows_read'`).Scan(&name, &rows))
		m.must(m.raw.QueryRow(`SHOW GLOBAL STATUS LIKE 'Questions'`).Scan(&name, &statements))
		return rows, statements
	}
	rowsBefore, statementsBefore := read()
	work()
	rows, statements = read()
	return rows - rowsBefore, statements - statementsBefore
}

func (r rig) addRows(production string, first, n int, start job.State) {
	r.must(r.CreateProduction(r.Context(), schema.Production{Name: production}))
	var rows []*schema.RowEntry
	for i := first; i < first+n; i++ {
		id := fmt.Sprintf("%06d", i)
		e := schema.NewRowEntry(production, "template", reco(production+"/"+id, named(production+":"+id)), start)
		e.Row, rows = id, append(rows, e)
	}
	r.must(r.PutRows(r.Context(), production, rows))
}

func check[T any](r rig) func(T, error) { return func(_ T, err error) { r.must(err) } }

func TestCostFollowsTheWorkAndNotTheBacklog(t *testing.T) {
	t.Parallel()
	const backlog = 16_400 // so that the last stretch of the counts has few jobs
	r := rig{T: t, dsn: testbed.OwnMariaDB(t).DSN}
	r.DB = r.open()
	m, l, ctx, ignore := meter{r, r.raw()}, r.lead(), t.Context(), func(_, _ []schema.Job) {}
	for first := 0; first < backlog; first += 820 {
		r.addRows("big", first, 820, job.Queued)
	}
	r.addRows("small", 0, 3, job.OnHold)
	r.must(l.FailInputs(ctx, []job.ID{backlog - 5}, jobfile.HPSS, map[string]string{fmt.Sprintf("/raw/big/%06d", backlog-6): "lost"}))
	list := func(s schema.Selector, want int) func() {
		return func() { equal(r, len(r.selected(s)), fmt.Sprint(want)) }
	}
	ends := only(1, backlog)
	ends.States = []job.State{job.Queued}

	for _, small := range []struct {
		name string
		work func()
	}{
		{"summary", func() { check[map[job.State]int](r)(r.Count(ctx, schema.Selector{Queues: []string{"default"}})) }},
		{"owners", func() { check[map[string]int](r)(r.CountOwners(ctx, schema.Selector{})) }},
		{"rows", func() { check[map[job.State]int](r)(r.CountRows(ctx, "big")) }},
		{"rate", func() { check[int](r)(r.Finishes(ctx, "big", time.Time{})) }},
		{"failures", func() { check[[]schema.RowFailure](r)(r.RowFailures(ctx, "big")) }},
		{"namesakes", func() {
			check[map[string][]schema.ProductionRow](r)(r.Namesakes(ctx, "small", []string{"000000", "000001", "009999"}))
		}},
		{"detail", func() { r.detail(backlog / 2) }},
		{"insert", func() { r.insert(reco("new", func(j *jobfile.Job) { j.Queue = "high" })) }},
		{"by state", list(schema.Selector{States: job.Stopped}, 1)},
		{"by code", list(schema.Selector{Codes: []job.Code{job.CodeStaging}}, 1)},
		{"by queue", list(schema.Selector{Queues: []string{"high"}}, 1)},
		{"by production", list(schema.Selector{Productions: []string{"small"}}, 3)},
		{"by name", list(schema.Selector{Name: "big:000007"}, 1)},
		{"by a file's name", list(schema.Selector{Name: "file0"}, 1)},
		{"by nobody's name", list(schema.Selector{Name: "big"}, 0)},
		{"count by name", func() { check[map[string]int](r)(r.CountOwners(ctx, schema.Selector{Name: "big:000007"})) }},
		{"by id and state", list(ends, 2)},
		{"kill", func() { r.move(job.Killed, 1, 5000, backlog) }},
		{"retry", func() { r.must(r.Retry(ctx, schema.Selector{States: job.Stopped}, schema.Amendment{}, ignore)) }},
		{"begin and settle", func() { r.succeed(l, r.begin(l, 9000)) }},
		{"destroy", func() { r.destroy(2, 9000, backlog) }},
		{"prune", func() { r.must(r.Prune(ctx, time.Now())) }},
		{"remove", func() { r.must(r.RemoveProduction(ctx, "small")) }},
	} {
		if rows, _ := m.of(small.work); rows > 200 {
			t.Errorf("%s read %d rows", small.name, rows)
		}
	}

	all, waiting := schema.Selector{}, schema.Selector{States: job.Waiting, Productions: []string{"big"}}
	for _, bulk := range []struct {
		name string
		work func() error
	}{
		{"change", func() error { return r.Amend(ctx, waiting, schema.Amendment{Queue: "low"}, ignore) }},
		{"kill", func() error { return r.Move(ctx, waiting, job.Killed, ignore) }},
		{"reset", func() error { return r.Move(ctx, schema.Selector{States: job.Stopped}, job.Created, ignore) }},
		{"destroy", func() error { return r.Destroy(ctx, all, ignore) }},
	} {
		if rows, statements := m.of(func() { r.must(bulk.work()) }); rows < backlog || rows > 8*backlog || statements > backlog/25 {
			t.Errorf("%s of %d jobs read %d rows in %d statements", bulk.name, backlog, rows, statements)
		}
	}
}
