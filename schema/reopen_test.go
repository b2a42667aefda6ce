package schema_test

import (
	"fmt"
	"testing"
	"time"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

func TestARedoneJobIsWaitedForAgain(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		ctx, l := r.Context(), r.lead()
		names := []string{"rival pruned", "rival destroyed", "rival done", "rival waiting", "no rival"}
		wanted := map[job.ID][]schema.Input{}
		for i, name := range names {
			r.succeed(l, r.begin(l, r.insert(reco(name))[0].ID))
			wanted[job.ID(100+i)] = []schema.Input{{Store: jobfile.NFS, Path: "/reco/" + name}}
		}
		for _, name := range names[:4] {
			r.insert(reco(name, named(name))) // jobs 6 to 9 take over the claims
		}
		r.destroy(6)
		r.must(r.Prune(ctx, time.Now()))
		r.destroy(7)
		r.succeed(l, r.begin(l, 8))

		r.move(job.OnHold, 1, 2, 3, 4, 5)
		upstreams, err := r.Upstreams(ctx, wanted)
		r.must(err)
		var writers []job.ID
		for i := range names {
			writers = append(writers, upstreams[job.ID(100+i)].ID)
		}
		equal(r, writers, "[1 2 3 9 5]")
	})
}

// The redo is cut short after its first step, which is to hold the job.
func TestARedoneJobIsNoLongerAccepted(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.insert(reco("a"))
		for _, user := range []string{"day shift", "night shift"} {
			r.move(job.Killed, 1)
			found := []job.FileResult{{State: job.FileDone, Sum: written}}
			_, err := r.Accept(r.Context(), []schema.Verified{{Detail: r.detail(1), Found: found}}, user)
			r.must(err)
			equal(r, r.detail(1).Accepted.By, user)
			r.move(job.OnHold, 1)
			equal(r, fmt.Sprintf("%q", r.detail(1).Accepted.By), `""`)
		}
	})
}
