package schema_test

import (
	"testing"
	"time"

	"crs/internal/job"
	"crs/schema"
)

func TestResetOutdatesALocation(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l := r.lead()
		r.insert(reco("a"))
		read := func() map[job.ID][]schema.Input {
			inputs, err := r.Inputs(r.Context(), []job.ID{1})
			r.must(err)
			return inputs
		}
		locate := func(at time.Time) {
			inputs := read()
			inputs[1][0].LocatedAt = schema.Time{Time: at}
			r.must(l.SaveLocations(r.Context(), inputs))
		}
		locate(time.Now().Add(-time.Minute))
		r.move(job.Killed, 1)
		equal(r, read()[1][0].Located(), "true")
		r.move(job.Created, 1)
		equal(r, read()[1][0].Located(), "false")
		locate(time.Now().Add(time.Minute))
		equal(r, read()[1][0].Located(), "true")
	})
}
