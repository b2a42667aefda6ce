package production

import (
	"context"
	"time"

	"crs/internal/job"
	"crs/schema"
)

// rateWindow is how far back the rate is measured.
const rateWindow = time.Hour

// Status is how a production stands.
type Status struct {
	schema.Production
	Rows    int        `json:"rows"`
	States  job.Counts `json:"states"`
	Stale   int        `json:"stale"`
	PerHour float64    `json:"per_hour"` // rows that became DONE
	// SecondsLeft is for the rows that are moving, or 0 if there is no telling.
	SecondsLeft int64               `json:"seconds_left"`
	Failures    []schema.RowFailure `json:"failures"`
}

// StatusOf reads how a production stands.
func StatusOf(ctx context.Context, db *schema.DB, p schema.Production, now time.Time) (Status, error) {
	s := Status{Production: p, Failures: []schema.RowFailure{}}
	var err error
	if s.States, err = db.CountRows(ctx, p.Name); err != nil {
		return s, err
	}
	stale, err := db.Count(ctx, schema.Selector{Productions: []string{p.Name}, Stale: true})
	if err != nil {
		return s, err
	}
	window := max(min(now.Sub(p.CreatedAt.Time), now.Sub(now.Add(-rateWindow).Truncate(time.Minute))), time.Second)
	finished, err := db.Finishes(ctx, p.Name, now.Add(-window))
	if err != nil {
		return s, err
	}
	s.Stale, s.PerHour = stale.Total(), float64(finished)/window.Hours()
	if s.Rows = s.States.Total(); s.PerHour > 0 && p.Paused == "" && !s.States.AllWait() {
		s.SecondsLeft = int64(float64(s.States.Moving()) / s.PerHour * time.Hour.Seconds())
	}
	if s.States.In(job.Failed...) > 0 {
		s.Failures, err = db.RowFailures(ctx, p.Name)
	}
	return s, err
}

// Count counts the chosen rows by state.
func (p *Production) Count(ctx context.Context, c Choice) (job.Counts, error) {
	if !c.Named && !c.shifts() {
		return p.DB.CountRows(ctx, p.Name)
	}
	counts := job.Counts{}
	for page, err := range p.Rows(ctx, c) {
		if err != nil {
			return nil, err
		}
		for _, r := range page {
			counts[r.State]++
		}
	}
	return counts, nil
}

// Pin names the rows that are chosen now, so that they stay chosen as their states change.
func (p *Production) Pin(ctx context.Context, c Choice) (Choice, error) {
	if !c.shifts() {
		return c, nil
	}
	pinned := Choice{Named: true}
	for page, err := range p.Rows(ctx, c) {
		if err != nil {
			return pinned, err
		}
		for _, r := range page {
			pinned.IDs = append(pinned.IDs, r.ID)
		}
	}
	return pinned, nil
}

// Statuses reads how every production stands, in order of name.
func Statuses(ctx context.Context, db *schema.DB, now time.Time) ([]Status, error) {
	stored, err := db.Productions(ctx)
	all := make([]Status, len(stored))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = StatusOf(ctx, db, stored[i], now)
	}
	return all, err
}
