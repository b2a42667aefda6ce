package main

import (
	"slices"
	"testing"
	"time"

	"crs/stager"
	"crs/stager/sim"
)

// smaller has two fifths of the tapes, and keeps the drives and the window.
func smaller() *model { return newModel(1, 48, 1500) }

func play(t *testing.T, m *model) sim.Outcome {
	t.Helper()
	out, err := m.play(t.Context(), "planner")
	if err != nil {
		t.Fatal(err)
	}
	if out.Peak > m.window {
		t.Errorf("the window held %d files", out.Peak)
	}
	return out
}

func TestPlannerIsNearOnePass(t *testing.T) {
	for _, w := range standard {
		margin := 1.05
		if w.name == "eventbuild" || w.name == "overlay" {
			margin = 1.10
		}
		m := w.build(newModel(1, fullScale, 1500)) // on fewer tapes, the start and the end weigh too much
		if got, best := play(t, m).Duration, m.onePass().Duration; got.Hours() > margin*best.Hours() {
			t.Errorf("%s takes %v, and one pass %v", w.name, got, best)
		}
	}
}

func TestALargeWindowStaysFullForJobsThatDragManyTapes(t *testing.T) {
	m := pairs(newModel(1, fullScale, 20_000))
	rival, err := m.play(t.Context(), "carousel")
	if err != nil {
		t.Fatal(err)
	}
	if got := play(t, m).Duration; got.Hours() > 1.03*rival.Duration.Hours() {
		t.Errorf("the planner takes %v, and carousel %v", got, rival.Duration)
	}
}

func TestUnreadableTapeHoldsUpOnlyItsOwnJobs(t *testing.T) {
	m := scattered(smaller())
	m.Unreadable = map[int]time.Duration{}
	all := m.onePass().Duration
	for tape := range 16 {
		m.Unreadable[tape] = 40 * time.Hour
	}
	for i, at := range play(t, m).Starts {
		if tape := m.Files[m.Jobs[i].Files[0]].Tape; m.Unreadable[tape] == 0 && at > all {
			t.Fatalf("a job on tape %d starts after %v", tape, at)
		}
	}
}

func TestSlowFarmWastesNoFiles(t *testing.T) {
	m := scattered(newModel(1, 24, 20_000))
	m.Slots = 100
	out := play(t, m)
	if best := m.onePass().Duration; out.Wasted > 0 || out.Duration.Hours() > 1.02*best.Hours() {
		t.Errorf("%d files were purged unread in %v; the farm needs %v", out.Wasted, out.Duration, best)
	}
}

func TestUrgentJobGoesAheadOfTheCampaign(t *testing.T) {
	m := scattered(smaller())
	const at = 4 * time.Hour
	m.Jobs = append(m.Jobs, sim.Job{Files: m.spread(1, 1), Urgent: true, At: at})
	if wait := play(t, m).Starts[len(m.Jobs)-1] - at; wait > time.Hour {
		t.Errorf("it waited %v", wait)
	}
}

func TestPoorBargainDoesNotStarve(t *testing.T) {
	m := newModel(1, 60, 1500)
	m.Drives = 2
	for i := range ordered(m).Jobs {
		m.Jobs[i].At = time.Duration(i) * 5 * time.Second // faster than the drives read
	}
	const poor = 10_000
	m.Jobs[poor].Files = m.spread(1, 1)
	out := play(t, m)
	if wait := out.Starts[poor] - m.Jobs[poor].At; wait > 30*time.Hour {
		t.Errorf("it waited %v of the campaign's %v", wait, out.Duration)
	}
}

func TestSharesReachTape(t *testing.T) {
	m := scattered(newModel(1, fullScale, 1500))
	m.Queues = map[string]stager.Queue{"big": {Weight: 3}, "small": {Weight: 1}}
	for i, j := range m.Jobs {
		m.Jobs[i].Queue = []string{"big", "small"}[m.Files[j.Files[0]].Tape%2]
	}
	started := map[string]float64{}
	for i, at := range play(t, m).Starts {
		if at < 15*time.Hour {
			started[m.Jobs[i].Queue]++
		}
	}
	if share := started["big"] / (started["big"] + started["small"]); share < 0.72 || share > 0.78 {
		t.Errorf("the queue with three quarters of the weight started %.3f of the jobs", share)
	}
}

func TestForecastAgreesWithTheBenchmark(t *testing.T) {
	m := scattered(smaller())
	var jobs []stager.Job
	for _, j := range m.Jobs {
		jobs = append(jobs, stager.Job{Inputs: []stager.Input{m.Files[j.Files[0]].Input}})
	}
	got, err := sim.Forecast(t.Context(), slices.Values(jobs), stager.Settings{Files: m.window, Lifetime: m.Lifetime}, nil, m.Site)
	out := play(t, m)
	want := sim.Result{Jobs: len(jobs), Files: len(jobs), Tapes: m.scale, Mounts: out.Mounts, Bytes: int64(len(jobs)) * fileSize, Duration: out.Duration}
	if err != nil || got != want {
		t.Errorf("forecast %+v, %v; want %+v", got, err, want)
	}
}

// A library that takes longer over the window than the cache keeps a file must still get through it.
func TestSlowLibraryStillFinishes(t *testing.T) {
	m := eventbuild(newModel(1, 16, 10_000))
	m.Drives, m.Lifetime = 1, 12*time.Hour
	if got, best := play(t, m).Duration, m.onePass().Duration; got > best*3/2 {
		t.Errorf("it takes %v, and one pass %v", got, best)
	}
}

// hurried is a planner whose clock shows a fraction of the library's time, as with tapesim's --speed.
type hurried struct {
	*stager.Planner
	speed int64
}

func (h hurried) clock(now time.Time) time.Time { return time.Unix(0, now.UnixNano()/h.speed) }

func (h hurried) Add(j stager.Job, now time.Time)      { h.Planner.Add(j, h.clock(now)) }
func (h hurried) Arrived(f stager.File, now time.Time) { h.Planner.Arrived(f, h.clock(now)) }
func (h hurried) Step(now time.Time) stager.Plan       { return h.Planner.Step(h.clock(now)) }

func TestUrgentTapeGoesNextAtAnySpeed(t *testing.T) {
	for _, speed := range []int64{1, 25, 1000} {
		for _, tapes := range []int{2, 3} {
			m := newModel(1, tapes, 40)
			m.Drives = 2
			for range tapes {
				for n := range 400 {
					m.Jobs = append(m.Jobs, sim.Job{Files: []int{m.file(n, int64(n)*fileSize, fileSize)}})
				}
				m.tapes++
			}
			const at = 3 * time.Minute
			m.Jobs = append(m.Jobs, sim.Job{Files: m.spread(1, 1), Urgent: true, At: at})
			out, err := sim.Run(t.Context(), &m.Campaign, hurried{stager.NewPlanner(stager.Settings{Files: m.window}), speed}, m.Conditions)
			if err != nil {
				t.Fatal(err)
			}
			wait := out.Starts[len(m.Jobs)-1] - at
			t.Logf("speed %d, %d tapes: it waited %v", speed, tapes, wait)
			if wait > 12*time.Minute { // a tape takes 74
				t.Fail()
			}
		}
	}
}

func TestTricklingJobsKeepUpWithTheCarousel(t *testing.T) {
	m := scattered(newModel(1, fullScale, 20_000))
	arriving(m)
	rival, err := m.play(t.Context(), "carousel")
	if got := play(t, m).Duration; err != nil || got.Hours() > 1.02*rival.Duration.Hours() {
		t.Errorf("it takes %v, and the carousel %v (%v)", got, rival.Duration, err)
	}
}
