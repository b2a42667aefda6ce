package runner

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"crs/internal/job"
	"crs/internal/storage"
)

// badPath lists the errors that come of the path that a job gave, wherever it runs.
var badPath = []error{fs.ErrNotExist, fs.ErrPermission, syscall.ENOTDIR, syscall.EISDIR, syscall.ELOOP, syscall.ENAMETOOLONG}

// kindOf says what is at fault when a step with that code fails of that cause.
func kindOf(code job.Code, cause error) job.Kind {
	is := func(target error) bool { return errors.Is(cause, target) }
	switch {
	case is(errNotWritten), is(errNotRegular):
		return job.KindProgram
	case is(errKeeperKilled):
		return job.KindWorker
	case code == job.CodeExecution:
		return job.KindProgram
	case slices.ContainsFunc(badPath, is), !storage.MayPass(cause):
		return job.KindFile
	case code == job.CodeIO:
		return job.KindWorker
	}
	return job.KindStore
}

// kind says what is at fault for a program that failed. starved says that the kernel killed some process for memory while it ran.
func (e ending) kind(starved bool) job.Kind {
	const killedChild = 128 + int(syscall.SIGKILL) // as a script passes it on
	if starved && (e.Status.Signal() == syscall.SIGKILL || e.Status.ExitStatus() == killedChild) {
		return job.KindMemory
	}
	return job.KindProgram
}

// oomKills returns the kernel's count of the processes that it has killed for memory, on the machine or in any cgroup.
func oomKills() string {
	stats, _ := os.ReadFile("/proc/vmstat") // without it, the count never seems to change
	_, rest, _ := strings.Cut(string(stats), "\noom_kill ")
	count, _, _ := strings.Cut(rest, "\n")
	return count
}
