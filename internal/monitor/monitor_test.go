package monitor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"crs/internal/job"
	"crs/schema"
)

func TestAPageDoesNotWaitForASlowReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, taken := &server{ctx: t.Context()}, 0
		var g gauge[int]
		var failure error
		look := func(after time.Duration, want string) {
			t.Helper()
			time.Sleep(after)
			v := s.newVisit(nil, httptest.NewRequest(http.MethodGet, "/", nil))
			value := g.read(v, "", time.Second, func(context.Context) (int, error) {
				time.Sleep(5 * time.Second)
				taken++
				return taken, failure
			})
			got := "none"
			if value != nil {
				got = fmt.Sprint(*value, " of age ", v.Age.Truncate(time.Second))
			}
			if got = fmt.Sprint(got, ", pending ", v.Pending, v.Errors); got != want || time.Since(v.Now) > patience {
				t.Errorf("got %s after %s, want %s", got, time.Since(v.Now), want)
			}
		}
		look(0, "none, pending true []")
		look(time.Second, "none, pending true []")
		look(30*time.Second, "1 of age 31s, pending false []")
		look(30*time.Second, "1 of age 1m1s, pending true []")
		look(6*time.Second, "2 of age 6s, pending false []")
		s.actedAt.Store(time.Now().UnixNano())
		failure = errors.New("outage")
		look(0, "2 of age 6s, pending true []")
		look(6*time.Second, "2 of age 12s, pending false [outage]")
	})
}

// history has a sample for each minute up to now, of the jobs that run and that have finished.
func history(now time.Time, pairs ...[2]int) (samples []schema.Sample) {
	for i, p := range pairs {
		at := now.Add(time.Duration(i+1-len(pairs)) * time.Minute)
		samples = append(samples, schema.Sample{At: at, Counts: map[job.State]int{job.Running: p[0]}, Finished: int64(p[1])})
	}
	return samples
}

func TestRateLeavesOutAnIdleFarm(t *testing.T) {
	now := time.Now()
	samples := history(now, [2]int{9, 0}, [2]int{0, 500}, [2]int{0, 500}, [2]int{110, 510}, [2]int{100, 520})
	c := census{Counts: samples[4].Counts, PerHour: recentRate(samples, now)}
	if got := rate(c.PerHour) + ", " + c.TimeLeft(); got != "600, 10 min" {
		t.Errorf("got %s", got)
	}
	if got := recentRate(samples, now.Add(2*time.Hour)); got != 0 {
		t.Errorf("two hours after the last sample, got %g", got)
	}
}

func TestChartsAreToScale(t *testing.T) {
	now := time.Now()
	samples := history(now, [2]int{400, 0}, [2]int{200, 10}, [2]int{100, 20})
	states := stateChart(samples, samples[2].Counts, now, time.Hour)
	if got := fmt.Sprint(states.Scale, states.Areas[2]); got != "[400 300 200 100 0] {farm 0,0.00 50,50.00 100,75.00 100,100.00 50,100.00 0,100.00}" {
		t.Errorf("got %s", got)
	}
	throughput := throughputChart(samples, now, time.Hour)
	for _, b := range throughput.Bars {
		if !strings.HasSuffix(b.Tip, "\n600 an hour") || b.Height != 75 || throughput.Scale[0] != "800" {
			t.Errorf("got %+v on the scale %v", b, throughput.Scale)
		}
	}
}

func TestACellShowsItsWorstRow(t *testing.T) {
	var m rowMap
	m.add("p", []schema.RowState{{ID: "a&b", Job: 1, State: job.Done}, {ID: "c", Job: 2, State: job.Error}, {ID: "d", Job: 3, State: job.Running}})
	if want := (cell{"failed", "a&b to d\nDone: 1\nFailed: 1\nIn the farm: 1", "productions/p?from=a%26b"}); m.Cells[0] != want {
		t.Errorf("got %q", m.Cells[0])
	}
}

func TestMapGoesByTheNumbersInIDs(t *testing.T) {
	var rows []schema.RowState
	for id := range strings.FieldsSeq("007 1 10 2 7 f1.10 f1.9 f10 g") {
		rows = append(rows, schema.RowState{ID: id})
	}
	for from, want := range map[string]string{"": "1 2 007 7 10 f1.9 f1.10 f10 g", "7": "7 10 f1.9 f1.10 f10 g", "f2": "f10 g"} {
		m, err := mapPart(byNumbers(rows), "p", from)
		var got []string
		for _, c := range m.Cells {
			got = append(got, strings.TrimSuffix(c.Tip, ": "))
		}
		if strings.Join(got, " ") != want || err != nil {
			t.Errorf("from %q: got %v, %v", from, got, err)
		}
	}
}

func TestTailIsWholeLinesOfText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(strings.Repeat("x", 2*logShown)+"\n\x1b[31mred\x1b[0m \xff\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, cut, err := tail(path); text != "red \uFFFD\n" || !cut || err != nil {
		t.Errorf("got %.80q, %v, %v", text, cut, err)
	}
}
