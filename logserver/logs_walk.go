package logserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"crs/internal/job"
)

// Expire offers the logs that were last written before a time to remove, a
// folder at a time, and takes away the folders that this leaves empty.
func (l Logs) Expire(ctx context.Context, before time.Time, remove func([]job.ID) error) error {
	folders, err := fs.Glob(os.DirFS(string(l)), "*/*")
	for _, name := range folders {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		folder := filepath.Join(string(l), name)
		if old := l.writtenBefore(folder, before); len(old) > 0 {
			err = errors.Join(err, remove(old))
			_ = os.Remove(folder) // fails unless it is empty
		}
	}
	return err
}

// writtenBefore passes over whatever is not a job's log.
func (l Logs) writtenBefore(folder string, before time.Time) (old []job.ID) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		var id job.ID
		if _, err := fmt.Sscanf(entry.Name(), "%d.log", &id); err != nil || l.Path(id) != filepath.Join(folder, entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
			old = append(old, id)
		}
	}
	return old
}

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
