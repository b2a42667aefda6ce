package schema_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"crs/internal/job"
	"crs/schema"
)

// The ids reach into a third block of the changes table.
func TestCountsAndHistoriesFollowAnyWork(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		const jobs = 140
		ctx, l, random := r.Context(), r.lead(), rand.New(rand.NewPCG(7, 7))
		r.addRows("p", 0, jobs, job.Queued)
		r.addRows("p", jobs, 5, job.Recorded)
		want := map[job.ID][]job.State{}
		for id := range job.ID(jobs) {
			want[id+1] = []job.State{job.Created, job.Queued}
		}
		passing := func(states ...job.State) schema.Observer {
			return func(changed, _ []schema.Job) {
				for _, j := range changed {
					want[j.ID] = append(want[j.ID], states...)
				}
			}
		}
		for range 60 {
			var ids []job.ID
			for first, n := random.IntN(jobs), random.IntN(70); n > 0; n-- {
				ids = append(ids, job.ID(1+first+random.IntN(70)))
			}
			s := only(append(ids, job.ID(1+random.IntN(jobs)))...)
			switch to := []job.State{job.Killed, job.Created, job.Queued, job.OnHold}[random.IntN(4)]; random.IntN(10) {
			case 0:
				r.must(r.Retry(ctx, s, schema.Amendment{Queue: "high"}, passing(job.Created, job.Queued)))
			case 1:
				r.must(r.Amend(ctx, s, schema.Amendment{Queue: "low"}, passing()))
			case 2:
				s.States = []job.State{job.Queued}
				for _, id := range r.selected(s)[:min(len(r.selected(s)), 3)] {
					r.succeed(l, r.begin(l, id))
					want[id] = append(want[id], job.Submitted, job.Importing, job.Running, job.Exporting, job.Done)
				}
			case 3:
				s.States = []job.State{job.Done, job.Created}
				r.must(r.Destroy(ctx, s, passing()))
			default:
				r.must(r.Move(ctx, s, to, passing(to)))
			}
			equal(r, r.miscounted(), "false")
		}
		for _, id := range r.selected(schema.Selector{}) {
			if got := r.history(id); !slices.Equal(got, want[id]) {
				r.Errorf("job %d went through %v, and its history is %v", id, want[id], got)
			}
		}
		rows := map[job.State]int{}
		for page, err := range r.ProductionRows(ctx, "p") {
			r.must(err)
			for _, row := range page {
				rows[row.State]++
			}
		}
		counted, err := r.CountRows(ctx, "p")
		r.must(err)
		equal(r, counted, fmt.Sprint(rows))

		for _, damage := range []string{`UPDATE jobs SET queue = 'other'`, `DELETE FROM jobless_rows`} {
			r.damage(damage)
			equal(r, r.miscounted(), "true")
			r.must(r.Recount(ctx))
			equal(r, r.miscounted(), "false")
		}
		r.must(r.RemoveProduction(ctx, "p"))
		equal(r, r.miscounted(), "false")
	})
}

func (r rig) miscounted() bool {
	wrong, err := r.Miscounted(r.Context())
	r.must(err)
	return wrong
}

// So many rows go in by prepared statements, which carry their values in another way than the rest.
func TestALargePageKeepsEveryByteAndSurvivesAConflict(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		const name = "caf\xe9 '\\?"
		page := func(first, n int) (entries []*schema.Entry) {
			for i := range n {
				e, err := schema.NewEntry(name, reco(fmt.Sprint(first+i)))
				r.must(err)
				entries = append(entries, e)
			}
			r.must(r.Check(r.Context(), entries))
			return entries
		}
		for _, entries := range [][]*schema.Entry{page(0, 250), page(240, 250), page(490, 250)} {
			r.must(r.Insert(r.Context(), entries, job.Queued))
		}
		equal(r, len(r.selected(schema.Selector{})), "740")
		equal(r, r.detail(1).Name, name)
		equal(r, r.miscounted(), "false")
	})
}
