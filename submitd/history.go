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

// Targets divides the cores that are in use among queues, as the cycle aims to. Each map is by queue.
func Targets(queues []schema.Queue, coresInFarm, waiting map[string]int) []float64 {
	demands, cores := make([]demand, len(queues)), 0
	for i, q := range queues {
		demands[i] = demand{priority: q.Priority, inFarm: coresInFarm[q.Name]}
		if cores += coresInFarm[q.Name]; !q.Paused {
			demands[i].waiting = waiting[q.Name]
		}
	}
	return targets(cores, demands)
}
