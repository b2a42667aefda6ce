package schema_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

func (r rig) begin(l *schema.Leader, id job.ID) schema.OpenAttempt {
	attempts, err := l.Begin(r.Context(), []job.ID{id})
	r.must(err)
	return attempts[0]
}

func step(a schema.OpenAttempt, state job.State) job.Progress {
	return job.Progress{Attempt: a.Attempt, State: state, Machine: "node1", At: time.Now()}
}

var written = job.Sum{Size: 7, Adler32: "0000abcd"}

func (r rig) succeed(l *schema.Leader, a schema.OpenAttempt) {
	r.must(l.Settle(r.Context(), []schema.Outcome{{
		OpenAttempt: a, Verdict: schema.Verdict{State: job.Done},
		Steps:   []job.Progress{step(a, job.Importing), step(a, job.Running), step(a, job.Exporting)},
		Outputs: []job.FileResult{{State: job.FileDone, Sum: written}},
	}}, "here"))
}

func TestFirstFailureOfAKindCountsFromTheReset(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l := r.lead()
		r.insert(reco("a"))
		fail := func(kind job.Kind) {
			v := schema.Verdict{State: job.Retry, Failure: job.Failf(job.CodeImport, "failed").Of(kind)}
			r.must(l.Settle(r.Context(), []schema.Outcome{{OpenAttempt: r.begin(l, 1), Verdict: v}}, ""))
			r.must(l.Advance(r.Context(), []job.ID{1}, job.Retry, job.Queued))
		}
		first := func() map[job.ID]time.Time {
			found, err := r.FirstFailures(r.Context(), job.KindStore, []job.ID{1})
			r.must(err)
			return found
		}
		fail(job.KindWorker)
		equal(r, len(first()), "0")
		fail(job.KindStore)
		fail(job.KindStore)
		attempts := r.detail(1).Attempts
		equal(r, first()[1], attempts[1].EndedAt.String())

		for time.Now().UnixMilli() <= attempts[2].EndedAt.UnixMilli() { // so that the reset is later, as it is stored
			runtime.Gosched()
		}
		r.move(job.Killed, 1)
		r.move(job.Created, 1)
		equal(r, len(first()), "0")
	})
}

func TestEachChangeIsRecordedOnce(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l := r.lead()
		r.insert(reco("a"))
		r.must(l.Advance(r.Context(), []job.ID{1}, job.Queued, job.Staging))
		r.must(l.SaveStageRequests(r.Context(), []schema.StageRequest{{Store: jobfile.HPSS, Path: "/raw/a", State: job.FileReady}}, nil))
		equal(r, r.detail(1).Inputs, "[{READY {0 } }]")

		a := r.begin(l, 1)
		r.must(r.Progress(r.Context(), []job.Progress{step(a, job.Importing), step(a, job.Importing), step(a, job.Done)}))
		equal(r, r.detail(1).Inputs, "[{IMPORTING {0 } }]")
		r.succeed(l, a)

		d := r.detail(1)
		equal(r, r.history(1), "[CREATED QUEUED STAGING SUBMITTED IMPORTING RUNNING EXPORTING DONE]")
		equal(r, d.Outputs, "[{DONE {7 0000abcd} }]")
		equal(r, fmt.Sprintln(len(d.Attempts), d.Attempts[0].State, d.Machine), "1 DONE node1\n")
		open, cursor, err := l.OpenAttempts(r.Context())
		r.must(err)
		equal(r, fmt.Sprint(open, cursor), "[]here")
	})
}

func TestOldAttemptChangesNothingButTheLedger(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l := r.lead()
		r.insert(reco("a"))
		old := r.begin(l, 1)
		equal(r, r.move(job.Killed, 1)+r.move(job.Created, 1)+r.move(job.Queued, 1), "3")
		if _, err := l.Begin(r.Context(), []job.ID{1}); err == nil {
			r.Error("a second attempt was opened beside the first")
		}
		r.succeed(l, old)
		equal(r, r.detail(1).State, "QUEUED")

		current := r.begin(l, 1)
		r.must(r.Progress(r.Context(), []job.Progress{step(old, job.Running)}))
		equal(r, r.detail(1).State, "SUBMITTED")
		own, err := r.OwnOutputs(r.Context(), []schema.OpenAttempt{current})
		r.must(err)
		equal(r, own, "map[1:map[0:{7 0000abcd}]]")
	})
}

func TestLedgerOutlivesTheJobAndKnowsItsWork(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l := r.lead()
		r.insert(reco("a"))
		a := r.begin(l, 1)
		r.destroy(1)
		r.succeed(l, a)
		for args, want := range map[string]int{"": 1, "-other": 0} {
			id := r.insert(reco("a", func(j *jobfile.Job) { j.Programs[0].Args = args }))[0].ID
			own, err := r.OwnOutputs(r.Context(), []schema.OpenAttempt{r.begin(l, id)})
			r.must(err)
			equal(r, len(own), fmt.Sprint(want))
			r.destroy(id)
		}
	})
}

func TestAutoRemoveWaitsForItsCallback(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l := r.lead()
		r.insert(
			reco("a", func(j *jobfile.Job) { j.AutoRemove = true }),
			reco("b", func(j *jobfile.Job) { j.AutoRemove, j.OnComplete = true, "echo" }))
		r.succeed(l, r.begin(l, 1))
		r.succeed(l, r.begin(l, 2))
		equal(r, r.selected(schema.Selector{}), "[2]")

		due, err := l.Callbacks(r.Context(), 5)
		r.must(err)
		equal(r, fmt.Sprintln(len(due), due[0].Command, due[0].Job.State), "1 echo DONE\n")
		r.must(l.FinishCallback(r.Context(), due[0]))
		departed, err := r.Departed(r.Context(), []schema.Range{{First: 1, Last: 9}})
		r.must(err)
		equal(r, departed, "map[DONE:2]")
	})
}

func TestResetClearsAStagingError(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.insert(reco("a"), reco("b"))
		r.must(r.lead().FailInputs(r.Context(), []job.ID{1, 2}, jobfile.HPSS, map[string]string{"/raw/a": "no such file"}))
		equal(r, r.selected(schema.Selector{Codes: []job.Code{job.CodeStaging}}), "[1]")
		equal(r, r.detail(1).Inputs, "[{ERROR {0 } }]")
		equal(r, r.move(job.Created, 1, 2), "1")
		equal(r, fmt.Sprint(r.detail(1).Inputs, r.detail(1).Failure), "[{NULL {0 } }] {0  }")
	})
}

func TestInboxTellsOfOthersChanges(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l := r.lead()
		r.insert(reco("a"), reco("b"))
		r.move(job.Killed, 2)
		for _, want := range []string{"[1 2 2]", "[]"} {
			ids, err := l.TakeInbox(r.Context())
			r.must(err)
			equal(r, ids, want)
		}
	})
}

func TestOnlyTheLatestLeaderWrites(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.insert(reco("a"))
		first, other := r.lead(), r.open()
		if _, err := other.Lead(r.Context()); !errors.Is(err, schema.ErrLed) {
			r.Fatalf("second leader: %v", err)
		}
		r.must(first.Resign())
		second := rig{T: r.T, DB: other}.lead()
		if _, err := first.Begin(r.Context(), []job.ID{1}); !errors.Is(err, schema.ErrLed) {
			r.Errorf("the old leader's write: %v", err)
		}
		equal(r, r.begin(second, 1).N, "1")
	})
}

func TestAutoRemoveSparesAJobThatIsRunAgainBeforeItsCallbackEnds(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		l := r.lead()
		r.insert(reco("a", func(j *jobfile.Job) { j.AutoRemove, j.OnComplete = true, "echo" }))
		r.succeed(l, r.begin(l, 1))
		r.move(job.OnHold, 1) // as crs_prod redo does
		due, err := l.Callbacks(r.Context(), 5)
		r.must(err)
		r.must(l.FinishCallback(r.Context(), due[0]))
		equal(r, r.selected(schema.Selector{}), "[1]")
	})
}
