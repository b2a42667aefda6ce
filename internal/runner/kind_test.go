package runner

import (
	"io/fs"
	"syscall"
	"testing"

	"crs/internal/job"
	"crs/internal/storage"
)

func TestKindsOfFailure(t *testing.T) {
	write := func(errno syscall.Errno) error { return &fs.PathError{Op: "write", Path: "/a", Err: errno} }
	for i, c := range []struct{ got, want job.Kind }{
		{kindOf(job.CodeImport, storage.ErrMissing), job.KindFile},
		{kindOf(job.CodeImport, errNotDelivered), job.KindStore},
		{kindOf(job.CodeExport, errForeign), job.KindFile},
		{kindOf(job.CodeExport, errNotWritten), job.KindProgram},
		{kindOf(job.CodeIO, write(syscall.ENOTDIR)), job.KindFile},
		{kindOf(job.CodeIO, write(syscall.EIO)), job.KindWorker},
		{kindOf(job.CodeExecution, errKeeperKilled), job.KindWorker},
		{ending{Status: 9}.kind(true), job.KindMemory},
		{ending{Status: 137 << 8}.kind(true), job.KindMemory},
		{ending{Status: 9}.kind(false), job.KindProgram},
		{ending{Status: 1 << 8}.kind(true), job.KindProgram},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %q, want %q", i, c.got, c.want)
		}
	}
}
