package monitor

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"crs/internal/job"
	"crs/schema"
)

const (
	maxPoints, maxBars = 150, 40
	shortestSpan       = time.Minute
)

// chart is drawn in a box of 100 by 100 that the page stretches. Its labels are evenly spaced.
type chart struct {
	Areas        []area
	Bars         []bar
	Scale, Times []string // from the top, and from the left
	Label        string
}

type area struct{ Class, Points string }

// bar has a tip for the pointer. One without a Height has only that.
type bar struct {
	X, Y, Width, Height float64
	Tip                 string
}

// beginning is where a chart starts: span ago, unless the history is shorter.
func beginning(samples []schema.Sample, now time.Time, span time.Duration) time.Time {
	if len(samples) == 0 || now.Sub(samples[0].At) < shortestSpan {
		return now.Add(-shortestSpan)
	}
	return later(samples[0].At, now.Add(-span))
}

// newChart labels the axes, and returns the value at the top, which is a round one.
func newChart(from, to time.Time, most float64) (c chart, top float64) {
	const steps = 4
	unit := math.Pow(10, math.Floor(math.Log10(max(most/steps, 1))))
	for _, factor := range []float64{1, 2, 2.5, 3, 4, 5, 6, 8, 10} {
		if top = steps * math.Ceil(factor*unit); top >= most {
			break
		}
	}
	layout := "Jan 2"
	switch span := to.Sub(from); {
	case span < 10*time.Minute:
		layout = time.TimeOnly
	case span <= 24*time.Hour:
		layout = "15:04"
	case span < 5*24*time.Hour:
		layout = "Mon 15:04"
	}
	for i := range steps + 1 {
		c.Scale = append(c.Scale, strings.ReplaceAll(humanize.SIWithDigits(top*float64(steps-i)/steps, 1, ""), " ", ""))
		c.Times = append(c.Times, from.Add(to.Sub(from)/steps*time.Duration(i)).Format(layout))
	}
	return c, top
}

// stateChart stacks the groups of states, up to the present counts.
func stateChart(samples []schema.Sample, present job.Counts, now time.Time, span time.Duration) chart {
	from := beginning(samples, now, span)
	var points []schema.Sample
	for _, s := range samples {
		if s.At = later(s.At, from); s.At.Before(now) && (len(points) == 0 || s.At.Sub(points[len(points)-1].At) >= now.Sub(from)/maxPoints) {
			points = append(points, s)
		}
	}
	points = append(points, schema.Sample{At: now, Counts: present})
	most := 0
	for _, p := range points {
		most = max(most, p.Counts.Total())
	}
	c, top := newChart(from, now, float64(most))
	c.Label = "Jobs by state over time"
	x := func(i int) float64 { return percent(points[max(i, 0)].At.Sub(from), now.Sub(from)) }
	heights, tips := make([]int, len(points)), make([]string, len(points))
	for _, g := range groups {
		var upper, lower []string
		for i, p := range points {
			n := p.Counts.In(g.States...)
			lower = append(lower, fmt.Sprintf("%g,%.2f", x(i), 100-percent(float64(heights[i]), top)))
			heights[i] += n
			upper = append(upper, fmt.Sprintf("%g,%.2f", x(i), 100-percent(float64(heights[i]), top)))
			if n > 0 {
				tips[i] += fmt.Sprintf("\n%s: %s", g.Label, number(n))
			}
		}
		slices.Reverse(lower)
		c.Areas = append(c.Areas, area{g.Class, strings.Join(append(upper, lower...), " ")})
	}
	for i, p := range points {
		c.Bars = append(c.Bars, bar{X: x(i - 1), Width: x(i) - x(i-1), Tip: clock(p.At) + tips[i]})
	}
	return c
}

// throughputChart has bars of the jobs that finished, as a rate for an hour.
func throughputChart(samples []schema.Sample, now time.Time, span time.Duration) chart {
	from := beginning(samples, now, span)
	to := now.Add(-schema.SampleStep) // what came after may not be in a sample yet
	rates := make([]float64, min(maxBars, int(to.Sub(from)/schema.SampleStep)))
	edge := func(i int) time.Time { return from.Add(to.Sub(from) / time.Duration(len(rates)) * time.Duration(i)) }
	for i := range rates {
		rates[i] = (finishedAt(samples, edge(i+1)) - finishedAt(samples, edge(i))) / edge(i+1).Sub(edge(i)).Hours()
	}
	c, top := newChart(from, to, slices.Max(rates))
	c.Label = "Jobs finished per hour over time"
	for i, r := range rates {
		height := percent(r, top)
		c.Bars = append(c.Bars, bar{percent(i, len(rates)), 100 - height, percent(1, len(rates)), height, fmt.Sprintf("%s\n%s an hour", clock(edge(i)), rate(r))})
	}
	return c
}

// finishedAt interpolates between samples.
func finishedAt(samples []schema.Sample, at time.Time) float64 {
	i, _ := slices.BinarySearchFunc(samples, at, func(s schema.Sample, at time.Time) int { return s.At.Compare(at) })
	switch {
	case len(samples) == 0:
		return 0
	case i == 0 || i == len(samples):
		return float64(samples[max(i-1, 0)].Finished)
	}
	a, b := samples[i-1], samples[i]
	return float64(a.Finished) + float64(b.Finished-a.Finished)*float64(at.Sub(a.At))/float64(b.At.Sub(a.At))
}
