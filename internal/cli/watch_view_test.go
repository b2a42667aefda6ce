package cli

import (
	"testing"
	"time"

	"crs/internal/job"
)

func TestWatchPace(t *testing.T) {
	var v watchView
	start := time.Now()
	for _, c := range []struct {
		minute, done, queued int
		want                 string
	}{
		{0, 1000, 100, ""},
		{1, 1010, 90, ", 600 an hour, about 9m0s left"},
		{11, 1020, 80, ", 60 an hour, about 1h20m0s left"}, // the first look is too old to count
		{12, 5, 80, ""}, // jobs were destroyed
		{13, 85, 0, ""},
	} {
		v.record(start.Add(time.Duration(c.minute)*time.Minute), map[job.State]int{job.Done: c.done, job.Queued: c.queued, job.Error: 7})
		if got := v.pace(); got != c.want {
			t.Errorf("at minute %d: %q, want %q", c.minute, got, c.want)
		}
	}
}
