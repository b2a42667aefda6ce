package schema_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

func TestIdenticalJobIsNotCreatedAgain(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.insert(reco("a"))
		var got []string
		for _, e := range r.insert(reco("b"), reco("a"), reco("b")) {
			got = append(got, fmt.Sprint(e.ID, e.Existing))
		}
		equal(r, got, "[2 false 1 true 2 true]")
		equal(r, r.history(2), "[CREATED QUEUED]")
	})
}

func TestConflictsNameTheOtherJob(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		otherProgram := func(j *jobfile.Job) { j.Programs[0].Args = "-v" }
		asLocal := func(j *jobfile.Job) { j.Outputs[0].Store = jobfile.Local }
		r.insert(reco("a", named("first")))
		entries := r.insert(
			reco("b", named("first")), reco("a", asLocal),
			reco("c", named("second")), reco("d", named("second")), reco("c", otherProgram))
		for i, want := range []string{
			`dir/file0:2: the name "first" is taken by job 1 (QUEUED)`,
			"dir/file1:9: output 0 is also written by job 1 (QUEUED)",
			"",
			`dir/file3:2: the name "second" is also in dir/file2`,
			"dir/file4:9: output 0 is also written by dir/file2",
		} {
			if got := entries[i].Faults.Error(); !strings.HasPrefix(got, want) || (got == "") != (want == "") {
				r.Errorf("entry %d: %q, want %q", i, got, want)
			}
		}
		equal(r, r.selected(schema.Selector{}), "[1 2]")

		r.destroy(1)
		equal(r, r.insert(reco("a", named("first"), otherProgram))[0].ID, "3")
	})
}

func TestStdoutMayNotReplaceAnotherJobsOutput(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		printsTo := func(path string) func(*jobfile.Job) { return func(j *jobfile.Job) { j.Programs[0].Stdout = path } }
		r.insert(reco("written"), reco("never"))
		l := r.lead()
		r.succeed(l, r.begin(l, 1))
		r.destroy(1, 2)
		var got []string
		for _, e := range r.check(reco("a", printsTo("/reco/written")), reco("b", printsTo("/reco/c")), reco("c", printsTo("/reco/never"))) {
			got = append(got, e.Faults.Error())
		}
		equal(r, strings.Join(got, "|"), "dir/file0: the stdout or stderr of exec-0 would replace an output of job 1|"+
			"dir/file1: the stdout or stderr of exec-0 would replace an output of dir/file2|")
	})
}

func TestNamesAndPathsAreExact(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		names := []string{"run", "RUN", "run ", "rün", `r'u"n\`, "r%n", "r_n", "r?n🙂"}
		for _, name := range names {
			r.insert(reco(name, named(name)))
		}
		for i, name := range names {
			inputs, err := r.Inputs(r.Context(), []job.ID{job.ID(i + 1)})
			r.must(err)
			equal(r, r.detail(job.ID(i+1)).Name+inputs[job.ID(i+1)][0].Path, name+"/raw/"+name)
			equal(r, r.selected(schema.Selector{Name: name}), fmt.Sprintf("[%d]", i+1))
		}
		equal(r, r.selected(schema.Selector{Name: "ru*"}), "[1 3]")
		equal(r, r.selected(schema.Selector{Name: "r?n"}), "[1 4 6 7]")
		equal(r, r.selected(schema.Selector{Name: "r?n?"}), "[3 8]")
	})
}

func TestRacingInsertsCreateEachJobOnce(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		var jobs []*jobfile.Job
		for i := range 1200 {
			jobs = append(jobs, reco(fmt.Sprint(i)))
		}
		batches := [][]*schema.Entry{r.check(jobs...), r.check(jobs...), r.check(jobs...)}
		var inserts sync.WaitGroup
		for _, entries := range batches {
			db := r.open()
			inserts.Go(func() {
				if err := db.Insert(r.Context(), entries, job.Queued); err != nil {
					r.Error(err)
				}
			})
		}
		inserts.Wait()
		equal(r, len(r.selected(schema.Selector{})), "1200")
		for i, e := range batches[0] {
			if e.ID == 0 || e.ID != batches[1][i].ID || e.ID != batches[2][i].ID {
				r.Fatalf("file %d became jobs %d, %d and %d", i, e.ID, batches[1][i].ID, batches[2][i].ID)
			}
		}
	})
}

func TestSelectorWithManyRanges(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		var jobs []*jobfile.Job
		var odd []job.ID
		for i := range 1100 {
			jobs = append(jobs, reco(fmt.Sprint(i)))
			odd = append(odd, job.ID(2*i+1))
		}
		r.insert(jobs...)
		equal(r, r.move(job.Killed, odd...), "550")
		counts, err := r.Count(r.Context(), schema.Selector{})
		r.must(err)
		equal(r, counts, "map[KILLED:550 QUEUED:550]")
		equal(r, r.selected(schema.Selector{States: []job.State{job.Killed}, IDs: []schema.Range{{First: 4, Last: 8}, {First: 1, Last: 5}}}), "[1 3 5 7]")
	})
}

func TestRefusalsLastUntilTheFileGoesIn(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.must(r.Refuse(r.Context(), []schema.Refusal{{Path: "/a", Reason: "old"}, {Path: "/b", Reason: "bad"}}))
		r.must(r.Refuse(r.Context(), []schema.Refusal{{Path: "/a", Reason: "new"}}))
		r.must(r.ForgetRefusals(r.Context(), []string{"/b"}))
		latest, total, err := r.Refusals(r.Context(), schema.Time{}, 5)
		r.must(err)
		equal(r, fmt.Sprint(total, latest[0].Path, latest[0].Reason), "1/anew")
	})
}

func TestQueues(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		ctx := r.Context()
		r.must(r.AddQueue(ctx, "highest", 3))
		r.must(r.AddQueue(ctx, "highest", 3))
		r.must(r.EditQueue(ctx, "low", func(q *schema.Queue) { q.Paused = true }))
		r.insert(reco("a", func(j *jobfile.Job) { j.Queue = "high" }))
		for want, err := range map[string]error{
			"exists, with priority 3": r.AddQueue(ctx, "highest", 4),
			"can't name a queue":      r.AddQueue(ctx, "two words", 0),
			"a priority is between":   r.AddQueue(ctx, "huge", 1e9),
			"not DONE (1)":            r.RemoveQueue(ctx, "high"),
			"can't be removed":        r.RemoveQueue(ctx, "default"),
			"there is no queue":       r.RemoveQueue(ctx, "none"),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				r.Errorf("got %v, want %q", err, want)
			}
		}
		queues, err := r.Queues(ctx)
		r.must(err)
		equal(r, queues, "[{low -2 true} {default 0 false} {high 1.5 false} {highest 3 false}]")
	})
}
