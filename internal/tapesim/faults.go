package tapesim

import (
	"fmt"
	"slices"
)

// FaultKind is a way in which staging a file goes wrong.
type FaultKind string

// The kinds of fault.
const (
	Stuck      FaultKind = "stuck"      // the request stays STARTED
	Hollow     FaultKind = "hollow"     // it is COMPLETED, but the file is not on disk
	Dropped    FaultKind = "dropped"    // it is forgotten
	Unreadable FaultKind = "unreadable" // it fails, as do those for all other files of the tape
)

// Fault befalls the next requests for a file that is not cached.
type Fault struct {
	Kind  FaultKind
	Path  string
	Times int // 0 for ever
}

func (a *archive) inject(f Fault) error {
	if kinds := []FaultKind{Stuck, Hollow, Dropped, Unreadable}; !slices.Contains(kinds, f.Kind) {
		return fmt.Errorf("the fault %q is not one of %v", f.Kind, kinds)
	}
	target, _, err := a.find(absolute(f.Path))
	if err != nil {
		return err
	}
	if target == nil {
		return fmt.Errorf("%s is a folder: name a file", f.Path)
	}
	for _, e := range a.byID {
		if e == target || f.Kind == Unreadable && e.Tape == target.Tape {
			e.fault = f
		}
	}
	return nil
}

// strike returns the fault, if any, that befalls a new request.
func (e *entry) strike() FaultKind {
	kind := e.fault.Kind
	if e.fault.Times--; e.fault.Times == 0 {
		e.fault = Fault{}
	}
	return kind
}
