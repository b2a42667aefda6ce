package schema_test

import (
	"testing"
	"time"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

func TestPruneKeepsWhatIsRecentOrInUse(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l := r.lead()
		r.insert(reco("written"), reco("abandoned"), reco("waiting"))
		r.succeed(l, r.begin(l, 1))
		r.move(job.Killed, 2)
		r.destroy(1, 2)
		r.must(r.Refuse(r.Context(), []schema.Refusal{{Path: "/jobs/bad", Reason: "no exec"}}))

		for _, step := range []struct {
			before time.Duration
			want   string
		}{{-time.Hour, "[2 1]"}, {time.Hour, "[0 0]"}} {
			r.must(r.Prune(r.Context(), time.Now().Add(step.before)))
			departed, err := r.LastStates(r.Context(), schema.Ranges([]job.ID{1, 2}))
			r.must(err)
			_, refused, err := r.Refusals(r.Context(), schema.Time{}, 1)
			r.must(err)
			equal(r, []int{len(departed), refused}, step.want)
		}
		// The first job's claim stays for its file.
		equal(r, r.rowsIn("descriptions", "inputs", "attempts", "file_results", "claims"), "[1 1 0 0 2]")
		for _, name := range []string{"written", "waiting"} {
			e := r.check(reco("other", func(j *jobfile.Job) { j.Programs[0].Stdout = "/reco/" + name }))[0]
			equal(r, len(e.Faults), "1")
		}
		r.destroy(3)
		equal(r, r.insert(reco("waiting"))[0].ID, "4") // before its forerunner has been tidied away
		equal(r, len(r.check(reco("waiting", named("rival")))[0].Faults), "1")
		r.destroy(4)
		orphans, err := r.Orphans(r.Context())
		r.must(err)
		r.must(r.Prune(r.Context(), time.Now()))
		equal(r, append(r.rowsIn("descriptions", "changes", "claims"), len(orphans)), "[0 0 1 0]")
	})
}

func TestOnlyFinishedJobsGiveUpTheirLogs(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l := r.lead()
		r.insert(reco("done"), reco("killed in the farm"), reco("queued"), reco("destroyed"))
		r.succeed(l, r.begin(l, 1))
		r.begin(l, 2)
		r.move(job.Killed, 2, 4)
		r.destroy(4)
		for before, want := range map[time.Duration]string{-time.Hour: "[4]", time.Hour: "[1 4]"} {
			var got []job.ID
			r.must(r.WhileFinished(r.Context(), []job.ID{1, 2, 3, 4}, time.Now().Add(before), func(id job.ID) error {
				got = append(got, id)
				return nil
			}))
			equal(r, got, want)
		}
	})
}

func TestDestroyedJobsLeaveTheRecentJobTimeAtOnce(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l := r.lead()
		for _, e := range r.insert(reco("kept"), reco("destroyed")) {
			r.succeed(l, r.begin(l, e.ID))
		}
		r.destroy(2)
		_, attempts, err := r.RecentJobTime(r.Context())
		r.must(err)
		equal(r, attempts, "1")
	})
}
