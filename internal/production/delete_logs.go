package production

import (
	"errors"
	"os"
	"slices"
	"time"

	"crs/jobfile"
	"crs/schema"
)

// clockSlack allows for a file server whose clock is coarse, or a little off.
const clockSlack = 2 * time.Second

var errLogChanged = errors.New("it was last written while this row was not running")

// logFile is a stdout or stderr file. The ledger has none of these, so its time tells whose it is.
type logFile struct {
	jobfile.File
	size int64
	own  bool
}

// logFiles lists the stdout and stderr files that exist, of a job that has run.
func logFiles(d *schema.Detail) (logs []logFile) {
	var paths []string
	for _, p := range d.Description.Programs {
		for _, path := range []string{p.Stdout, p.Stderr} {
			if p.Gzip {
				path += ".gz"
			}
			if len(d.Attempts) > 0 && path != "" && path != ".gz" && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		own := slices.ContainsFunc(d.Attempts, func(a schema.Attempt) bool {
			return info.ModTime().After(a.BeganAt.Add(-clockSlack)) && info.ModTime().Before(a.EndedAt.Add(clockSlack))
		})
		logs = append(logs, logFile{jobfile.File{Store: jobfile.Local, Path: path}, info.Size(), own})
	}
	return logs
}
