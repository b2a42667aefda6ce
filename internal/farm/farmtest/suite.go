package farmtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"crs/internal/farm"
	"crs/internal/spool"
	"crs/jobfile"
)

// Run checks a farm against the contract of farm.Farm.
func Run(t *testing.T, open Open) {
	for name, test := range map[string]func(*testing.T, Open){
		"Slots":                hasSlots,
		"FilesComeBack":        filesComeBack,
		"ParkedWaits":          parkedWaits,
		"RunsOnce":             runsOnce,
		"RemoveAsksFirst":      removeAsksFirst,
		"RemoveInsists":        removeInsists,
		"CrashLeavesStderr":    crashLeavesStderr,
		"KilledLeavesNoChild":  killedLeavesNoChild,
		"OthersAreLeftAlone":   othersAreLeftAlone,
		"CursorSurvivesReopen": cursorSurvivesReopen,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open)
		})
	}
}

func hasSlots(t *testing.T, open Open) {
	if slots, err := NewRig(t, open).Slots(t.Context()); err != nil || slots.Total < 1 || slots.Free > slots.Total {
		t.Errorf("Slots = %v, %v", slots, err)
	}
}

func filesComeBack(t *testing.T, open Open) {
	r := NewRig(t, open)
	var attempts []*Attempt
	for i := range 3 {
		script := fmt.Sprintf("echo result %d >%s; echo log %[1]d >%[3]s; exit %[1]d", i, spool.ResultFile, spool.LogFile)
		attempts = append(attempts, r.Prepare(script, jobfile.Resources{CPUs: i}))
	}
	r.Must(r.Release(t.Context(), r.Park(attempts...)))
	for i, a := range attempts {
		if start := r.AwaitEvent(a, farm.Running); start.Machine == "" {
			t.Errorf("no machine in %v", start)
		}
		if end := r.AwaitEvent(a, farm.Ended); !strings.Contains(end.Reason, fmt.Sprint(i)) {
			t.Errorf("no exit status %d in %v", i, end)
		}
		if got := a.File(spool.ResultFile) + a.File(spool.LogFile); got != fmt.Sprintf("result %d\nlog %[1]d\n", i) {
			t.Errorf("attempt %d brought back %q", i, got)
		}
	}
}

func parkedWaits(t *testing.T, open Open) {
	r := NewRig(t, open)
	waits, runs := r.Prepare("note ran", jobfile.Resources{}), r.Prepare("note ran", jobfile.Resources{})
	tickets := r.Park(waits, runs)
	r.Farm = open(t, r.Dir, r.Runner)
	r.Must(r.Release(t.Context(), tickets[1:]))
	r.AwaitEnd(runs)
	if row := r.Listed(waits); row.Status != farm.Parked {
		t.Errorf("listed as %v", row)
	}
	r.Stop(waits)
	r.Must(r.Release(t.Context(), tickets))
	if len(waits.Notes()) != 0 || len(runs.Notes()) != 1 || r.Listed(waits).Status != "" {
		t.Errorf("the parked one noted %v and the released one %v", waits.Notes(), runs.Notes())
	}
}

func runsOnce(t *testing.T, open Open) {
	r := NewRig(t, open)
	a := r.Start("note $$; exec sleep 600")
	r.AwaitPID(a)
	r.Must(r.Release(t.Context(), []farm.Ticket{a.Ticket, a.Ticket}))
	if row := r.Listed(a); row.Status != farm.Running || row.Machine == "" {
		t.Errorf("listed as %v", row)
	}
	r.Stop(a)
	if len(a.Notes()) != 1 {
		t.Errorf("it ran as %v", a.Notes())
	}
}

func removeAsksFirst(t *testing.T, open Open) {
	r := NewRig(t, open)
	a := r.Start("trap 'sleep 1; note tidied; exit' TERM; note $$; sleep 600 & wait")
	r.AwaitPID(a)
	r.Farm = open(t, r.Dir, r.Runner)
	r.Stop(a)
	if !slices.Contains(a.Notes(), "tidied") {
		t.Error("the runner had no time to tidy up")
	}
}

func removeInsists(t *testing.T, open Open) {
	r := NewRig(t, open)
	a := r.Start("trap '' TERM; note $$; exec sleep 600")
	pid := r.AwaitPID(a)
	r.Stop(a)
	if Alive(pid) {
		t.Error("the runner is still running")
	}
}

func crashLeavesStderr(t *testing.T, open Open) {
	r := NewRig(t, open)
	a := r.Start("echo last words >&2; kill -9 $$")
	if end := r.AwaitEnd(a); !strings.Contains(end.Reason, "signal 9") || a.File(farm.StderrFile) != "last words\n" {
		t.Errorf("ended as %v, with %q", end, a.File(farm.StderrFile))
	}
}

func killedLeavesNoChild(t *testing.T, open Open) {
	r := NewRig(t, open)
	a := r.Start("setsid sleep 600 & note $!; sleep 1; kill -9 $$")
	child := r.AwaitPID(a)
	r.AwaitEnd(a)
	if Alive(child) {
		t.Error("the runner's child is still running")
	}
}

func othersAreLeftAlone(t *testing.T, open Open) {
	ours, theirs := NewRig(t, open), NewRig(t, open)
	a := theirs.Prepare("", jobfile.Resources{})
	tickets := append(theirs.Park(a), "999999.0", "", "..", "1.0 || true")
	ours.Must(ours.Release(t.Context(), tickets))
	ours.Must(ours.Remove(t.Context(), tickets))
	if rows, err := ours.List(t.Context()); err != nil || len(rows) != 0 {
		t.Errorf("List = %v, %v", rows, err)
	}
	if row := theirs.Listed(a); row.Status != farm.Parked {
		t.Errorf("the other installation's attempt is now %v", row)
	}
	theirs.Stop(a)
}

func cursorSurvivesReopen(t *testing.T, open Open) {
	r := NewRig(t, open)
	r.AwaitEnd(r.Start(""))
	_, cursor, err := r.Events(t.Context(), "")
	r.Must(err)
	r.Farm = open(t, r.Dir, r.Runner)
	second := r.Start("")
	r.AwaitEnd(second)
	events, _, err := r.Events(t.Context(), cursor)
	r.Must(err)
	if len(events) == 0 || slices.ContainsFunc(events, func(e farm.Report) bool { return e.Ticket != second.Ticket }) {
		t.Errorf("want only the events of %s, got %v", second.Ticket, events)
	}
}
