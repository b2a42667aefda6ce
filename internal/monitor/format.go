package monitor

import (
	"fmt"
	"html/template"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"crs/internal/job"
)

// functions are those of the templates.
var functions = template.FuncMap{
	"number": number, "counted": counted, "rate": rate, "span": span, "clock": clock, "class": classOf, "segments": segments,
	"percent": percent[int],
	"bytes":   func(n int64) string { return humanize.IBytes(uint64(n)) },
	"ago":     func(t time.Time) string { return span(time.Since(t)) },
	"seconds": func(s float64) string { return span(time.Duration(min(s, 1<<32)) * time.Second) },
	"millis":  func(ms int64) string { return span(time.Duration(ms) * time.Millisecond) },
	"states":  func() []job.State { return job.States },
	"inFarm":  func(c job.Counts) int { return c.In(job.InFarm...) },
	"waiting": func(c job.Counts) int { return c.In(job.Waiting...) },
	"failed":  func(c job.Counts) int { return c.In(job.Failed...) },
	"progress": func(c job.Counts) string { // rounded down, so that 100 % means all
		return fmt.Sprint(100*c.Finished()/max(c.Total(), 1), "%")
	},
	"reason":   shortReason,
	"timeLeft": productionTimeLeft,
}

func number(n int) string { return humanize.Comma(int64(n)) }

// rate has a decimal only where that matters.
func rate(x float64) string {
	if x > 0 && x < 10 {
		return fmt.Sprintf("%.1f", x)
	}
	return number(int(math.Round(x)))
}

func percent[N int | float64 | time.Duration](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return math.Round(1e4*float64(part)/float64(whole)) / 100
}

// span words a length of time in at most two units.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	two := func(large, small time.Duration, largeName, smallName string) string {
		if rest := d % large / small; rest > 0 && d < 10*large {
			return fmt.Sprintf("%d %s %d %s", d/large, largeName, rest, smallName)
		}
		return fmt.Sprintf("%d %s", d/large, largeName)
	}
	switch {
	case d < time.Second:
		return "<1 s"
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return two(time.Minute, time.Second, "min", "s")
	case d < day:
		return two(time.Hour, time.Minute, "h", "min")
	}
	return two(day, time.Hour, "d", "h")
}

// clock gives the date too, unless that is today's.
func clock(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format("Jan 2 15:04")
}

// counted gives "1 job" or "2,000 jobs".
func counted(n int, noun string) string { return english.Plural(n, noun, "") }
