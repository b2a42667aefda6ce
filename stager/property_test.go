package stager

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"crs/internal/job"
)

// model is what a caller can know from its own calls and the plans. It drives two planners, which must agree.
type model struct {
	planners        [2]*Planner
	limits          Settings
	queues          map[string]Queue
	jobs            map[job.ID]Job
	admitted, ready map[job.ID]bool
	window, onDisk  map[File]bool
}

var (
	someFile  = rapid.SampledFrom(append(files("a bb ccc d ee fff g hhhhhhhhh"), File{"DCACHE", "a"}))
	someQueue = rapid.SampledFrom([]string{"p", "q", "r"})
	someID    = rapid.Map(rapid.IntRange(1, 25), func(n int) job.ID { return job.ID(n) })
)

func sizeOf(f File) int64 { return int64(len(f.Path)) }

func TestPlannerKeepsItsRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := Settings{Order: CRS, Files: rapid.IntRange(0, 5).Draw(t, "files"), Bytes: rapid.Int64Range(0, 12).Draw(t, "bytes")}
		m := &model{
			planners: [2]*Planner{NewPlanner(limits), NewPlanner(limits)}, limits: limits,
			jobs: map[job.ID]Job{}, admitted: map[job.ID]bool{}, ready: map[job.ID]bool{},
			window: map[File]bool{}, onDisk: map[File]bool{},
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": m.add, "add more": m.add, "step": m.step, "arrive": m.arrive, "purge": m.purge, "": m.checkWanting,
			"remove": func(t *rapid.T) { m.remove(someID.Draw(t, "id")) },
			"queues": func(t *rapid.T) {
				m.setQueues(rapid.MapOf(someQueue, rapid.SampledFrom([]Queue{{1, false}, {3, false}, {1, true}})).Draw(t, "queues"))
			},
		})

		// Whatever happened, every job gets through, and nothing is left behind.
		m.setQueues(nil)
		for m.step(t); len(m.jobs) > 0; m.step(t) {
			if len(m.admitted) == 0 {
				t.Fatalf("deadlock with %v", m.jobs)
			}
			m.remove(slices.Min(slices.Collect(maps.Keys(m.admitted))))
		}
		if p := m.planners[0]; p.window.used != (usage{}) {
			t.Fatalf("left behind: %+v", p)
		}
	})
}

func (m *model) setQueues(queues map[string]Queue) {
	m.queues = queues
	for _, p := range m.planners {
		p.SetQueues(queues)
	}
}

func (m *model) add(t *rapid.T) {
	j := Job{ID: someID.Draw(t, "id"), Queue: someQueue.Draw(t, "queue"), Admitted: rapid.IntRange(0, 9).Draw(t, "restart") == 5}
	for _, f := range rapid.SliceOfN(someFile, 0, 4).Draw(t, "inputs") {
		j.Inputs = append(j.Inputs, Input{File: f, Place: Place{Size: sizeOf(f)}})
	}
	m.forget(j.ID)
	m.jobs[j.ID] = j
	for _, p := range m.planners {
		p.Add(j, noon)
	}
}

func (m *model) forget(id job.ID) {
	delete(m.jobs, id)
	delete(m.admitted, id)
	delete(m.ready, id)
}

func (m *model) remove(id job.ID) {
	m.forget(id)
	for _, p := range m.planners {
		p.Remove(id)
	}
}

func (m *model) arrive(t *rapid.T) {
	for _, f := range rapid.SliceOf(someFile).Draw(t, "files") {
		if m.window[f] {
			m.onDisk[f] = true
			for _, p := range m.planners {
				p.Arrived(f, noon)
			}
		}
	}
}

func (m *model) purge(t *rapid.T) {
	f := someFile.Draw(t, "file")
	want := slices.DeleteFunc(m.wanting(f), func(id job.ID) bool { return !m.ready[id] })
	for _, p := range m.planners {
		if got := p.Purged(f); !slices.Equal(got, want) {
			t.Fatalf("Purged = %v, want %v", got, want)
		}
	}
	delete(m.onDisk, f)
	for _, id := range want {
		delete(m.ready, id)
	}
}

func (m *model) wanting(f File) (list ids) {
	for id, j := range m.jobs {
		if filesOf(j)[f] {
			list = append(list, id)
		}
	}
	slices.Sort(list)
	return list
}

func (m *model) checkWanting(t *rapid.T) {
	f := someFile.Draw(t, "file")
	if got, want := m.planners[0].Wanting(f), m.wanting(f); !slices.Equal(got, want) {
		t.Fatalf("Wanting = %v, want %v", got, want)
	}
}

func (m *model) step(t *rapid.T) {
	plan := m.planners[0].Step(noon)
	if twin := m.planners[1].Step(noon); !reflect.DeepEqual(plan, twin) {
		t.Fatalf("the same calls gave %+v and %+v", plan, twin)
	}
	needed := m.checkAdmissions(t, plan.Admit)
	for _, f := range plan.Request {
		if m.window[f] {
			t.Fatalf("%v is requested twice", f)
		}
		m.window[f] = true
	}
	for _, f := range plan.Release {
		if !m.window[f] || slices.Contains(plan.Request, f) {
			t.Fatalf("%v is released, but was not in the window", f)
		}
		delete(m.window, f)
		delete(m.onDisk, f)
	}
	if !maps.Equal(m.window, needed) {
		t.Fatalf("the window has %v, but admitted jobs need %v", m.window, needed)
	}
	for _, id := range plan.Ready {
		if m.ready[id] || !m.admitted[id] {
			t.Fatalf("job %d is ready twice, or without being admitted", id)
		}
		m.ready[id] = true
	}
	for id, j := range m.jobs {
		if want := m.admitted[id] && covers(m.onDisk, j); m.ready[id] != want {
			t.Fatalf("job %d: ready is %v, want %v", id, m.ready[id], want)
		}
		mayWait := m.queues[j.Queue].Paused || !covers(m.window, j) || len(j.Inputs) > 0 && m.planners[0].turn.draining()
		if !m.admitted[id] && (j.Admitted || !mayWait) {
			t.Fatalf("job %d should have been admitted", id)
		}
	}
}

// checkAdmissions returns the files that admitted jobs now need.
func (m *model) checkAdmissions(t *rapid.T, admit ids) map[File]bool {
	needed := map[File]bool{}
	for id := range m.admitted {
		maps.Copy(needed, filesOf(m.jobs[id]))
	}
	for _, id := range admit {
		j, known := m.jobs[id]
		if !known || m.admitted[id] || m.queues[j.Queue].Paused && !j.Admitted {
			t.Fatalf("job %d is admitted, but is unknown, paused or admitted already", id)
		}
		m.admitted[id] = true
		excused := j.Admitted || len(needed) == 0 || covers(needed, j)
		maps.Copy(needed, filesOf(j))
		var bytes int64
		for f := range needed {
			bytes += sizeOf(f)
		}
		if l := m.limits; !excused && (l.Files > 0 && len(needed) > l.Files || l.Bytes > 0 && bytes > l.Bytes) {
			t.Fatalf("job %d takes the window to %v, over %+v", id, needed, l)
		}
	}
	return needed
}

func filesOf(j Job) map[File]bool {
	set := map[File]bool{}
	for _, in := range j.Inputs {
		set[in.File] = true
	}
	return set
}

func covers(set map[File]bool, j Job) bool {
	return !slices.ContainsFunc(j.Inputs, func(in Input) bool { return !set[in.File] })
}
