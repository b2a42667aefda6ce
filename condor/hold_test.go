package condor

import (
	"testing"

	"crs/internal/job"
)

func TestHoldsHaveKinds(t *testing.T) {
	for _, c := range []struct {
		code            int
		reason, machine string
		kind            job.Kind
	}{
		{1, "memory is being replaced on slot1@node7", "", ""},
		{13, "Transfer input files failure at execution point slot1_2@node7.example.org: disk full", "node7.example.org", job.KindWorker},
		{6, "Error from slot1@node7: Failed to execute", "node7", job.KindWorker},
		{34, "Job has gone over cgroup memory limit of 2048 megabytes", "", job.KindMemory},
		{34, "Job has exceeded request_disk", "", ""},
		{26, "MemoryUsage is above RequestMemory", "", job.KindMemory},
		{46, "The job exceeded allowed job duration", "", job.KindTime},
	} {
		if r := held("1.0", c.code, c.reason); r.Kind != c.kind || r.Machine != c.machine {
			t.Errorf("%d %s: got %+v", c.code, c.reason, r)
		}
	}
}
