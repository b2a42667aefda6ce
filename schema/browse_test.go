package schema_test

import (
	"fmt"
	"testing"
	"time"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

func TestNewestPagesBackwardsByID(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		var jobs []*jobfile.Job
		var odd []job.ID
		for n := range 500 {
			if jobs = append(jobs, reco(fmt.Sprint(n))); n%2 == 1 {
				odd = append(odd, job.ID(n))
			}
		}
		r.insert(jobs...)
		r.move(job.Killed, 2, 7, 9)
		newest := func(s schema.Selector, below job.ID) (ids []job.ID) {
			page, err := r.Newest(r.Context(), s, below, 3)
			r.must(err)
			for _, j := range page {
				ids = append(ids, j.ID)
			}
			return ids
		}
		equal(r, newest(schema.Selector{}, 1000), "[500 499 498]")
		equal(r, newest(schema.Selector{States: []job.State{job.Killed}}, 9), "[7 2]")
		equal(r, newest(only(odd...), 404), "[403 401 399]") // across two statements
	})
}

func TestCoresInFarm(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.insert(reco("a"), reco("b", func(j *jobfile.Job) { j.Resources.CPUs = 8 }), reco("c", func(j *jobfile.Job) { j.Queue = "low" }), reco("d"))
		_, err := r.lead().Begin(r.Context(), []job.ID{1, 2, 3})
		r.must(err)
		cores, err := r.CoresInFarm(r.Context())
		r.must(err)
		equal(r, cores, "map[default:9 low:1]")
	})
}

func TestRowsAreFoundByPlaceAndByJob(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.must(r.CreateProduction(r.Context(), schema.Production{Name: "p", Settings: "{}"}))
		var entries []*schema.RowEntry
		for _, id := range []string{"d", "c", "b", "a"} {
			e := schema.NewRowEntry("p", "template", reco(id), job.OnHold)
			e.Row, e.Cells, entries = id, "[]", append(entries, e)
		}
		r.must(r.PutRows(r.Context(), "p", entries))
		r.insert(reco("outside"))
		r.destroy(2)

		rows, err := r.RowsFrom(r.Context(), "p", "b", 2)
		r.must(err)
		equal(r, rows, "[{b 3 ONHOLD} {c 0 DESTROYED}]")
		byProduction, err := r.RowsOf(r.Context(), []job.ID{1, 4, 5})
		r.must(err)
		equal(r, byProduction, "map[p:[d a]]")
	})
}

func TestSamplesThinOutWithAge(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l, start := r.lead(), time.Unix(1_800_000_000, 0) // on the hour
		// The fourth takes the first's place in the finest ring, and the second has taken it in the others.
		for n, after := range []time.Duration{0, 5 * time.Second, 10 * time.Minute, time.Hour} {
			r.succeed(l, r.begin(l, r.insert(reco(fmt.Sprint(n)))[0].ID))
			r.must(r.AddSample(r.Context(), start.Add(after), map[job.State]int{job.Queued: n}))
		}
		since := func(after time.Duration) (kept []string) {
			samples, err := r.Samples(r.Context(), start.Add(after))
			r.must(err)
			for _, s := range samples {
				kept = append(kept, fmt.Sprint(s.At.Sub(start), s.Counts, s.Finished))
			}
			return kept
		}
		equal(r, since(-time.Hour), "[5s map[QUEUED:1] 2 10m0s map[QUEUED:2] 3 1h0m0s map[QUEUED:3] 4]")
		equal(r, since(30*time.Minute), "[10m0s map[QUEUED:2] 3 1h0m0s map[QUEUED:3] 4]")
		finished, err := r.Finished(r.Context())
		r.must(err)
		equal(r, finished, "4")
	})
}

func TestExactNameIsAJobsOwnOrItsFiles(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.insert(reco("a"), reco("b", named("file0")), reco("c"), reco("d", named("gone")))
		r.insert(reco("e"))
		r.destroy(4)
		equal(r, r.selected(schema.Selector{Name: "file0"}), "[1 2 5]")
		equal(r, r.selected(schema.Selector{Name: "file0", Queues: []string{"low"}}), "[]")
		equal(r, r.selected(schema.Selector{Name: "gone"}), "[]")
	})
}
