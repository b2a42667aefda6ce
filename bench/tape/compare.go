package main

import (
	"context"
	"fmt"
	"time"

	"crs/internal/tapesim/library"
	"crs/stager"
	"crs/stager/sim"
)

var rules = []string{"planner", "onepass", "fifo", "crs", "carousel"}

// compare returns a result for each of the rules.
func compare(ctx context.Context, workload string, m *model) (row []result, err error) {
	for _, rule := range rules {
		out, err := m.play(ctx, rule)
		if err != nil {
			return nil, fmt.Errorf("%s with %s: %w", workload, rule, err)
		}
		if out.Peak > m.window && m.window >= m.mostInputs() {
			return nil, fmt.Errorf("%s with %s: the window held %d files", workload, rule, out.Peak)
		}
		row = append(row, result{workload, rule, out.Duration.Hours(), out.Mounts})
	}
	return row, nil
}

func (m *model) mostInputs() (most int) {
	for _, j := range m.Jobs {
		most = max(most, len(j.Files))
	}
	return most
}

func (m *model) play(ctx context.Context, name string) (sim.Outcome, error) {
	var rule sim.Rule
	switch name {
	case "onepass":
		return m.onePass(), nil
	case "fifo", "carousel":
		rule = newRival(m.window, name == "carousel")
	case "crs":
		rule = m.planner(stager.CRS)
	default:
		rule = m.planner(stager.ByTape)
	}
	return sim.Run(ctx, &m.Campaign, rule, m.Conditions)
}

func (m *model) planner(order stager.Order) *stager.Planner {
	p := stager.NewPlanner(stager.Settings{Order: order, Files: m.window, Lifetime: m.Lifetime})
	p.SetQueues(m.Queues)
	return p
}

// onePass is the reference: each tape mounted once and read in position order,
// shared evenly among the drives, plus one job's time; or the farm's own time if that is longer.
func (m *model) onePass() sim.Outcome {
	drive := library.New(1)
	for _, j := range m.Jobs {
		for _, f := range j.Files {
			drive.Request(m.OnTape(f))
		}
	}
	for at, busy := drive.Next(); busy; at, busy = drive.Next() {
		drive.Advance(at)
	}
	tape := drive.Now() / time.Duration(m.Drives)
	farm := m.JobTime * time.Duration((len(m.Jobs)+m.Slots-1)/m.Slots)
	return sim.Outcome{Duration: max(tape+m.JobTime, farm), Mounts: drive.Mounts()}
}
