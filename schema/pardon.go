package schema

import (
	"context"
	"maps"
	"slices"

	"crs/internal/job"
)

// Pardon takes back the tries that failures of those kinds have cost, and moves
// to RETRY each job that is in ERROR because of one. It returns the jobs concerned.
func (l *Leader) Pardon(ctx context.Context, failures map[job.Attempt]job.Kind) ([]job.ID, error) {
	byJob := map[job.ID][]job.Attempt{}
	for a := range failures {
		byJob[a.Job] = append(byJob[a.Job], a)
	}
	ids := slices.Sorted(maps.Keys(byJob))
	return ids, l.withJobs(ctx, ids, func(t *tx, jobs []*Job) error {
		for _, j := range jobs {
			t.touch(j)
			for _, a := range byJob[j.ID] {
				j.Charge(failures[a], -1)
				if j.State == job.Error && j.Attempt == a.N && j.Kind == failures[a] {
					t.move(j, job.Retry, t.now)
				}
			}
		}
		return nil
	})
}
