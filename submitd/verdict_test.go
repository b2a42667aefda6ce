package submitd

import (
	"testing"

	"crs/internal/job"
	"crs/internal/spool"
)

func TestFailureOfAnEnding(t *testing.T) {
	miss := spool.Result{State: job.Retry, Inputs: []job.FileResult{{State: job.FileNull}, {State: job.FileMiss}}}
	crash := job.Failf(job.CodeExecution, "exec-0 exited with status 134").Of(job.KindProgram)
	for name, c := range map[string]struct {
		ending
		want job.Failure
	}{
		"success":  {ending{result: spool.Result{State: job.Done}, kind: job.KindWorker}, job.Failure{}},
		"crash":    {ending{result: spool.Result{State: job.Error, Failure: crash}, kind: job.KindWorker}, crash},
		"miss":     {ending{result: miss}, job.Failf(30, "input 1 had left the cache").Of(job.KindMiss)},
		"killed":   {ending{reason: "signal\n9", kind: job.KindWorker}, job.Failf(10, "left the farm without a result: signal 9").Of(job.KindWorker)},
		"vanished": {ending{result: spool.Result{State: job.Running}}, job.Failf(10, "left the farm without a result")},
	} {
		if got := c.failure(); got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
