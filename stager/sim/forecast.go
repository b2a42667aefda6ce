// Package sim runs the stage planner against a model of a tape library and a farm, in virtual time.
package sim

import (
	"context"
	"errors"
	"iter"
	"time"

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

// Forecast plays a backlog through the planner until its last job has ended.
func Forecast(context.Context, iter.Seq[stager.Job], stager.Settings, map[string]stager.Queue, Site) (Result, error) {
	return Result{}, errors.ErrUnsupported
}
