package runner

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"crs/internal/job"
	"crs/internal/storage"
	"crs/internal/storage/tool"
	"crs/jobfile"
)

// file is one input or output.
type file struct {
	jobfile.File
	n      int    // its number among the inputs or outputs
	label  string // "input 0" or "output 1"
	store  *storage.Guarded
	local  string          // absolute: where the programs read or write it
	result *job.FileResult // its part of the attempt's result

	listed job.Sum     // of an input: what its store says of it
	own    job.Sum     // of an output: what this job wrote there before, if anything
	found  int64       // of an output: the size of the file that was last seen at its destination
	stale  fs.FileInfo // of a UNIX output or a copied input: what lay there when the programs started, if anything

	resumed bool // of a UNIX output: a halted attempt began it
}

// inPlace reports whether the programs use the file where it is.
func (f *file) inPlace() bool { return f.Store == jobfile.Unix }

// is reports whether the file's path, as this machine sees it, leads to the file that info describes.
func (f *file) is(info fs.FileInfo) bool {
	there, err := os.Stat(f.Path)
	return err == nil && os.SameFile(info, there)
}

// seenAs is the value of the file's INPUTn or OUTPUTn.
func (f *file) seenAs() string {
	if f.inPlace() {
		return f.Path
	}
	return f.local
}

// fail marks the file as the one at fault.
func (f *file) fail(code job.Code, cause error) error {
	f.result.State = job.FileError
	if _, ran := errors.AsType[*tool.Failure](cause); ran || kindOf(code, cause) == job.KindStore {
		return fail(code, f.label+": store "+f.Store, cause)
	}
	return fail(code, f.label, cause)
}

// makeLocalFolder makes the folder where the programs read or write the file.
func (f *file) makeLocalFolder() error { return os.MkdirAll(filepath.Dir(f.local), 0o777) }
