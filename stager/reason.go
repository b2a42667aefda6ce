package stager

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Reason is what a job waits for.
type Reason struct {
	Cause Cause
	Tape  string // empty where the back end names none
	Files int    // for Staging: the job's files on Tape that are not yet on disk
	Ahead int    // for TapeBusy: the jobs before it along the tape
}

// Cause is a kind of Reason.
type Cause int

// The causes.
const (
	NotPlanned Cause = iota // the planner does not have the job
	Ready
	Staging
	Paused
	TooBig
	ShareUsed
	TapeBusy
	TapeWaits
	FilesFull
	BytesFull
	FarmBehind
	TapeStuck
	Next
)

// String returns a clause that can follow "because".
func (r Reason) String() string {
	tape := "its tape"
	if r.Tape != "" {
		tape = "tape " + r.Tape
	}
	switch r.Cause {
	case Ready:
		return "its inputs are on disk"
	case Staging:
		return fmt.Sprintf("it waits for %s from %s", english.Plural(r.Files, "file", ""), strings.TrimSpace("tape "+r.Tape))
	case Paused:
		return "its queue is paused"
	case TooBig:
		return "its inputs are more than the staging window holds, so it will be staged alone"
	case ShareUsed:
		return "its queue has its share of the staging window"
	case TapeBusy:
		return fmt.Sprintf("%s is being read, with %s ahead of it", tape, english.Plural(r.Ahead, "job", ""))
	case TapeWaits:
		return tape + " waits for its turn"
	case FilesFull:
		return "the staging window holds as many files as it may"
	case BytesFull:
		return "the staging window holds as many bytes as it may"
	case FarmBehind:
		return "the farm has as many staged jobs as it can start before their files are purged"
	case TapeStuck:
		return tape + " has delivered nothing for over an hour, and one job is waiting to see it recover"
	case Next:
		return "it is about to be staged"
	default:
		return "the stage planner does not have it yet"
	}
}
