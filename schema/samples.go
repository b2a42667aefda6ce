package schema

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// SampleStep is the finest spacing of samples.
const SampleStep = 5 * time.Second

// Each step has a ring of sampleSlots, so the rings reach back an hour, a day and 30 days, and never need pruning.
const sampleSlots = 720

var sampleSteps = []time.Duration{SampleStep, 2 * time.Minute, time.Hour}

// Sample is how the jobs stood at one moment.
type Sample struct {
	At     time.Time
	Counts job.Counts
	// Finished counts the jobs that had become DONE by then, with those that have left CRS or been run again.
	Finished int64
}

// AddSample records the counts at a time.
func (db *DB) AddSample(ctx context.Context, at time.Time, counts job.Counts) error {
	body, err := json.Marshal(counts)
	if err != nil {
		return err
	}
	return db.write(ctx, func(t *tx) error {
		finished, err := countFinished(ctx, t)
		if err != nil {
			return err
		}
		var rows []row
		for _, step := range sampleSteps {
			seconds := int64(step.Seconds())
			rows = append(rows, row{seconds, at.Unix() / seconds % sampleSlots, Time{at}, finished, string(body)})
		}
		return t.insert(`REPLACE INTO samples (step, slot, taken_at, finished, counts)`, rows)
	})
}

// Finished counts the times that a job has become DONE.
func (db *DB) Finished(ctx context.Context) (int64, error) { return countFinished(ctx, db.sql) }

func countFinished(ctx context.Context, q sqlx.QueryerContext) (n int64, err error) {
	err = sqlx.GetContext(ctx, q, &n, `SELECT finished FROM installation`)
	return n, err
}

// Samples returns what is kept of the samples from one time on, and the last one before it, oldest first.
// They lie closer together towards the present.
func (db *DB) Samples(ctx context.Context, since time.Time) ([]Sample, error) {
	var rows []struct {
		At       Time   `db:"taken_at"`
		Finished int64  `db:"finished"`
		Counts   []byte `db:"counts"`
	}
	err := db.sql.SelectContext(ctx, &rows, `SELECT taken_at, finished, counts FROM samples
		WHERE taken_at >= (SELECT COALESCE(MAX(taken_at), 0) FROM samples WHERE taken_at <= ?) ORDER BY taken_at`, Time{since})
	if err != nil {
		return nil, err
	}
	samples := make([]Sample, len(rows))
	for i, r := range rows {
		samples[i] = Sample{At: r.At.Time, Finished: r.Finished}
		if err := json.Unmarshal(r.Counts, &samples[i].Counts); err != nil {
			return nil, err
		}
	}
	return slices.CompactFunc(samples, func(a, b Sample) bool { return a.At.Equal(b.At) }), nil
}
