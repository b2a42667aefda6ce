package stager

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"crs/internal/job"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

type ids = []job.ID

func hpss(path string) File { return File{"HPSS", path} }

func files(paths string) (list []File) {
	for path := range strings.FieldsSeq(paths) {
		list = append(list, hpss(path))
	}
	return list
}

func newJob(id job.ID, queue, paths string) Job {
	j := Job{ID: id, Queue: queue}
	for _, f := range files(paths) {
		j.Inputs = append(j.Inputs, Input{File: f, Place: Place{Size: 10}})
	}
	return j
}

// plannerOf holds jobs numbered from 1, each given as its paths.
func plannerOf(limits Settings, jobs ...string) *Planner {
	p := NewPlanner(limits)
	for i, paths := range jobs {
		p.Add(newJob(job.ID(i+1), "q", paths), noon)
	}
	return p
}

func wantStep(t *testing.T, p *Planner, want Plan) {
	t.Helper()
	if got := p.Step(noon); !reflect.DeepEqual(got, want) {
		t.Fatalf("plan %+v, want %+v", got, want)
	}
}

func TestCRSOrder(t *testing.T) {
	for name, c := range map[string]struct {
		jobs    []string
		admit   ids
		request string
	}{
		"by id":                   {[]string{"c", "b", "a"}, ids{1, 2, 3}, "c b a"},
		"most wanted first":       {[]string{"a", "b", "b", "c", "c", "c"}, ids{4, 5, 6, 2, 3, 1}, "c b a"},
		"and first within a job":  {[]string{"a b", "b"}, ids{1, 2}, "b a"},
		"a repeat is one want":    {[]string{"a", "b b b"}, ids{1, 2}, "a b"},
		"partly staged first":     {[]string{"a", "a", "a x", "b", "b", "x y"}, ids{1, 2, 3, 6, 4, 5}, "a x y b"},
		"all share a calibration": {[]string{"c a", "c b", "c d", "c d"}, ids{1, 3, 4, 2}, "c a d b"},
	} {
		t.Run(name, func(t *testing.T) {
			wantStep(t, plannerOf(Settings{Order: CRS}, c.jobs...), Plan{Admit: c.admit, Request: files(c.request)})
		})
	}
}

func TestFileNeededAgainStaysOnDisk(t *testing.T) {
	p := plannerOf(Settings{Order: CRS, Files: 1}, "a", "b")
	wantStep(t, p, Plan{Admit: ids{1}, Request: files("a")})
	p.Arrived(hpss("a"), noon)
	wantStep(t, p, Plan{Ready: ids{1}})
	p.Remove(1)
	p.Add(newJob(3, "q", "a"), noon)
	wantStep(t, p, Plan{Admit: ids{3}, Ready: ids{3}})
	p.Remove(3)
	wantStep(t, p, Plan{Admit: ids{2}, Request: files("b"), Release: files("a")})
}

func TestBigJobOutlastsAStreamOfFreeOnes(t *testing.T) {
	for _, big := range []string{"x y", "x y z"} { // the size of the window, and more
		p := plannerOf(Settings{Order: CRS, Bytes: 20}, "a", big)
		wantStep(t, p, Plan{Admit: ids{1}, Request: files("a")})
		p.Add(newJob(3, "q", "a"), noon)
		wantStep(t, p, Plan{Admit: ids{3}})
		p.Remove(1)
		p.Add(newJob(4, "q", "a"), noon)
		p.Add(newJob(5, "q", ""), noon)
		wantStep(t, p, Plan{Admit: ids{5}, Ready: ids{5}})
		p.Remove(3)
		wantStep(t, p, Plan{Admit: ids{2}, Request: files(big), Release: files("a")})
	}
}

func TestQueuesShareByWeight(t *testing.T) {
	for window, want := range map[int]map[string]int{40: {"big": 30, "small": 10}, 4: {"big": 3, "small": 1}} {
		p := NewPlanner(Settings{Order: CRS, Files: window})
		p.SetQueues(map[string]Queue{"big": {Weight: 3}, "small": {Weight: 1}, "paused": {Weight: 9, Paused: true}})
		queueOf := func(id job.ID) string { return []string{"small", "big", "paused", "unknown"}[id/1000] }
		var held ids
		for id := range job.ID(4000) {
			p.Add(newJob(id, queueOf(id), fmt.Sprint(id)), noon)
			if id == 999 { // one queue fills the window before the others come
				held = p.Step(noon).Admit
			}
		}
		for range 3 * window {
			p.Remove(held[0])
			held = append(held[1:], p.Step(noon).Admit...)
		}
		got := map[string]int{}
		for _, id := range held {
			got[queueOf(id)]++
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("a window of %d holds %v, want %v", window, got, want)
		}
	}
}

func TestQueuesTakeTurnsAtAWindowOfOne(t *testing.T) {
	p := plannerOf(Settings{Order: CRS, Files: 1}, "a", "b", "c")
	p.Add(newJob(4, "r", "d"), noon)
	var order ids
	for i := range 4 {
		order = append(order, p.Step(noon).Admit...)
		p.Remove(order[i])
	}
	if want := (ids{1, 4, 2, 3}); !slices.Equal(order, want) {
		t.Errorf("order %v, want %v", order, want)
	}
}

// BenchmarkMillionJobs times one job's passage, with a million waiting that each have a file of their own.
func BenchmarkMillionJobs(b *testing.B) {
	for name, c := range map[string]struct {
		shared string
		tapes  job.ID
	}{"alone": {"", 1300}, "sharing": {" /calibration", 1300}, "sparse": {"", 20_000}, "unlocated": {}} {
		b.Run(name, func(b *testing.B) {
			p := NewPlanner(Settings{Files: 5000, Lifetime: 24 * time.Hour})
			var last job.ID
			add := func() {
				last++
				j := newJob(last, "q", fmt.Sprintf("/home/starsink/raw/daq/2026/st_physics_%09d.daq%s", last*7919%1_000_003, c.shared))
				if c.tapes > 0 {
					j.Inputs[0].Place = Place{Tape: fmt.Sprint(last % c.tapes), Position: int64(last / c.tapes), Size: 4e9}
				}
				p.Add(j, noon)
			}
			for range 1_000_000 {
				add()
			}
			start := time.Now()
			plan := p.Step(noon)
			first := time.Since(start)
			held := plan.Admit
			for b.Loop() {
				for _, f := range plan.Request {
					p.Arrived(f, noon)
				}
				p.Remove(held[0])
				add()
				plan = p.Step(noon)
				held = append(held[1:], plan.Admit...)
			}
			b.ReportMetric(first.Seconds()*1000, "ms/first-step")
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB")
			runtime.KeepAlive(p)
		})
	}
}
