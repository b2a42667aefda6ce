package schema_test

import (
	"fmt"
	"testing"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

func TestNewJobOfARowKeepsWhatAPersonChanged(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.addRows("p", 0, 1, job.OnHold)
		a := schema.Amendment{Queue: "low", Resources: jobfile.Resources{CPUs: 2, Memory: 8, Disk: 9}}
		r.must(r.Amend(r.Context(), only(1), a, func(_, _ []schema.Job) {}))

		rows, err := r.FindRows(r.Context(), "p", []string{"000000"})
		r.must(err)
		e := schema.NewRowEntry("p", "template", reco("other", func(j *jobfile.Job) { j.Resources.Memory = 4 }), job.Queued)
		e.Row, e.Was = "000000", new(rows["000000"])
		r.must(r.PutRows(r.Context(), "p", []*schema.RowEntry{e}))
		d := r.detail(2)
		equal(r, fmt.Sprintln(d.Queue, d.Description.Queue, d.Description.Resources, r.miscounted()), "low low {2 4 9 0s} false\n")
	})
}

func TestARowOwnsItsFilesThroughSeveralCorrections(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		ctx, l := r.Context(), r.lead()
		r.addRows("p", 0, 1, job.Queued)
		r.succeed(l, r.begin(l, 1))
		for _, args := range []string{"second", "third"} {
			rows, err := r.FindRows(ctx, "p", []string{"000000"})
			r.must(err)
			e := schema.NewRowEntry("p", "template", reco("p/000000", func(j *jobfile.Job) { j.Programs[0].Args = args }), job.Queued)
			e.Row, e.Was = "000000", new(rows["000000"])
			r.must(r.PutRows(ctx, "p", []*schema.RowEntry{e}))
		}
		own, err := r.OwnOutputs(ctx, []schema.OpenAttempt{r.begin(l, 3)})
		r.must(err)
		equal(r, own[3][0], fmt.Sprint(written))
	})
}
