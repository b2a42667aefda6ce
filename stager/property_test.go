package stager

import (
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"crs/internal/job"
)

// model is what a caller can know from its own calls and the plans. It drives two planners, which must agree.
type model struct {
	planners        [2]*Planner
	limits          Settings
	now             time.Time
	queues          map[string]Queue
	jobs            map[job.ID]Job
	admitted, ready map[job.ID]bool
	window, onDisk  map[File]bool
}

var (
	allFiles  = append(files("a bb ccc d ee fff g hhhhhhhhh"), File{"DCACHE", "a"})
	someFile  = rapid.SampledFrom(allFiles)
	someQueue = rapid.SampledFrom([]string{"p", "q", "r"})
	someID    = rapid.Map(rapid.IntRange(1, 25), func(n int) job.ID { return job.ID(n) })
)

func sizeOf(f File) int64 { return int64(len(f.Path)) }

func TestPlannerKeepsItsRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := Settings{
			Order: rapid.SampledFrom([]Order{ByTape, CRS}).Draw(t, "order"),
			Files: rapid.IntRange(0, 5).Draw(t, "files"), Bytes: rapid.Int64Range(0, 12).Draw(t, "bytes"),
			Lifetime: rapid.SampledFrom([]time.Duration{0, 3 * time.Hour}).Draw(t, "lifetime"),
		}
		m := &model{
			planners: [2]*Planner{NewPlanner(limits), NewPlanner(limits)}, limits: limits, now: noon,
			jobs: map[job.ID]Job{}, admitted: map[job.ID]bool{}, ready: map[job.ID]bool{},
			window: map[File]bool{}, onDisk: map[File]bool{},
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": m.add, "add more": m.add, "step": m.step, "arrive": m.arrive, "purge": m.purge, "": m.checkWanting,
			"wait": func(t *rapid.T) {
				for range rapid.IntRange(1, 50).Draw(t, "steps") {
					m.now = m.now.Add(10 * time.Minute)
					m.step(t)
				}
			},
			"remove": func(t *rapid.T) { m.remove(someID.Draw(t, "id")) },
			"queues": func(t *rapid.T) {
				m.setQueues(rapid.MapOf(someQueue, rapid.SampledFrom([]Queue{{1, false}, {3, false}, {1, true}})).Draw(t, "queues"))
			},
		})

		// Whatever happened, every job gets through, and nothing is left behind.
		m.setQueues(nil)
		for m.step(t); len(m.jobs) > 0; m.step(t) {
			if len(m.admitted) == 0 {
				m.deliver(allFiles) // a tape is stuck until a file comes from it, or a plan releases its last one
				m.step(t)
			}
			if len(m.admitted) == 0 {
				t.Fatalf("deadlock with %v", m.jobs)
			}
			m.remove(slices.Min(slices.Collect(maps.Keys(m.admitted))))
		}
		if p := m.planners[0]; p.window.used != (usage{}) || p.window.staging != (usage{}) || len(p.window.busy) > 0 || slices.ContainsFunc(allFiles, func(f File) bool { return p.backlog.find(f) != nil }) {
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
	j.Urgent = rapid.IntRange(0, 9).Draw(t, "urgent") == 5
	for _, f := range rapid.SliceOfN(someFile, 0, 4).Draw(t, "inputs") {
		j.Inputs = append(j.Inputs, Input{File: f, Place: Place{Tape: []string{"", "A", "B"}[f.Path[0]%3], Position: int64(f.Path[0]), Size: sizeOf(f)}, OnDisk: f.Path == "g"})
	}
	m.forget(j.ID)
	m.jobs[j.ID] = j
	for _, p := range m.planners {
		p.Add(j, m.now)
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

func (m *model) arrive(t *rapid.T) { m.deliver(rapid.SliceOf(someFile).Draw(t, "files")) }

func (m *model) deliver(files []File) {
	for _, f := range files {
		if m.window[f] {
			m.onDisk[f] = true
			for _, p := range m.planners {
				p.Arrived(f, m.now)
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
	plan := m.planners[0].Step(m.now)
	if twin := m.planners[1].Step(m.now); !reflect.DeepEqual(plan, twin) {
		t.Fatalf("the same calls gave %+v and %+v", plan, twin)
	}
	for _, id := range plan.Unready {
		if !m.ready[id] {
			t.Fatalf("job %d is no longer ready, and never was", id)
		}
		delete(m.ready, id)
	}
	for _, id := range plan.Withdraw {
		j := m.jobs[id]
		j.Admitted = false
		m.forget(id)
		m.jobs[id] = j
	}
	for _, f := range plan.Renew {
		if !m.onDisk[f] || slices.Contains(plan.Release, f) {
			t.Fatalf("%v is renewed, but was not on disk or is released", f)
		}
		delete(m.onDisk, f)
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
	for _, f := range allFiles {
		mayKeep := m.limits.Order == ByTape && len(m.wanting(f)) > 0
		if needed[f] && !m.window[f] || m.window[f] && !needed[f] && !mayKeep {
			t.Fatalf("the window has %v, but admitted jobs need %v", m.window, needed)
		}
	}
	if kept := slices.ContainsFunc(plan.Request, func(f File) bool { return !needed[f] }); kept && m.over(m.window) {
		t.Fatalf("files for later jobs take the window to %v", m.window)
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
		mayWait := m.queues[j.Queue].Paused || !covers(m.window, j) || len(j.Inputs) > 0 && m.planners[0].turn.draining() || m.planners[0].jobs.Get(id).blocked()
		if cause := m.planners[0].Why(id).Cause; (cause == Ready) != m.ready[id] || (cause == Ready || cause == Staging) != m.admitted[id] {
			t.Fatalf("job %d is said to wait because %v", id, m.planners[0].Why(id))
		}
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
		takesRoom := slices.ContainsFunc(j.Inputs, func(in Input) bool { return !needed[in.File] && (m.limits.Order == CRS || !m.window[in.File]) })
		excused := j.Admitted || len(needed) == 0 || !takesRoom
		maps.Copy(needed, filesOf(j))
		if !excused && m.over(needed) {
			t.Fatalf("job %d takes the window to %v, over %+v", id, needed, m.limits)
		}
	}
	return needed
}

func (m *model) over(window map[File]bool) bool {
	var bytes int64
	for f := range window {
		bytes += sizeOf(f)
	}
	return m.limits.Files > 0 && len(window) > m.limits.Files || m.limits.Bytes > 0 && bytes > m.limits.Bytes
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
