// Package spool holds what passes between the submit machine and a worker: a
// folder for each open attempt, with a spec going out, and a result and a log coming back.
package spool

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"crs/internal/job"
)

// The files of an attempt. crs_run finds and leaves them in the folder where it starts.
const (
	SpecFile   = "spec.json"
	ResultFile = "result.json"
	LogFile    = "attempt.log"
)

// Spool is the folder that holds the attempts' folders. There are only as
// many of those as attempts in the farm.
type Spool string

// Dir is an attempt's folder.
func (s Spool) Dir(a job.Attempt) string { return filepath.Join(string(s), a.String()) }

// Create makes an attempt's folder, with its spec.
func (s Spool) Create(spec Spec) error {
	data, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	dir := s.Dir(spec.Attempt)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, SpecFile), data, 0o600)
}

// Remove deletes an attempt's folder.
func (s Spool) Remove(a job.Attempt) error { return os.RemoveAll(s.Dir(a)) }

// Attempts lists the attempts that have a folder.
func (s Spool) Attempts() ([]job.Attempt, error) {
	entries, err := os.ReadDir(string(s))
	var attempts []job.Attempt
	for _, entry := range entries {
		var a job.Attempt
		if _, err := fmt.Sscanf(entry.Name(), "%d.%d", &a.Job, &a.N); err == nil {
			attempts = append(attempts, a)
		}
	}
	return attempts, err
}

// ReadSpec reads the spec in dir.
func ReadSpec(dir string) (Spec, error) { return read[Spec](filepath.Join(dir, SpecFile)) }

// ReadLogserver reads that part alone of the spec in dir.
func ReadLogserver(dir string) (Logserver, error) {
	part, err := read[logserverPart](filepath.Join(dir, SpecFile))
	return part.Logserver, err
}

type logserverPart struct {
	Logserver Logserver `json:"logserver"`
}

// ReadResult reads the result in dir.
func ReadResult(dir string) (Result, error) { return read[Result](filepath.Join(dir, ResultFile)) }

func read[T Spec | logserverPart | Result](path string) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}
