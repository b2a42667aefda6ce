package submitd

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"crs/internal/job"
)

// ward tells a health of one attempt a second.
type ward struct {
	health
	now      time.Time
	attempts map[job.ID]int
}

const success job.Kind = "success"

func newWard(pool ...string) *ward {
	w := &ward{newHealth(testRules), time.Unix(0, 0), map[job.ID]int{}}
	w.pool = pool
	return w
}

func (w *ward) end(machine string, kind job.Kind, ids ...job.ID) (excused bool) {
	t := trial{began: w.now}
	if kind != success {
		t.failure = job.Failf(job.CodeIO, "failed").Of(kind)
	}
	for _, id := range ids {
		w.attempts[id]++
		w.now = w.now.Add(time.Second)
		excused = w.hear(job.Attempt{Job: id, N: w.attempts[id]}, machine, t, w.now)
		w.review(w.now)
	}
	return excused
}

func (w *ward) expect(t *testing.T, pardons int, avoided ...string) {
	t.Helper()
	if len(w.pardons) != pardons || !slices.Equal(w.avoided(), avoided) {
		t.Errorf("pardoned %v and avoided %v, want %d and %v", w.pardons, w.avoided(), pardons, avoided)
	}
}

func TestBlackHoleIsTriedWithOneJobAndAvoidedForAWhile(t *testing.T) {
	w := newWard("a", "b")
	w.end("a", job.KindProgram, 1, 2, 3, 4, 5, 6)
	w.expect(t, 0)
	w.end("b", success, 7)
	w.expect(t, 1, "a")
	w.end("b", success, 6)
	w.expect(t, 6, "a")
	if !w.end("a", job.KindProgram, 8) {
		t.Error("a late failure on the machine was not excused")
	}
	w.review(w.now.Add(testRules.AvoidFor.Duration))
	w.expect(t, 6)
}

func TestBrokenJobsFreeTheMachineThatTheyWereBlamedOn(t *testing.T) {
	w := newWard("a", "b")
	w.end("a", job.KindProgram, 1, 2, 3, 4, 5)
	w.end("b", success, 6)
	w.end("b", job.KindProgram, 5)
	w.end("b", success, 7)
	w.expect(t, 1)
}

func TestMachineWhoseJobsSucceedElsewhereIsAvoidedUnlessItIsTheLast(t *testing.T) {
	w := newWard("a", "b")
	w.end("a", job.KindWorker, 1, 2)
	w.end("b", success, 1, 2)
	w.expect(t, 2, "a")
	w.pool = []string{"a"}
	w.review(w.now)
	w.expect(t, 2)
}

func TestOutageIsProbedAtGrowingIntervals(t *testing.T) {
	w := newWard("a", "b", "c")
	w.end("a", job.KindStore, 1, 2, 3)
	if w.end("b", job.KindStore, 4) || !w.end("b", job.KindStore, 5) {
		t.Error("the pause did not begin with the fifth job")
	}
	w.expect(t, 4)
	for _, pause := range []time.Duration{time.Minute, 2 * time.Minute, 3 * time.Minute, 3 * time.Minute} {
		w.now = w.now.Add(pause)
		if early, due := w.allowance(100, w.now.Add(-1)), w.allowance(100, w.now); early != 0 || due != probeJobs {
			t.Errorf("around %s, %d and %d jobs may go", pause, early, due)
		}
		w.dispatched(w.now)
	}
	w.end("c", success, 6)
	w.expect(t, 4)
	if w.allowance(100, w.now) != 100 {
		t.Error("the pause outlasted a success")
	}
	late := trial{failure: job.Failf(job.CodeIO, "failed").Of(job.KindStore), began: w.now.Add(-time.Minute)}
	if !w.hear(job.Attempt{Job: 7, N: 1}, "a", late, w.now) {
		t.Error("an attempt that began in the outage was not excused")
	}
}

func TestHealthKeepsItsRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWard([]string{"a", "b", "c", "d"}[:rapid.IntRange(1, 4).Draw(t, "machines")]...)
		all := []job.Kind{success, job.KindProgram, job.KindFile, job.KindStore, job.KindWorker, job.KindMemory}
		kinds := rapid.SliceOfN(rapid.SampledFrom(all), 1, 4).Draw(t, "kinds")
		forgiven := map[job.Attempt]int{}
		for range 100 {
			id := job.ID(rapid.IntRange(1, 30).Draw(t, "job"))
			if w.end(rapid.SampledFrom(w.pool).Draw(t, "machine"), rapid.SampledFrom(kinds).Draw(t, "kind"), id) {
				forgiven[job.Attempt{Job: id, N: w.attempts[id]}]++
			}
			switch n := len(w.avoided()); {
			case n == len(w.pool):
				t.Fatal("every machine is avoided")
			case n > 0 && !slices.Contains(kinds, success):
				t.Fatal("a machine is avoided, although none has worked")
			case w.outage.paused && !slices.ContainsFunc(kinds, job.Kind.Infrastructure):
				t.Fatal("jobs' own faults have paused the rest")
			}
		}
		for _, m := range w.pardons {
			if forgiven[m.Attempt]++; forgiven[m.Attempt] > 1 {
				t.Fatalf("attempt %s gave back more than it cost", m.Attempt)
			}
		}
	})
}
