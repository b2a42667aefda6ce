package job

import (
	"fmt"
	"strings"
)

// Code is one of BNL's error codes.
type Code int

// The error codes.
const (
	CodeFarm      Code = 10
	CodeStaging   Code = 20
	CodeMisses    Code = 30
	CodeImport    Code = 40
	CodeExecution Code = 50
	CodeExport    Code = 60
	CodeIO        Code = 70
)

// Codes lists them all.
var Codes = []Code{CodeFarm, CodeStaging, CodeMisses, CodeImport, CodeExecution, CodeExport, CodeIO}

// Kind is a failure's cause, as far as that decides whether to try again.
// A failure without one is a person's doing, or unexplained.
type Kind string

// The kinds of failure.
const (
	KindProgram  Kind = "program"  // it failed, could not start or did not write an output
	KindFile     Kind = "file"     // one is missing, refused, not as stated or somebody else's
	KindStore    Kind = "store"    // an error that may pass, but outlasted the runner's patience
	KindWorker   Kind = "worker"   // the machine, the farm or crs_run broke down
	KindEviction Kind = "eviction" // the farm took the machine back
	KindMiss     Kind = "miss"     // an input had left the cache
	KindMemory   Kind = "memory"
	KindTime     Kind = "time"
)

// Infrastructure reports whether the fault lies with what a job runs on, and not with the job.
func (k Kind) Infrastructure() bool { return k == KindStore || k == KindWorker }

// Failure says why a job did not finish. The zero value means that nothing failed.
type Failure struct {
	Code Code `json:"code"`
	// Text calls a file "input 0" or "output 1" and never by its name,
	// because scripts find a file's line in crs_job -long by that name.
	Text string `json:"text"`
	Kind Kind   `json:"kind,omitempty"`
}

// Failf makes a Failure.
func Failf(code Code, format string, args ...any) Failure {
	return Failure{Code: code, Text: fmt.Sprintf(format, args...)}
}

// Of returns f as a failure of that kind.
func (f Failure) Of(kind Kind) Failure {
	f.Kind = kind
	return f
}

// Failed reports whether f is a failure at all.
func (f Failure) Failed() bool { return f.Code != 0 }

// ForeignFile is the cause of a failure on somebody else's file.
const ForeignFile = "a file that this job did not write is at the destination; remove it, or set overwrite = true"

// Foreign reports whether f is a failure on somebody else's file.
func (f Failure) Foreign() bool { return f.Code == CodeExport && strings.Contains(f.Text, ForeignFile) }
