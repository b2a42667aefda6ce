// Package stager decides which files to bring from tape, and when. The
// planner is pure; each tape system has a Backend in a sub-package.
package stager

import "context"

// Backend is a tape system. Each call takes a list of any length, and judges
// each file by itself: an error return means that the system could not be
// asked, and says nothing of any file. Calls come one at a time, return
// without waiting for tapes, and stop when their context ends.
type Backend interface {
	// Locate returns a status for each path, in order, with its place.
	Locate(ctx context.Context, paths []string) ([]Status, error)

	// Request asks for files to be brought to disk, and returns a request for each, in order.
	// If it fails halfway it returns the error and the list, so that no request is
	// lost track of: those that were not made are zero.
	Request(ctx context.Context, paths []string) ([]Request, error)

	// Poll returns a status for each request, in order. The requests may be an earlier process's.
	Poll(ctx context.Context, requests []Request) ([]Status, error)

	// Cancel withdraws requests whose files were not seen to arrive. Like
	// Release, it may be repeated, and a request that is unknown is no error.
	Cancel(ctx context.Context, requests []Request) error

	// Release lets the cache drop files that have arrived.
	Release(ctx context.Context, requests []Request) error

	// Close ends whatever the back end keeps running.
	Close() error
}

// Herald is a Backend that hears of some arrivals without asking.
type Herald interface {
	// News reports whether a Poll is worth making at once. It does not wait, and may overlap other calls.
	News() bool
}

// Request is one file asked of a tape system.
type Request struct {
	Path   string
	Handle string // the system's own name for the request, if it has one
}

// Status is what a tape system says of one file.
type Status struct {
	State  State
	Place  Place  // from Locate
	Reason string // for Failed, and for OnTape if known; it does not name the file

	// Unpinned, from Locate with OnDisk, means that the cache may drop the file
	// unless it is requested. That request reads no tape.
	Unpinned bool
	// Outage, with OnTape, means that the system is at fault and not the file.
	Outage bool
}

// State is where a file is.
type State int

// The states of a file.
const (
	OnTape  State = iota // and, from Poll, nobody is fetching it: the request was dropped
	Pending              // requested and on its way
	OnDisk
	Failed // missing, forbidden or lost: asking again will not help
)

// Place is a file's size and where it lies. Each field is zero where unknown.
type Place struct {
	Tape     string
	Position int64 // the number of the file, or of its aggregate, on the tape
	Offset   int64 // within the aggregate
	Size     int64
}
