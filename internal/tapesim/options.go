package tapesim

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"crs/internal/tapesim/library"
)

// Options shape a simulated library. A zero field takes its default.
type Options struct {
	Speed        float64       // simulated seconds in a real one
	Drives       int           // tape drives
	FileSize     int64         // the bytes that every file counts as on tape
	FilesPerTape int           // by default, as many as fit
	Connections  int           // the limit on hsi sessions
	PurgeAfter   time.Duration // the simulated time for which a file stays cached; negative for ever

	// Misses is how many of each file's stagings are purged just as a job
	// comes for it, which is an `ls -U` on hsi's command line; negative for all.
	Misses int
}

var defaults = Options{Speed: 1000, Drives: 12, FileSize: 4e9, Connections: 15, PurgeAfter: 24 * time.Hour}

const maxSpeed = 1e6

func (o Options) complete() (Options, error) {
	o.Speed = cmp.Or(o.Speed, defaults.Speed)
	o.Drives = cmp.Or(o.Drives, defaults.Drives)
	o.FileSize = cmp.Or(o.FileSize, defaults.FileSize)
	o.Connections = cmp.Or(o.Connections, defaults.Connections)
	o.PurgeAfter = cmp.Or(o.PurgeAfter, defaults.PurgeAfter)
	fit := int(library.TapeBytes / o.FileSize)
	o.FilesPerTape = cmp.Or(o.FilesPerTape, fit)
	switch speedOK := o.Speed > 0 && o.Speed <= maxSpeed; {
	case !speedOK:
		return o, fmt.Errorf("the speed must be above 0 and at most %.0f", maxSpeed)
	case o.Drives < 1 || o.Drives > 1000:
		return o, errors.New("the number of drives must be from 1 to 1000")
	case o.Connections < 1:
		return o, errors.New("the number of connections must be at least 1")
	case fit < 1:
		return o, errors.New("the file size must be from 1 byte to a tape's 12 TB")
	case o.FilesPerTape < 1 || o.FilesPerTape > fit:
		return o, fmt.Errorf("a tape holds from 1 to %d files of %d bytes", fit, o.FileSize)
	}
	return o, nil
}
