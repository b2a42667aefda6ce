package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

// fileOutcome is what an insert made of one job file.
type fileOutcome struct {
	File   string         `json:"file"`
	Result string         `json:"result"`
	ID     job.ID         `json:"id,omitempty"`
	State  job.State      `json:"state,omitempty"`
	Name   string         `json:"name,omitempty"`
	Faults jobfile.Faults `json:"faults,omitempty"`
}

// The results of an insert, besides refused.
const (
	created  = "created"
	existing = "existing"
	valid    = "valid"     // in a dry run
	heldBack = "held_back" // good, but another file was refused
)

func resultOf(e *schema.Entry, holdBack bool) string {
	switch {
	case isBad(e):
		return refused
	case e.ID != 0 && e.Existing:
		return existing
	case e.ID != 0:
		return created
	case holdBack:
		return heldBack
	}
	return valid
}

func printFileOutcome(w *bufio.Writer, o fileOutcome) {
	switch o.Result {
	case created:
		fmt.Fprintf(w, "%d: %-10s %s\n", o.ID, o.State, Safe(o.File))
	case existing:
		fmt.Fprintf(w, "%d: %-10s %s (already in CRS)\n", o.ID, o.State, Safe(o.File))
	case valid:
		fmt.Fprintf(w, "valid: %s\n", Safe(o.File))
	}
}

func (i *insertion) report(page []*schema.Entry, holdBack bool) {
	outcomes := make([]fileOutcome, len(page))
	for n, e := range page {
		outcomes[n] = fileOutcome{e.File, resultOf(e, holdBack), e.ID, e.State, e.Name, e.Faults}
		for _, fault := range e.Faults {
			fmt.Fprintln(i.cmd.ErrOrStderr(), Safe(fault.String()))
		}
	}
	_ = i.out.Add(outcomes...) // the insert goes on without a reader; Close reports it
}

// conclude sums up, and fails if a file was refused.
func (i *insertion) conclude(holdBack bool) error {
	n := map[string]int{}
	for _, e := range i.entries {
		n[resultOf(e, holdBack)]++
	}
	summary := Counted(n[created], "job") + " inserted"
	switch {
	case i.dryRun:
		summary = "dry run: " + Counted(n[valid], "file") + " would be inserted"
	case holdBack:
		summary = "nothing was inserted"
	}
	if n[existing] > 0 {
		summary += fmt.Sprintf(", %d already in CRS", n[existing])
	}
	if n[refused] == 0 {
		if IsTerminal(os.Stderr) && (i.dryRun || len(i.entries) > 1) {
			Warnf(i.cmd, "%s", summary)
		}
		return nil
	}
	if n[heldBack] > 0 {
		summary += fmt.Sprintf("; mend the faults, or use --keep-going to insert the %s", Counted(n[heldBack], "good file"))
	}
	Warnf(i.cmd, "%d of %s refused; %s", n[refused], Counted(len(i.entries), "file"), summary)
	return ErrReported
}

// warnOfIdleJobs says which of the jobs will not run until somebody acts.
func (i *insertion) warnOfIdleJobs(ctx context.Context) {
	stopped, waiting := job.Counts{}, map[string]int{}
	var example job.ID
	for _, e := range i.entries {
		if e.State.LeadsTo(job.Created) {
			stopped[e.State]++
			example = cmp.Or(example, e.ID)
		} else if e.State.In(job.Waiting) {
			waiting[e.Queue]++
		}
	}
	if example != 0 {
		Warnf(i.cmd, "%s already in CRS will not run again (%s); to run one, use crs_job -retry %d",
			Counted(stopped.Total(), "job"), stopped.Text(), example)
	}
	queues, _ := i.DB.Queues(ctx) // the jobs are in, and a missing hint must not say otherwise
	for _, q := range queues {
		if q.Paused && waiting[q.Name] > 0 {
			Warnf(i.cmd, "queue %[1]s is paused; %[2]s will wait until crs_qedit resume %[1]s", q.Name, Counted(waiting[q.Name], "job"))
		}
	}
}

const heldBackBecause = "held back because "

// WasHeldBack tells the record of a good file from that of one with faults.
func WasHeldBack(r schema.Refusal) bool { return strings.HasPrefix(r.Reason, heldBackBecause) }

// recordRefusals keeps for crsctl status the files that did not go in, and forgets those that did.
func (i *insertion) recordRefusals(ctx context.Context, holdBack bool) error {
	cwd, _ := os.Getwd() // without one, no relative name was readable
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(cwd, path)
	}
	var bad, held []schema.Refusal
	var accepted []string
	for _, folder := range i.folders {
		accepted = append(accepted, absolute(folder))
	}
	for _, e := range i.entries {
		switch path := absolute(e.File); resultOf(e, holdBack) {
		case refused:
			bad = append(bad, schema.Refusal{Path: path, Reason: e.Faults.Error()})
		case heldBack:
			held = append(held, schema.Refusal{Path: path})
		default:
			accepted = append(accepted, path)
		}
	}
	if len(held) > 0 {
		reason := heldBackBecause + bad[0].Path + " in the same insert was refused"
		for n := range held {
			held[n].Reason = reason
		}
	}
	// The bad files go last, to head a list of the latest.
	return cmp.Or(i.DB.ForgetRefusals(ctx, accepted), i.DB.Refuse(ctx, held), i.DB.Refuse(ctx, bad))
}
