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
	"crs/submitd"
)

// productionsShown is how many the overview lists.
const productionsShown = 5

// spans are how far the charts can look back.
var spans = map[string]time.Duration{"1h": time.Hour, "24h": 24 * time.Hour, "30d": 30 * 24 * time.Hour}

// census is how the jobs stand, and how they came to.
type census struct {
	Counts             job.Counts
	Queues             []queue
	Cores              int
	PerHour            float64 // jobs that finish
	States, Throughput chart
}

// queue has its shares of the cores in use, in per cent.
type queue struct {
	schema.Queue
	Counts         job.Counts
	Actual, Target float64
}

type overviewView struct {
	Census      *census
	Span        string
	Spans       []string
	Checked     bool // for what needs a person
	Concerns    []concern
	Productions []production.Status
}

func overview(v *visit) error {
	o := overviewView{Span: cmp.Or(v.r.URL.Query().Get("span"), "1h"), Spans: []string{"1h", "24h", "30d"}}
	if spans[o.Span] == 0 {
		return refuse(http.StatusBadRequest, "The span is 1h, 24h or 30d.")
	}
	o.Census = v.censuses.read(v, o.Span, time.Second, func(ctx context.Context) (census, error) { return v.takeCensus(ctx, spans[o.Span]) })
	s := v.readStatus()
	stored, err := v.db.Productions(v.r.Context())
	v.note(err)
	o.Concerns, o.Checked = concerns(s, o.Census, stored), s != nil && o.Census != nil && err == nil
	if all := v.readProductions(); all != nil {
		o.Productions = (*all)[:min(len(*all), productionsShown)]
	}
	return render(v, "overview", "Overview", o)
}

func (s *server) takeCensus(ctx context.Context, span time.Duration) (c census, err error) {
	if c.Counts, err = s.db.Count(ctx, schema.Selector{}); err != nil {
		return c, err
	}
	if c.Queues, c.Cores, err = s.readQueues(ctx); err != nil {
		return c, err
	}
	now := time.Now()
	samples, err := s.db.Samples(ctx, now.Add(-span))
	c.PerHour = recentRate(samples, now)
	c.States, c.Throughput = stateChart(samples, c.Counts, now, span), throughputChart(samples, now, span)
	return c, err
}

// readQueues lists them from the highest priority down, and counts the cores in use.
func (s *server) readQueues(ctx context.Context) (queues []queue, total int, _ error) {
	stored, err := s.db.Queues(ctx)
	if err != nil {
		return nil, 0, err
	}
	cores, err := s.db.CoresInFarm(ctx)
	if err != nil {
		return nil, 0, err
	}
	waiting := map[string]int{}
	for _, q := range stored {
		counts, err := s.db.Count(ctx, schema.Selector{Queues: []string{q.Name}})
		if err != nil {
			return nil, 0, err
		}
		queues, total = append(queues, queue{Queue: q, Counts: counts}), total+cores[q.Name]
		waiting[q.Name] = counts.In(job.Waiting...)
	}
	for i, target := range submitd.Targets(stored, cores, waiting) {
		queues[i].Actual, queues[i].Target = percent(cores[stored[i].Name], total), percent(target, float64(total))
	}
	slices.Reverse(queues)
	return queues, total, nil
}

// recentRate is the jobs that finish in an hour, over the last hour or since the farm last had nothing to do.
func recentRate(samples []schema.Sample, now time.Time) float64 {
	if len(samples) == 0 {
		return 0
	}
	newest, from := samples[len(samples)-1], now.Add(-time.Hour)
	for _, s := range samples {
		if s.At.After(from) && (s.Counts.Moving() == 0 || s.At.Equal(samples[0].At)) {
			from = s.At
		}
	}
	elapsed := later(newest.At, now.Add(-schema.SampleStep)).Sub(from)
	if elapsed <= 0 {
		return 0
	}
	return (float64(newest.Finished) - finishedAt(samples, from)) / elapsed.Hours()
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// TimeLeft is for the jobs that wait or run, at the recent rate.
func (c census) TimeLeft() string {
	switch {
	case c.Counts.Moving() == 0:
		return "–"
	case c.PerHour == 0 || c.Counts.AllWait():
		return "unknown"
	}
	left := time.Duration(min(float64(c.Counts.Moving())/c.PerHour, 1e6) * float64(time.Hour))
	if left > time.Minute {
		left = left.Round(time.Minute)
	}
	return span(left)
}
