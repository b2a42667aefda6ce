package monitor

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"crs/internal/job"
	"crs/internal/production"
	"crs/schema"
)

// readProductions has those that are under way first, and then the newest.
func (v *visit) readProductions() *[]production.Status {
	return v.productions.read(v, "", time.Second, func(ctx context.Context) ([]production.Status, error) {
		all, err := production.Statuses(ctx, v.db, time.Now())
		slices.SortFunc(all, func(a, b production.Status) int {
			return cmp.Or(min(b.States.Moving(), 1)-min(a.States.Moving(), 1), b.CreatedAt.Compare(a.CreatedAt.Time))
		})
		return all, err
	})
}

func productionTimeLeft(s production.Status) string {
	if s.Paused != "" {
		return "paused"
	}
	return census{Counts: s.States, PerHour: s.PerHour}.TimeLeft()
}

func productionList(v *visit) error {
	return render(v, "productions", "Productions", v.readProductions())
}

func productionPage(v *visit) error {
	name, from := v.r.PathValue("name"), v.r.URL.Query().Get("from")
	stored, err := v.db.Productions(v.r.Context())
	if err != nil {
		return err
	}
	i := slices.IndexFunc(stored, func(p schema.Production) bool { return p.Name == name })
	if i < 0 {
		return refuse(http.StatusNotFound, "There is no production %.80q.", name)
	}
	status := v.progress.read(v, name, time.Second, func(ctx context.Context) (production.Status, error) {
		return production.StatusOf(ctx, v.db, stored[i], time.Now())
	})
	rows := v.maps.read(v, name+"/"+from, time.Second, func(ctx context.Context) (rowMap, error) {
		return readMap(ctx, v.db, name, from)
	})
	paused, err := v.inPausedQueues(name)
	v.note(err)
	return render(v, "production", name, struct {
		schema.Production
		From           string
		Status         *production.Status
		Map            *rowMap
		InPausedQueues map[string]int
	}{stored[i], from, status, rows, paused})
}

// inPausedQueues counts a production's waiting jobs in each paused queue that has any.
func (v *visit) inPausedQueues(name string) (map[string]int, error) {
	queues, err := v.db.Queues(v.r.Context())
	waiting := map[string]int{}
	for _, q := range queues {
		if !q.Paused {
			continue
		}
		counts, err := v.db.Count(v.r.Context(), schema.Selector{Productions: []string{name}, Queues: []string{q.Name}, States: job.Waiting})
		if err != nil {
			return nil, err
		} else if n := counts.Total(); n > 0 {
			waiting[q.Name] = n
		}
	}
	return waiting, err
}
