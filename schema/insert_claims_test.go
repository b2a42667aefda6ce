package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"crs/internal/job"
	"crs/jobfile"
)

func TestAConflictThatCameBetweenLeavesNoWrongClaim(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		otherProgram := func(j *jobfile.Job) { j.Programs[0].Args = "-v" }
		byName := r.check(reco("a", named("taken")), reco("b"))
		byOutput := r.check(reco("c"), reco("x"), reco("d"))
		r.insert(reco("x", named("taken")))
		r.must(r.Insert(r.Context(), byName, job.Queued))
		r.must(r.Insert(r.Context(), byOutput, job.Queued))
		equal(r, strings.Contains(byName[0].Faults.Error(), "taken by job 1"), "true")
		equal(r, strings.Contains(byOutput[1].Faults.Error(), "written by job 1"), "true")

		for name, writer := range map[string]int{"x": 1, "b": 2, "c": 3, "d": 4} {
			faults := r.check(reco(name, otherProgram))[0].Faults.Error()
			if !strings.Contains(faults, fmt.Sprintf("written by job %d ", writer)) {
				r.Errorf("%s: %q, want job %d", name, faults, writer)
			}
		}
		equal(r, len(r.check(reco("a"))[0].Faults), "0")
	})
}

func TestACycleIsFoundAnywhereInAFolder(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		for _, n := range []int{10, 25, 49} {
			r.insert(reco(fmt.Sprint("back", n), func(j *jobfile.Job) {
				j.Inputs[0] = jobfile.File{Store: jobfile.NFS, Path: fmt.Sprintf("/reco/%d/%d", n, n)}
				j.Outputs[0] = jobfile.File{Store: jobfile.HPSS, Path: fmt.Sprintf("/raw/%d/%d", n, n)}
			}))
			var jobs []*jobfile.Job
			for i := 10; i < 50; i++ {
				jobs = append(jobs, reco(fmt.Sprintf("%d/%d", n, i)))
			}
			var refused []int
			for i, e := range r.check(jobs...) {
				if len(e.Faults) > 0 {
					refused = append(refused, 10+i)
				}
			}
			equal(r, refused, fmt.Sprint([]int{n}))
		}
	})
}
