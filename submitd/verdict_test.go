package submitd

import (
	"testing"

	"crs/internal/job"
	"crs/internal/spool"
)

func TestJudge(t *testing.T) {
	miss := spool.Result{State: job.Retry, Inputs: []job.FileResult{{State: job.FileNull}, {State: job.FileMiss}}}
	crash := job.Failf(job.CodeExecution, "exec-0 exited with status 134")
	for name, c := range map[string]struct {
		ending
		state   job.State
		failure job.Failure
	}{
		"success":    {ending{result: spool.Result{State: job.Done}}, job.Done, job.Failure{}},
		"crash":      {ending{result: spool.Result{State: job.Error, Failure: crash}}, job.Error, crash},
		"first miss": {ending{result: miss, maxTries: 2}, job.Retry, job.Failure{}},
		"last miss":  {ending{result: miss, misses: 1, maxTries: 2}, job.Error, job.Failf(30, "input 1 had left the cache on try 2 of 2")},
		"no result":  {ending{reason: "exit\nstatus 0"}, job.Error, job.Failf(10, "left the farm without a result: exit status 0")},
		"unfinished": {ending{result: spool.Result{State: job.Running}}, job.Error, job.Failf(10, "left the farm without a result")},
	} {
		if v := judge(c.ending); v.State != c.state || v.Failure != c.failure {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}
