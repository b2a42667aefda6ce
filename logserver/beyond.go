package logserver

import (
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"crs/internal/job"
)

// Beyond lists the jobs after last that have a log.
func (l Logs) Beyond(last job.ID) (ids []job.ID, _ error) {
	floor := l.Path(last)
	err := filepath.WalkDir(string(l), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return unlessMissing(err)
		}
		if entry.IsDir() && path < floor && !strings.HasPrefix(floor, path) {
			return fs.SkipDir
		}
		if id, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), ".log"), 10, 64); err == nil && job.ID(id) > last && path == l.Path(job.ID(id)) {
			ids = append(ids, job.ID(id))
		}
		return nil
	})
	return ids, err
}
