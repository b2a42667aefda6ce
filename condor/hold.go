package condor

import (
	"regexp"
	"strings"

	"crs/internal/farm"
	"crs/internal/job"
)

// Values of HoldReasonCode.
const (
	holdJobPolicy       = 3
	holdNoProcess       = 6 // the codes from here to holdNoFolder are about starting a job and moving its files
	holdNoFolder        = 14
	submittedOnHold     = 15
	holdPrepareHook     = 19
	holdMachinePolicy   = 21
	holdSystemPolicy    = 26
	holdOutOfResources  = 34
	holdJobDuration     = 46
	holdExecuteDuration = 47
)

// slotName finds the machine in a reason. For a job that never started, no event names it.
var slotName = regexp.MustCompile(`\bslot\d[\w.@-]*@[\w.-]*\w`)

// held reports a job that is on hold.
func held(ticket farm.Ticket, code int, reason string) farm.Report {
	r := farm.Report{Ticket: ticket, Status: farm.Held, Reason: reason, Kind: holdKind(code, reason)}
	if reason == evictedReason {
		r.Status = farm.Evicted
	} else if r.Kind != "" {
		r.Machine = machine(slotName.FindString(reason))
	}
	return r
}

func holdKind(code int, reason string) job.Kind {
	switch code {
	case holdJobDuration, holdExecuteDuration:
		return job.KindTime
	case holdOutOfResources, holdJobPolicy, holdMachinePolicy, holdSystemPolicy:
		// Only the words tell a limit on memory from one on disk, or from a site's other rules.
		if strings.Contains(strings.ToLower(reason), "memory") {
			return job.KindMemory
		}
	}
	if holdNoProcess <= code && code <= holdNoFolder || code == holdPrepareHook {
		return job.KindWorker
	}
	return ""
}
