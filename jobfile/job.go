// Package jobfile reads job description files, in BNL's INI format and in its older flat one.
package jobfile

import (
	"path"
	"time"
)

// Job is a checked job description. Its JSON form is stored in the database and sent to runners.
type Job struct {
	Name       string    `json:"name,omitempty"`
	Queue      string    `json:"queue"`              // in lower case
	Priority   int       `json:"priority,omitempty"` // within the queue; 0 stands for DefaultPriority
	Reason     string    `json:"reason,omitempty"`   // for the priority
	MaxTries   int       `json:"max_tries"`
	Retries    *int      `json:"retries,omitempty"` // after a program's own failure; nil leaves it to the site
	OnComplete string    `json:"on_complete,omitempty"`
	OnError    string    `json:"on_error,omitempty"`
	AutoRemove bool      `json:"auto_remove,omitempty"`
	KeepFailed bool      `json:"keep_failed,omitempty"` // its working directory
	Notify     string    `json:"notify,omitempty"`
	Owner      string    `json:"owner,omitempty"` // only if the job file names one
	Project    string    `json:"project,omitempty"`
	Comment    string    `json:"comment,omitempty"`
	Resources  Resources `json:"resources,omitzero"`
	Host       string    `json:"host,omitempty"` // the only machine to run on, in lower case
	Top        int       `json:"top,omitempty"`  // how many of the fastest machines will do
	Programs   []Program `json:"programs"`
	Inputs     []File    `json:"inputs,omitempty"`
	Outputs    []File    `json:"outputs,omitempty"`

	NameLine int `json:"-"` // where the job file gives Name
	// Inserter owns the job unless it has an Owner. It is no part of the description, which is the same whoever inserts it.
	Inserter string `json:"-"`
}

// A job's priority is from 1 to MaxPriority. Above DefaultPriority, the job is urgent.
const (
	DefaultPriority = 5
	MaxPriority     = 8
)

// Resources is what a job asks of the farm. Zero leaves the choice to the farm.
type Resources struct {
	CPUs      int           `json:"cpus,omitempty"`
	Memory    int64         `json:"memory,omitempty"` // bytes
	Disk      int64         `json:"disk,omitempty"`   // bytes
	TimeLimit time.Duration `json:"time_limit,omitempty"`
}

// Program is one [exec-N] section.
type Program struct {
	Exec string `json:"exec"` // absolute
	// Args and Env are words in shell syntax; Command expands them.
	Args string `json:"args,omitempty"`
	Env  string `json:"env,omitempty"`
	// Stdout and Stderr are absolute and lack the .gz that Gzip adds. Empty means the job's log.
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
	Gzip   bool   `json:"gzip,omitempty"`
	// Inputs and Outputs index the job's files that this program sees, in its order.
	Inputs  []int `json:"inputs,omitempty"`
	Outputs []int `json:"outputs,omitempty"`
}

// StreamPath is the file that the program's Stdout or Stderr is written to, or empty for the job's log.
func (p Program) StreamPath(stream string) string {
	if stream != "" && p.Gzip {
		return stream + ".gz"
	}
	return stream
}

// StreamPaths lists the files that the program's stdout and stderr are written to.
func (p Program) StreamPaths() (paths []string) {
	for _, stream := range []string{p.Stdout, p.Stderr} {
		if stream != "" {
			paths = append(paths, p.StreamPath(stream))
		}
	}
	return paths
}

// The stores that exist without any configuration.
const (
	HPSS   = "HPSS"
	DCache = "DCACHE"
	NFS    = "NFS"
	Local  = "LOCAL"
	Unix   = "UNIX" // used where it is, never copied
)

// File is one [input-N] or [output-N] section.
type File struct {
	Store string `json:"store"` // in upper case
	// Path is the clean, full path in the store. A UNIX file in the working directory has "./name".
	Path      string `json:"path"`
	Optional  bool   `json:"optional,omitempty"`
	Overwrite bool   `json:"overwrite,omitempty"`
	// Size and Adler32 are what an input is stated to have, if anything.
	Size    *int64 `json:"size,omitempty"`
	Adler32 string `json:"adler32,omitempty"` // 8 hex digits in lower case

	Line int `json:"-"` // where the job file names it
}

// Name is the last element of the file's path.
func (f File) Name() string { return path.Base(f.Path) }

// Partial is where an output goes when its job is archived.
func (f File) Partial() File { return File{Store: f.Store, Path: f.Path + ".partial"} }

// InWorkDir reports whether the file lives and dies with the job's working directory.
func (f File) InWorkDir() bool { return f.Store == Unix && !path.IsAbs(f.Path) }
