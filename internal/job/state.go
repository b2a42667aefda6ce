// Package job is the vocabulary that every other package shares: a job's
// states, the moves between them, its attempts and the ways it can fail.
package job

import "slices"

// State is where a job stands. The names are BNL's, and scripts grep for them.
type State string

// The states, in the order that a job passes through them.
const (
	Created   State = "CREATED"   // known, but not yet runnable
	Queued    State = "QUEUED"    // waiting for room in the stage window, or for a slot
	Staging   State = "STAGING"   // its inputs are on their way from tape, or have come and it waits for a slot
	Submitted State = "SUBMITTED" // handed to the farm
	Importing State = "IMPORTING"
	Running   State = "RUNNING"
	Exporting State = "EXPORTING"
	Done      State = "DONE"
	Retry     State = "RETRY" // an attempt came to nothing; submitd queues the job again
	Held      State = "HELD"  // HTCondor held it
	Killed    State = "KILLED"
	Error     State = "ERROR"

	// Scripts reset all that is HELD and submit all that is CREATED, so a job stopped on purpose has a state of its own.
	OnHold   State = "ONHOLD"   // its production's row waits for crs_prod go
	Halted   State = "HALTED"   // stopped, with its working directory saved for a restart
	Archived State = "ARCHIVED" // stopped, with what it had written exported as .partial
)

// A production's row has the state of its job, and stays DONE when that has gone. These two are for rows alone.
const (
	Recorded  State = "RECORDED"  // its table said that it was done; CRS has neither run nor verified it
	Destroyed State = "DESTROYED" // its job was destroyed short of DONE
)

// States lists every state of a job, in order.
var States = []State{Created, Queued, Staging, Submitted, Importing, Running, Exporting, Done, Retry, Held, Killed, Error, OnHold, Halted, Archived}

// RowStates lists every state of a row.
var RowStates = slices.Concat(States, []State{Recorded, Destroyed})

// Groups of states.
var (
	// Waiting jobs are submitd's backlog.
	Waiting = []State{Queued, Staging, Retry}
	// InFarm jobs have a current attempt.
	InFarm = []State{Submitted, Importing, Running, Exporting}
	// Moving jobs go on by themselves.
	Moving = slices.Concat(Waiting, InFarm)
	// Failed jobs were stopped by a fault.
	Failed = []State{Error, Held}
	// Stopped jobs have ended short of DONE. A person may reset them, or accept them as DONE.
	Stopped = []State{Held, Killed, Error}
	// Ended jobs stay as they are until a person acts.
	Ended = []State{Done, Held, Killed, Error, OnHold, Halted, Archived}
)

// sources is the transition table: for each state, those that lead to it.
// A runner's reports can be lost, so steps in the farm may be skipped.
var sources = map[State][]State{
	Created:   slices.Concat(Stopped, []State{Halted, Archived}),
	Queued:    {Created, Retry, Staging, OnHold, Halted},
	Staging:   {Queued},
	Submitted: {Queued, Staging},
	Importing: {Submitted},
	Running:   {Submitted, Importing},
	Exporting: {Submitted, Importing, Running},
	Done:      slices.Concat(InFarm, Stopped),
	Retry:     slices.Concat(InFarm, []State{Error}), // from ERROR when its machine turns out to be at fault
	Held:      InFarm,
	Killed:    slices.Concat([]State{Created, Held, OnHold, Halted}, Waiting, InFarm),
	Error:     slices.Concat(Waiting, InFarm),
	OnHold:    slices.Concat([]State{Created, Done, Halted, Archived}, Stopped, Waiting, InFarm),
	Halted:    InFarm,
	Archived:  slices.Concat(InFarm, []State{Killed}), // an archive wins over a kill
}

// Sources returns the states from which a job may move to s.
func (s State) Sources() []State { return sources[s] }

// LeadsTo reports whether a job may move from s to next.
func (s State) LeadsTo(next State) bool { return s.In(sources[next]) }

// In reports whether s is one of a group.
func (s State) In(group []State) bool { return slices.Contains(group, s) }

// FileState is where one of a job's inputs or outputs stands.
type FileState string

// The states of a file.
const (
	FileNull      FileState = "NULL"
	FileRequested FileState = "REQUESTED" // chosen for staging
	FileStaging   FileState = "STAGING"   // the tape system has the request
	FileReady     FileState = "READY"
	FileImporting FileState = "IMPORTING"
	FileExporting FileState = "EXPORTING"
	FileDone      FileState = "DONE"
	FileMiss      FileState = "MISS"    // purged from the cache before the job read it
	FileUnknown   FileState = "UNKNOWN" // the tape system dropped the request
	FileError     FileState = "ERROR"
)
