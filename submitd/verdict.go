package submitd

import (
	"cmp"
	"slices"
	"strings"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/internal/spool"
	"crs/schema"
)

// ending is all that is known of an attempt that has left the farm.
type ending struct {
	result   spool.Result // zero if none came back
	reason   string       // the farm's
	machine  string       // the farm's
	misses   int          // before this attempt
	maxTries int
}

// judge says what becomes of a job whose attempt has left the farm by itself.
func judge(e ending) schema.Verdict {
	v := schema.Verdict{State: job.Error, Machine: cmp.Or(e.result.Machine, e.machine)}
	switch r := e.result; {
	case r.State == job.Done:
		v.State = job.Done
	case r.State == job.Error && r.Failure.Failed():
		v.Failure = r.Failure
	case r.State == job.Retry:
		v.Miss = true
		n := slices.IndexFunc(r.Inputs, func(f job.FileResult) bool { return f.State == job.FileMiss })
		if e.misses+1 < e.maxTries {
			v.State = job.Retry
		} else {
			v.Failure = job.Failf(job.CodeMisses, "input %d had left the cache on try %d of %d", n, e.misses+1, e.maxTries)
		}
	case r.State == job.Killed:
		v.Failure = farmFailure("stopped from outside CRS", e.reason)
	default:
		v.Failure = farmFailure("left the farm without a result", e.reason)
	}
	return v
}

// judgeInterruption says what becomes of a job that the farm has held or evicted.
func judgeInterruption(r farm.Report, machine string) schema.Verdict {
	if r.Status == farm.Evicted {
		return schema.Verdict{State: job.Retry, Machine: machine}
	}
	return schema.Verdict{State: job.Held, Machine: machine, Failure: farmFailure("held", r.Reason)}
}

func farmFailure(what, reason string) job.Failure {
	if reason = strings.Join(strings.Fields(reason), " "); reason != "" {
		what += ": " + reason
	}
	return job.Failure{Code: job.CodeFarm, Text: what}
}
