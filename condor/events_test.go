package condor

import (
	"slices"
	"testing"

	"crs/internal/farm"
	"crs/internal/job"
)

const sampleLog = `000 (012.000.000) 2026-03-01 10:00:00 Job submitted from host: <127.0.0.1:9618>
...
001 (012.000.000) 2026-03-01 10:00:02 Job executing on host: <127.0.0.1:9618>
	SlotName: slot1_4@node7
...
005 (012.001.000) 2026-03-01 10:00:03 Job terminated.
005 (012.000.000) 03/01 10:00:04 Job terminated.
	(0) Abnormal termination (signal 9)
	(0) No core file
...
004 (1013.010.000) 2026-03-01 10:00:05 Job was evicted.
...
012 (1013.010.000) 2026-03-01 10:00:05 Job was held.
	out of memory...
	Code 34 Subcode 0
...
012 (014.000.000) 2026-03-01 10:00:06 Job was held.
	` + evictedReason + `
	Code 3 Subcode 0
...
009 (014.000.000) 2026-03-01 10:00:07 Job was aborted.
	via condor_rm (by user reco)
...
`

func TestParseEvents(t *testing.T) {
	want := []farm.Report{
		{Ticket: "12.0", Status: farm.Running, Machine: "node7"},
		{Ticket: "12.0", Status: farm.Ended, Reason: "Abnormal termination (signal 9)", Kind: job.KindWorker},
		{Ticket: "1013.10", Status: farm.Held, Reason: "out of memory...", Kind: job.KindMemory},
		{Ticket: "14.0", Status: farm.Evicted, Reason: evictedReason},
		{Ticket: "14.0", Status: farm.Ended, Reason: "removed via condor_rm (by user reco)"},
	}
	if got, used := parseEvents([]byte(sampleLog)); !slices.Equal(got, want) || used != len(sampleLog) {
		t.Errorf("got %v from %d bytes", got, used)
	}
}

// However much of a log has been written when it is first read, the events come out the same.
func FuzzParseEvents(f *testing.F) {
	for cut := range uint(len(sampleLog)) {
		f.Add([]byte(sampleLog), cut)
	}
	f.Add([]byte("...\n005 (99999999999999999999.0.0) \n...\n005 (1.0.0) \n...\n\x00"), uint(9))
	f.Fuzz(func(t *testing.T, log []byte, cut uint) {
		whole, _ := parseEvents(log)
		first, used := parseEvents(log[:cut%uint(len(log)+1)])
		rest, _ := parseEvents(log[used:])
		if parts := slices.Concat(first, rest); !slices.Equal(parts, whole) {
			t.Errorf("in two parts %v, at once %v", parts, whole)
		}
		for _, event := range whole {
			if !ticketForm.MatchString(string(event.Ticket)) {
				t.Errorf("bad ticket in %v", event)
			}
		}
	})
}
