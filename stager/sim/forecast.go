// Package sim runs the stage planner against a model of a tape library and a farm, in virtual time.
package sim

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"crs/internal/tapesim/library"
	"crs/stager"
)

// Site is a tape library and a farm.
type Site struct {
	Drives, Slots int
	JobTime       time.Duration
}

// Result is what it takes to finish a backlog.
type Result struct {
	Jobs, Files, Tapes, Mounts int
	Bytes                      int64
	Duration                   time.Duration
}

// Forecast plays a backlog through the planner, from an empty window and an idle
// site, until its last job has ended. It leaves out the jobs of paused queues.
// Tapes counts those that are known and have to be read.
func Forecast(ctx context.Context, jobs iter.Seq[stager.Job], settings stager.Settings, queues map[string]stager.Queue, site Site) (Result, error) {
	var c Campaign
	var inputs []stager.Input
	numbers := map[stager.File]int{}
	for j := range jobs {
		if queues[j.Queue].Paused {
			continue
		}
		next := Job{Queue: j.Queue, Urgent: j.Urgent}
		for _, in := range j.Inputs {
			if _, seen := numbers[in.File]; !seen {
				numbers[in.File] = len(inputs)
				inputs = append(inputs, in)
			}
			next.Files = append(next.Files, numbers[in.File])
		}
		c.Jobs = append(c.Jobs, next)
	}
	c.Files = layOut(inputs)

	planner := stager.NewPlanner(settings)
	planner.SetQueues(queues)
	outcome, err := Run(ctx, &c, planner, Conditions{Site: site, Cycle: cycleFor(len(c.Jobs), site), Lifetime: settings.Lifetime, Queues: queues})
	if err != nil {
		return Result{}, err
	}
	r := Result{Jobs: len(c.Jobs), Files: len(c.Files), Mounts: outcome.Mounts, Duration: outcome.Duration}
	tapes := map[int]bool{}
	for _, f := range c.Files {
		r.Bytes += f.Place.Size
		if f.Place.Tape != "" && !f.OnDisk {
			tapes[f.Tape] = true
		}
	}
	r.Tapes = len(tapes)
	return r, nil
}

// cycleFor keeps a forecast to a few cycles for each job, where a small farm would take years of short ones.
// A job lasts a whole number of them, so that no slot waits for the next.
func cycleFor(jobs int, site Site) time.Duration {
	if site.Slots < 1 || jobs < 1000*site.Slots {
		return usualCycle
	}
	return max(site.JobTime/time.Duration(2*site.Slots)+1, usualCycle)
}

// usualSize is taken for a file whose size is unknown.
const usualSize = 4e9

// layOut guesses where on their tapes files lie, since a back end gives only their numbers.
// Files on unknown tapes are taken to fill tapes in the order of their paths.
func layOut(inputs []stager.Input) []File {
	files := make([]File, len(inputs))
	groups := map[stager.File][]*File{} // by store and tape
	for i, in := range inputs {
		files[i].Input = in
		tape := stager.File{Store: in.File.Store, Path: in.Place.Tape}
		groups[tape] = append(groups[tape], &files[i])
	}
	tape := 0
	for _, key := range slices.SortedFunc(maps.Keys(groups), func(a, b stager.File) int {
		return cmp.Or(cmp.Compare(a.Store, b.Store), cmp.Compare(a.Path, b.Path))
	}) {
		tape = layOutTape(groups[key], tape) + 1
	}
	return files
}

// layOutTape takes the files that are not wanted to be as big as those that are,
// as far as the tape has room. It returns the last tape that it used.
func layOutTape(files []*File, tape int) int {
	slices.SortFunc(files, func(a, b *File) int {
		return cmp.Or(cmp.Compare(a.Place.Position, b.Place.Position), cmp.Compare(a.Place.Offset, b.Place.Offset), cmp.Compare(a.File.Path, b.File.Path))
	})
	var wanted, skipped, position int64
	skips := make([]int64, len(files))
	for i, f := range files {
		skips[i], position = max(0, f.Place.Position-position-1), f.Place.Position
		skipped += skips[i]
		wanted += f.size()
	}
	gap := min(wanted/int64(len(files)), max(0, library.TapeBytes-wanted)/max(1, skipped))
	var start int64
	for i, f := range files {
		if start += skips[i] * gap; start > 0 && start+f.size() > library.TapeBytes {
			tape, start = tape+1, 0
		}
		f.Tape, f.Start = tape, start
		start += f.size()
	}
	return tape
}
