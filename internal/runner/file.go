package runner

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"crs/internal/job"
	"crs/internal/storage"
	"crs/jobfile"
)

// file is one input or output.
type file struct {
	jobfile.File
	label  string // "input 0" or "output 1"
	store  storage.Store
	local  string          // absolute: where the programs read or write it
	result *job.FileResult // its part of the attempt's result

	own   job.Sum     // of an output: what this job wrote there before, if anything
	stale fs.FileInfo // of a UNIX output: what lay there when the programs started, if anything
}

// inPlace reports whether the programs use the file where it is.
func (f *file) inPlace() bool { return f.Store == jobfile.Unix }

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
	return fail(code, f.label, cause)
}

// verify reports a copy that differs from its original in size or, where both have one, in checksum.
func verify(copied, original job.Sum) error {
	if copied.Size != original.Size {
		return reason(fmt.Sprintf("the copy has %d bytes instead of %d", copied.Size, original.Size))
	}
	if copied.Adler32 != "" && original.Adler32 != "" && copied.Adler32 != original.Adler32 {
		return reason(fmt.Sprintf("the copy has checksum %s instead of %s", copied.Adler32, original.Adler32))
	}
	return nil
}

// makeLocalFolder makes the folder where the programs read or write the file.
func (f *file) makeLocalFolder() error { return os.MkdirAll(filepath.Dir(f.local), 0o777) }
