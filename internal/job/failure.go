package job

import "fmt"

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

// Failure says why a job did not finish. The zero value means that nothing failed.
type Failure struct {
	Code Code `json:"code"`
	// Text calls a file "input 0" or "output 1" and never by its name,
	// because scripts find a file's line in crs_job -long by that name.
	Text string `json:"text"`
}

// Failf makes a Failure.
func Failf(code Code, format string, args ...any) Failure {
	return Failure{Code: code, Text: fmt.Sprintf(format, args...)}
}

// Failed reports whether f is a failure at all.
func (f Failure) Failed() bool { return f.Code != 0 }
