package monitor

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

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
	return render(v, "production", name, struct {
		schema.Production
		From   string
		Status *production.Status
		Map    *rowMap
	}{stored[i], from, status, rows})
}
