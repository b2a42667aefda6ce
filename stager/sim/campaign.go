package sim

import (
	"cmp"
	"time"

	"crs/internal/job"
	"crs/internal/tapesim/library"
	"crs/stager"
)

// Campaign is jobs and their files.
type Campaign struct {
	Files []File
	Jobs  []Job // in order of insertion; the first has the id 1
}

// File is what a rule is told of a file, and where the file really is.
type File struct {
	stager.Input
	Tape  int
	Start int64 // in bytes
}

// Job is a job of a campaign.
type Job struct {
	Queue  string
	Files  []int // indices in the campaign's files
	Urgent bool
	At     time.Duration // it is not inserted sooner
}

// Conditions is the site that a campaign meets.
type Conditions struct {
	Site
	Queues   map[string]stager.Queue // for the shares of the slots
	Lifetime time.Duration           // the cache purges a file this long after it was staged; zero is never

	Backlog int // jobs are inserted only while fewer than this have yet to start; zero is no limit
	Batch   int // the most jobs that the rule learns of in a cycle; zero is no limit

	Cycle  time.Duration // how often the rule gets news and is asked for a plan; zero is every 10 s
	Import time.Duration // how long a job needs its files after it has started; zero is a minute

	Unreadable map[int]time.Duration // tapes whose requests stay pending until a time
}

// Rule chooses what to stage. A stager.Planner is one.
type Rule interface {
	Add(stager.Job, time.Time)
	Remove(job.ID)
	Arrived(stager.File, time.Time)
	Purged(stager.File) []job.ID
	Step(time.Time) stager.Plan
}

// Outcome is how a campaign went.
type Outcome struct {
	Duration time.Duration // until the last job ended
	Mounts   int
	Reads    int             // of files from tape
	Wasted   int             // files that were purged before any job had read them
	Peak     int             // the most files in the window
	Starts   []time.Duration // of each job
}

func (f *File) size() int64 { return min(cmp.Or(f.Place.Size, usualSize), library.TapeBytes) }

// OnTape returns file i as a library knows it.
func (c *Campaign) OnTape(i int) library.File {
	f := &c.Files[i]
	return library.File{ID: i, Tape: f.Tape, Start: f.Start, Size: f.size()}
}

func (c *Campaign) job(i int) stager.Job {
	j := c.Jobs[i]
	inputs := make([]stager.Input, len(j.Files))
	for k, f := range j.Files {
		inputs[k] = c.Files[f].Input
	}
	return stager.Job{ID: job.ID(i + 1), Queue: j.Queue, Inputs: inputs, Urgent: j.Urgent}
}
