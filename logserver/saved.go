package logserver

import (
	"os"
	"path/filepath"
	"strings"

	"crs/internal/job"
)

// Saved is the folder, beside a job's log, for the files that its runners have sent back.
func (l Logs) Saved(id job.ID) string { return strings.TrimSuffix(l.Path(id), ".log") + ".saved" }

// Halted is the parcel with the working directory of a job's latest halt.
func (l Logs) Halted(id job.ID) string { return filepath.Join(l.Saved(id), "halted.tar") }

// Failed is the parcel with the working directory of a job's latest failure that was kept.
func (l Logs) Failed(id job.ID) string { return filepath.Join(l.Saved(id), "failed.tar") }

// DiscardHalted removes what a halt saved, if anything.
func (l Logs) DiscardHalted(id job.ID) error { return unlessMissing(os.Remove(l.Halted(id))) }

// Remove deletes a job's log and all that is saved with it.
func (l Logs) Remove(id job.ID) error {
	if err := os.RemoveAll(l.Saved(id)); err != nil {
		return err
	}
	return os.Remove(l.Path(id))
}
