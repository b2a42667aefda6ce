package submitd

import (
	"testing"
	"time"
)

func TestLocatedJobsWaitForTheRestButNotForLong(t *testing.T) {
	start := time.Unix(1000, 0)
	for name, c := range map[string]struct {
		arrivals int
		locating bool
		after    time.Duration
		want     int
	}{
		"a lone job":             {1, false, 0, 1},
		"more to locate":         {1, true, longestGathering / 2, 0},
		"an endless backlog":     {1, true, longestGathering, 1},
		"an insert under way":    {fullPage, false, pageGap / 2, 0},
		"an insert that is over": {fullPage, false, pageGap, 1},
	} {
		var g gathering
		g.expectMore(c.arrivals, start)
		g.add(locatedJob{}, start)
		if got := len(g.take(c.locating, start.Add(c.after))); got != c.want {
			t.Errorf("%s: %d jobs went to the planner, want %d", name, got, c.want)
		}
	}
}
