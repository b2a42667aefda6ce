package submitd

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"crs/stager"
)

func TestFilesSetAsideAreATroubleWhileJobsWaitForThem(t *testing.T) {
	now, j := time.Unix(0, 0), &tracked{id: 1}
	s := &scheduler{now: now}
	s.jobs.Put(1, j)
	tape := &tapeSystem{aside: map[string]*aside{}}
	for i := range 14 {
		tape.aside[fmt.Sprint(i)] = &aside{asks: 2, tape: fmt.Sprint("T", i/2), why: "media error", until: now.Add(time.Hour), jobs: []*tracked{j}}
	}
	if got := fmt.Sprint(s.asideTrouble(tape)); !strings.Contains(got, "tapes T0, T1, T2, T3, T4 and 2 more") || !strings.HasSuffix(got, "media error") {
		t.Errorf("got %s", got)
	}
	s.jobs.Delete(1)
	if err := s.asideTrouble(tape); err != nil {
		t.Errorf("with its job killed, got %v", err)
	}
}

func TestAnHourWithoutAnArrivalIsATrouble(t *testing.T) {
	start, tape := time.Unix(0, 0), &tapeSystem{store: "HPSS"}
	s := &scheduler{planner: stager.NewPlanner(stager.Settings{Files: 2})}
	a, b := stager.File{Store: "HPSS", Path: "/a"}, stager.File{Store: "HPSS", Path: "/b"}
	s.planner.Add(stager.Job{ID: 1, Inputs: []stager.Input{{File: a, Place: stager.Place{Tape: "T1"}}, {File: b}}}, start)
	s.planner.Step(start)
	if s.now = start.Add(59 * time.Minute); s.silenceTrouble(tape) != nil {
		t.Error("a trouble within the hour")
	}
	if s.now = start.Add(time.Hour); !strings.HasSuffix(fmt.Sprint(s.silenceTrouble(tape)), "requested from tape T1") {
		t.Errorf("got %v", s.silenceTrouble(tape))
	}
	if s.planner.Arrived(b, s.now); s.silenceTrouble(tape) != nil {
		t.Error("a trouble after an arrival")
	}
}
