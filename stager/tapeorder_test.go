package stager

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"crs/internal/job"
)

// onTape is a job with one file, whose position is the job's id.
func onTape(id job.ID, tape string) Job {
	return Job{ID: id, Inputs: []Input{{File: hpss(fmt.Sprint(id)), Place: Place{Tape: tape, Position: int64(id), Size: 4e9}}}}
}

func TestUnknownPositionsFollowCRSRulesThenPaths(t *testing.T) {
	for want, jobs := range map[string][]string{
		"a b c":   {"c", "b", "a"},
		"c b a":   {"a", "b", "b", "c", "c", "c"},
		"m z a b": {"a", "b", "m", "m", "m", "m z"},
	} {
		if got := plannerOf(Settings{}, jobs...).Step(noon).Request; !slices.Equal(got, files(want)) {
			t.Errorf("%q requests %v, want %s", jobs, got, want)
		}
	}
}

func TestReasonsAndUrgency(t *testing.T) {
	p := NewPlanner(Settings{Files: 2})
	for id, tape := range []string{"A", "A", "A", "A", "A", "A", "B"} {
		p.Add(onTape(job.ID(id+1), tape), noon)
	}
	wantStep(t, p, Plan{Admit: ids{1, 2}, Request: files("1 2")})
	wantWhy(t, p, 5, "tape A has been asked for and is awaited, with 2 jobs ahead of it; the staging window is full (staging.window_files = 2)")
	wantWhy(t, p, 3, "the staging window is full (staging.window_files = 2)")
	wantWhy(t, p, 7, "tape B waits for its turn: 1 tape is being read first; the staging window is full (staging.window_files = 2)")
	p.Arrived(hpss("1"), noon)
	wantStep(t, p, Plan{Ready: ids{1}})
	for id, want := range map[job.ID]Reason{
		1: {Cause: Ready}, 2: {Cause: Staging, Tape: "A", Files: 1}, 3: {Cause: FilesFull, Tape: "A", FileLimit: 2},
		5: {Cause: TapeBusy, Tape: "A", Ahead: 2, FileLimit: 2}, 7: {Cause: TapeWaits, Tape: "B", Ahead: 1, FileLimit: 2}, 9: {},
	} {
		if got := p.Why(id); got != want {
			t.Errorf("job %d waits because %v, want %v", id, got, want)
		}
	}

	urgent := onTape(8, "C")
	urgent.Urgent = true
	p.Add(urgent, noon)
	p.Remove(1)
	wantStep(t, p, Plan{Admit: ids{8}, Request: files("8"), Release: files("1")})
}

func TestExpiredFileIsRenewed(t *testing.T) {
	p := plannerOf(Settings{Lifetime: time.Hour}, "a")
	p.Step(noon)
	p.Arrived(hpss("a"), noon)
	wantStep(t, p, Plan{Ready: ids{1}})
	if plan := p.Step(noon.Add(time.Hour)); !slices.Equal(plan.Renew, files("a")) || !slices.Equal(plan.Unready, ids{1}) {
		t.Errorf("plan %+v, want the file renewed and the job unready", plan)
	}
}

func wantWhy(t *testing.T, p *Planner, id job.ID, want string) {
	t.Helper()
	if got := p.Why(id).String(); got != want {
		t.Errorf("job %d waits because %q, want %q", id, got, want)
	}
}

func TestReasonOfAJobThatTheFrontHasPassed(t *testing.T) {
	p := NewPlanner(Settings{Bytes: 4 << 30})
	p.Add(onTape(2, "A"), noon)
	p.Add(onTape(3, "A"), noon)
	p.Step(noon)
	p.Add(onTape(1, "A"), noon)
	wantWhy(t, p, 1, "the pass along tape A is beyond its file, so it waits for the next; the staging window is full (staging.window_size = 4.0 GiB)")
}

func TestUrgentTapeThatNeverStartsHoldsBackOthersOnlyForAWhile(t *testing.T) {
	p := NewPlanner(Settings{Files: 3})
	for id := range job.ID(9) {
		p.Add(onTape(id+1, "A"), noon)
	}
	urgent := onTape(10, "B")
	urgent.Urgent = true
	p.Add(urgent, noon)
	now := noon.Add(time.Second)
	for _, id := range p.Step(noon).Admit[1:] {
		p.Arrived(hpss(fmt.Sprint(id)), now)
		p.Step(now)
		p.Remove(id)
	}
	if got := p.Step(now).Admit; len(got) > 1 { // the one whose turn had come
		t.Errorf("%v are admitted while the urgent job waits", got)
	}
	if got := p.Step(now.Add(longestGap)).Admit; len(got) == 0 {
		t.Error("nothing is admitted, though nothing arrives")
	}
}
