package config

import (
	"fmt"
	"os"
	"path/filepath"
)

// Home is the folder of one installation.
type Home string

// FindHome returns $CRS_HOME, or ~/crs.
func FindHome() (Home, error) {
	dir := os.Getenv("CRS_HOME")
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("set CRS_HOME: %w", err)
		}
		dir = filepath.Join(user, "crs")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Create makes the folders that are missing.
func (h Home) Create() error {
	for _, dir := range []string{h.Run(), h.JobLogs(), h.Spool(), h.Farm(), h.Logserver()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// Config is the path of crs.toml.
func (h Home) Config() string { return h.join("crs.toml") }

// Database is the file of the embedded database.
func (h Home) Database() string { return h.join("crs.db") }

// Run holds the daemons' pid files and submitd's socket.
func (h Home) Run() string { return h.join("run") }

// DaemonLog is a daemon's log file.
func (h Home) DaemonLog(daemon string) string { return h.join("logs/" + daemon + ".log") }

// JobLogs holds a log for each job.
func (h Home) JobLogs() string { return h.join("logs/jobs") }

// FailedInserts has a line for each insert that stopped short.
func (h Home) FailedInserts() string { return h.join("logs/failed-inserts.jsonl") }

// Spool holds a folder for each attempt in the farm.
func (h Home) Spool() string { return h.join("spool") }

// Farm holds the farm's own files, such as HTCondor's event log.
func (h Home) Farm() string { return h.join("farm") }

// Logserver holds logserver's certificate and address.
func (h Home) Logserver() string { return h.join("logserver") }

// Monitor holds the monitor's address and tokens, and the job files that were pasted into it.
func (h Home) Monitor() string { return h.join("monitor") }

func (h Home) join(name string) string { return filepath.Join(string(h), name) }
