package condor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crs/internal/farm"
)

// Values of JobStatus.
const (
	statusIdle      = 1
	statusRemoved   = 3
	statusCompleted = 4
	statusHeld      = 5
)

// ticketsPerCall keeps a constraint well within the size of one argument.
const ticketsPerCall = 1000

// List reports this installation's jobs in the schedd's queue.
func (f *Farm) List(ctx context.Context) ([]farm.Report, error) {
	ctx, cancel := f.withDeadline(ctx)
	defer cancel()
	return query(ctx, f.ours())
}

// Release frees jobs from the hold that they were submitted with, and from no other.
func (f *Farm) Release(ctx context.Context, tickets []farm.Ticket) error {
	return f.act(ctx, "condor_release", fmt.Sprintf("JobStatus == %d && HoldReasonCode == %d", statusHeld, submittedOnHold), tickets)
}

// Remove takes jobs out of the queue. HTCondor brings no files back from a job that it stops.
func (f *Farm) Remove(ctx context.Context, tickets []farm.Ticket) error {
	return f.act(ctx, "condor_rm", fmt.Sprintf("JobStatus != %d && JobStatus != %d", statusRemoved, statusCompleted), tickets)
}

func (f *Farm) ours() string { return fmt.Sprintf("CrsInstallation =?= %q", f.options.Installation) }

// act runs a tool on those of the jobs that meet a condition.
func (f *Farm) act(ctx context.Context, tool, condition string, tickets []farm.Ticket, args ...string) error {
	ctx, cancel := f.withDeadline(ctx)
	defer cancel()
	for batch := range slices.Chunk(tickets, ticketsPerCall) {
		constraint := fmt.Sprintf("%s && %s && (%s)", f.ours(), condition, among(batch))
		if err := change(ctx, constraint, tool, args...); err != nil {
			return err
		}
	}
	return nil
}

// change runs a tool on the jobs that meet a constraint. Its failure counts only if there are any.
func change(ctx context.Context, constraint, tool string, args ...string) error {
	if _, err := call(ctx, "", tool, append([]string{"-constraint", constraint}, args...)...); err != nil {
		// The tools also fail when they have nothing to do.
		if left, queryErr := query(ctx, constraint); queryErr != nil || len(left) > 0 {
			return err
		}
	}
	return nil
}

var ticketForm = regexp.MustCompile(`^(\d+)\.(\d+)$`)

// among is an expression that is true of the tickets' jobs.
func among(tickets []farm.Ticket) string {
	procs := map[string][]string{}
	for _, ticket := range tickets {
		if id := ticketForm.FindStringSubmatch(string(ticket)); id != nil {
			procs[id[1]] = append(procs[id[1]], id[2])
		}
	}
	terms := []string{"false"}
	for cluster, ids := range procs {
		terms = append(terms, fmt.Sprintf("ClusterId == %s && member(ProcId, {%s})", cluster, strings.Join(ids, ",")))
	}
	return strings.Join(terms, " || ")
}

// ad is the part of a job's ClassAd that we read.
type ad struct {
	ClusterID, ProcID, JobStatus, HoldReasonCode, NumShadowStarts int
	HoldReason, RemoteHost, LastRemoteHost                        string
}

const adAttributes = "ClusterId,ProcId,JobStatus,HoldReasonCode,NumShadowStarts,HoldReason,RemoteHost,LastRemoteHost"

func query(ctx context.Context, constraint string) ([]farm.Report, error) {
	out, err := call(ctx, "", "condor_q", "-allusers", "-constraint", constraint, "-json", "-attributes", adAttributes)
	if err != nil || len(bytes.TrimSpace(out)) == 0 {
		return nil, err
	}
	var ads []ad
	if err := json.Unmarshal(out, &ads); err != nil {
		return nil, fmt.Errorf("reading condor_q: %w", err)
	}
	reports := make([]farm.Report, len(ads))
	for i, ad := range ads {
		reports[i] = ad.report()
	}
	return reports, nil
}

func (a ad) report() farm.Report {
	r := farm.Report{Ticket: ticket(a.ClusterID, a.ProcID), Machine: machine(cmp.Or(a.RemoteHost, a.LastRemoteHost))}
	switch {
	case a.JobStatus == statusHeld && a.HoldReasonCode == submittedOnHold:
		r.Status = farm.Parked
	case a.JobStatus == statusHeld:
		hold := held(r.Ticket, a.HoldReasonCode, a.HoldReason)
		hold.Machine = cmp.Or(r.Machine, hold.Machine)
		return hold
	case a.JobStatus == statusIdle && a.NumShadowStarts > 0:
		r.Status, r.Reason = farm.Evicted, evictedReason
	case a.JobStatus == statusIdle:
		r.Status = farm.Idle
	case a.JobStatus == statusRemoved || a.JobStatus == statusCompleted:
		r.Status = farm.Leaving
	default: // also suspended, or sending its output
		r.Status = farm.Running
	}
	return r
}

func ticket(cluster, proc int) farm.Ticket { return farm.Ticket(fmt.Sprintf("%d.%d", cluster, proc)) }

// machine takes the host from a slot's name, such as slot1_3@node7.
func machine(slot string) string {
	return strings.ToLower(slot[strings.LastIndexByte(slot, '@')+1:])
}
