package stager

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Reason is what a job waits for.
type Reason struct {
	Cause Cause
	Tape  string // empty where the back end names none
	Files int    // for Staging: the job's files on Tape that are not yet on disk
	Ahead int    // for TapeBusy and TapeAwaited: the jobs before it along the tape; for TapeWaits: the tapes that have requests

	// The limit of the window that leaves the job no room, if one does.
	FileLimit int
	ByteLimit int64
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
	TapeAwaited
	TapePassed
	TapeWaits
	FilesFull
	BytesFull
	FarmBehind
	TapeStuck
	Next
)

// String returns a clause that can follow "because".
func (r Reason) String() string {
	var full string
	switch {
	case r.FileLimit > 0:
		full = fmt.Sprintf("the staging window is full (staging.window_files = %d)", r.FileLimit)
	case r.ByteLimit > 0:
		full = fmt.Sprintf("the staging window is full (staging.window_size = %s)", humanize.IBytes(uint64(r.ByteLimit)))
	default:
		return r.cause()
	}
	if r.Cause == FilesFull || r.Cause == BytesFull {
		return full
	}
	return r.cause() + "; " + full
}

func (r Reason) cause() string {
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
	case TapeAwaited:
		return fmt.Sprintf("%s has been asked for and is awaited, with %s ahead of it", tape, english.Plural(r.Ahead, "job", ""))
	case TapePassed:
		return "the pass along " + tape + " is beyond its file, so it waits for the next"
	case TapeWaits:
		return fmt.Sprintf("%s waits for its turn: %s being read first", tape, english.Plural(r.Ahead, "tape is", "tapes are"))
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
