package submitd

import (
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

func TestAStartReadsEveryLineAtTheSamePace(t *testing.T) {
	u := unread{lines: [][]job.ID{{1, 2, 3, 4, 5, 6, 7}, {8}, {9, 10, 11}}}
	if u.why(7) == nil || u.why(12) != nil {
		t.Error("only an unread job is to be called so")
	}
	for _, want := range [][]job.ID{{1, 2, 8, 9, 10}, {3, 4, 5, 6, 11}, {7}} {
		if got := slices.Sorted(slices.Values(u.take(5))); !slices.Equal(got, want) {
			t.Errorf("took %v, want %v", got, want)
		}
	}
	if u.left() {
		t.Errorf("%v are left", u.lines)
	}
}

func TestAStartAndAnIdleCycleCostTheSameWithAnyBacklog(t *testing.T) {
	type cost struct{ jobsRead, statements int }
	measure := func(backlog int) (c cost) {
		w := newWorld(t, 1, emptyTables(t), io.Discard)
		for n := range backlog {
			w.insert(&jobfile.Job{Name: fmt.Sprint(n), Queue: simQueues[n%3], Programs: []jobfile.Program{{Exec: "/bin/true", Args: fmt.Sprint(n)}}})
		}
		log, _ := test.NewNullLogger()
		leader := get(w.db.Lead(t.Context())).or(t)
		defer func() { must(t, leader.Resign()) }()
		s := newScheduler(newSite(w.cfg, w.farm, nil, log), leader, func(call) {}) // no call comes back
		s.unread.first, s.unread.later = 9, 9
		now := time.Now()
		must(t, s.load(t.Context(), now))
		c.jobsRead = s.jobs.Len()
		for s.unread.left() {
			must(t, s.cycle(t.Context(), now))
		}
		if queued := get(w.db.Count(t.Context(), schema.Selector{})).or(t)[job.Queued]; s.jobs.Len() != queued {
			t.Errorf("submitd has read %d of %d jobs", s.jobs.Len(), queued)
		}

		const plenty = 1000
		counter := &fuse{Context: t.Context()}
		counter.left.Store(plenty)
		must(t, s.cycle(counter, now.Add(time.Minute)))
		c.statements = plenty - int(counter.left.Load())
		return c
	}
	if small, large := measure(25), measure(100); small != large || small.jobsRead != 9 || small.statements == 0 {
		t.Errorf("25 jobs cost %+v, and 100 cost %+v", small, large)
	}
}
