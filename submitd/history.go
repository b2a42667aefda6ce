package submitd

import (
	"context"
	"maps"
	"time"

	"crs/schema"
)

// quietSample is the time between samples while nothing changes.
const quietSample = time.Minute

// keepHistory samples the counts of jobs for the monitor's charts, beside the cycle, until ctx ends.
func keepHistory(ctx context.Context, db *schema.DB) {
	var last schema.Sample
	for due := true; due; due = sleep(ctx, schema.SampleStep) {
		now := time.Now()
		counts, err := db.Count(ctx, schema.Selector{})
		finished, finishedErr := db.Finished(ctx)
		if err != nil || finishedErr != nil || finished == last.Finished && maps.Equal(counts, last.Counts) && now.Sub(last.At) < quietSample {
			continue // the cycle reports a database that fails
		}
		if db.AddSample(ctx, now, counts) == nil {
			last = schema.Sample{At: now, Counts: counts, Finished: finished}
		}
	}
}
