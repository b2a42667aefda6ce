package logserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
