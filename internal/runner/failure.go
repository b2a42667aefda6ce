package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"syscall"

	"crs/internal/job"
	"crs/internal/storage"
)

// failure is an error with two accounts: a Failure, which names no file, and the full one for the log.
type failure struct {
	job.Failure
	full string
}

func (f failure) Error() string { return f.full }

// failf makes a failure of our own words, which must name no file.
func failf(code job.Code, format string, args ...any) error {
	f := job.Failf(code, format, args...)
	return failure{f, f.Text}
}

// fail makes a failure of what went wrong and its cause.
func fail(code job.Code, what string, cause error) error {
	return failure{job.Failf(code, "%s: %s", what, nameless(cause)), fmt.Sprintf("%s: %v", what, cause)}
}

func failureOf(err error) job.Failure {
	if f, ok := errors.AsType[failure](err); ok {
		return f.Failure
	}
	return job.Failf(job.CodeIO, "%s", nameless(err))
}

// reason is a cause in our own words, which name no file.
type reason string

func (r reason) Error() string { return string(r) }

// verdict is a reason that no retry will change.
type verdict string

func (v verdict) Error() string { return string(v) }

func (v verdict) Unwrap() []error { return []error{reason(v), storage.ErrPermanent} }

// nameless says what kind of error err is. It never repeats the error's text,
// since tools quote, wrap and shorten file names in ways that no filter would catch.
func nameless(err error) string {
	if r, ok := errors.AsType[reason](err); ok {
		return string(r)
	}
	if _, ok := errors.AsType[*exec.Error](err); ok {
		return "the store's tool was not found on this machine; see the job's log"
	}
	if start, ok := errors.AsType[*fs.PathError](err); ok && start.Op == "fork/exec" {
		return fmt.Sprintf("a tool could not be started on this machine (%v); see the job's log", start.Err)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if errors.Is(err, storage.ErrStalled) {
		return storage.ErrStalled.Error()
	}
	if errors.Is(err, storage.ErrMissing) {
		return "no such file"
	}
	if errors.Is(err, storage.ErrPermanent) {
		return "the store refused; see the job's log"
	}
	return "see the job's log"
}
