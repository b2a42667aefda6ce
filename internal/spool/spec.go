package spool

import (
	"crs/internal/job"
	"crs/internal/storage"
	"crs/jobfile"
)

// Spec is all that a runner needs to carry out one attempt.
type Spec struct {
	Attempt job.Attempt `json:"attempt"`
	// Name is the job's own name or, failing that, its file's.
	Name string      `json:"name"`
	Job  jobfile.Job `json:"job"`
	// Stores holds the configuration of each store that the job names.
	Stores map[string]storage.Config `json:"stores"`
	// Own holds, by number of output, what the ledger says this job wrote there before, and so may replace.
	Own map[int]job.Sum `json:"own,omitempty"`
	// Unfinished holds the earlier attempts at the same work that may have left files unknown to the ledger.
	Unfinished []job.Unfinished `json:"unfinished,omitempty"`
	Logserver  Logserver        `json:"logserver"`

	// OwnPartials is as Own, for the outputs' partial names.
	OwnPartials map[int]job.Sum `json:"own_partials,omitempty"`
	// Resume says to continue from what the job's latest halt saved.
	Resume bool `json:"resume,omitempty"`
	// KeepFailed is the size up to which the working directory is saved after a failure. With 0 it never is.
	KeepFailed int64 `json:"keep_failed,omitempty"`
}

// Logserver tells a runner where to report.
type Logserver struct {
	Address     string `json:"address"`     // empty if logserver has never run
	Fingerprint string `json:"fingerprint"` // SHA-256 of its certificate, in hex
	Token       string `json:"token"`       // good for this attempt alone
	// Offset is where this attempt's part of the job's log begins.
	Offset int64 `json:"offset"`
}

// Result is a runner's account of a finished attempt.
type Result struct {
	Attempt job.Attempt `json:"attempt"`
	Machine string      `json:"machine"`
	// State is DONE, ERROR, RETRY when an input has left the cache, KILLED when the runner
	// was told to stop, or HALTED or ARCHIVED by order. Anything else counts as no result.
	State   job.State   `json:"state"`
	Failure job.Failure `json:"failure,omitzero"`
	// Steps repeats what the runner told logserver, which may not have heard.
	Steps   []job.Progress   `json:"steps"`
	Inputs  []job.FileResult `json:"inputs"`
	Outputs []job.FileResult `json:"outputs"`
	Usage   job.Usage        `json:"usage"`
	// Partials holds, by number of output, what an archive has exported.
	Partials map[int]job.Sum `json:"partials,omitempty"`

	// Untidy says that a temporary file may remain, or that a rename's outcome is unknown.
	Untidy bool `json:"untidy,omitempty"`
	// Intents repeats the sums that the runner declared, if it is Untidy.
	Intents []job.Intent `json:"intents,omitempty"`
	// Marked says that the attempt's Markers are to be removed once this result is in the database.
	Marked bool `json:"marked,omitempty"`
}
