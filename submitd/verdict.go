package submitd

import (
	"slices"
	"strings"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/internal/spool"
)

// ending is all that is known of an attempt that has left the farm.
type ending struct {
	result spool.Result // zero if none came back
	reason string       // the farm's
	kind   job.Kind     // the farm's
}

// failure says what went wrong with an attempt that left the farm by itself. It is zero only for a result of DONE, HALTED or ARCHIVED.
func (e ending) failure() job.Failure {
	switch r := e.result; {
	case r.State == job.Done, e.obeyed() != "":
		return job.Failure{}
	case r.State == job.Error && r.Failure.Failed():
		return r.Failure
	case r.State == job.Retry:
		n := slices.IndexFunc(r.Inputs, func(f job.FileResult) bool { return f.State == job.FileMiss })
		return job.Failf(job.CodeMisses, "input %d had left the cache", n).Of(job.KindMiss)
	case r.State == job.Killed:
		return farmFailure("stopped from outside CRS", e.reason).Of(e.kind)
	}
	return farmFailure("left the farm without a result", e.reason).Of(e.kind)
}

// obeyed returns the state in which an order has left the attempt, if one has.
func (e ending) obeyed() job.State {
	if state := e.result.State; state == job.Halted || state == job.Archived {
		return state
	}
	return ""
}

// interruption says what went wrong with an attempt that the farm has held or evicted.
func interruption(r farm.Report) job.Failure {
	if r.Status == farm.Evicted {
		return farmFailure("evicted", r.Reason).Of(job.KindEviction)
	}
	return farmFailure("held", r.Reason).Of(r.Kind)
}

func farmFailure(what, reason string) job.Failure {
	if reason = strings.Join(strings.Fields(reason), " "); reason != "" {
		what += ": " + reason
	}
	return job.Failure{Code: job.CodeFarm, Text: what}
}
