package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"

	"crs/internal/job"
	"crs/jobfile"
)

// Entry is a job on its way into the database, and what became of it.
type Entry struct {
	File  string
	Name  string // the job's own or, failing that, its file's
	Queue string

	ID       job.ID
	State    job.State
	Existing bool           // an identical job is in CRS, or earlier in the batch; ID and State are that one's
	Faults   jobfile.Faults // conflicts with other jobs

	production string
	start      job.State // if set, in place of the state of its batch

	body     string
	digest   key
	ownName  string
	nameLine int
	owner    string
	project  string
	host     string
	top      int
	priority int
	cpus     int
	memory   int64
	inputs   []jobfile.File
	outputs  []output
	streams  []output // stdout and stderr, with the number of their program
	twin     *Entry   // the identical entry that comes earlier in the batch
}

type output struct {
	key         key
	n, line     int32
	store, path string
}

// NewEntry packs the job that was read from file.
func NewEntry(file string, j *jobfile.Job) (*Entry, error) {
	body, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	e := &Entry{
		File: file, Name: cmp.Or(j.Name, clip(filepath.Base(file), maxName)), Queue: j.Queue,
		owner: cmp.Or(j.Owner, j.Inserter), project: j.Project, host: j.Host, top: j.Top,
		body: string(body), digest: key(j.Digest()), ownName: j.Name, nameLine: j.NameLine,
		priority: cmp.Or(j.Priority, jobfile.DefaultPriority), cpus: max(j.Resources.CPUs, 1), memory: j.Resources.Memory, inputs: j.Inputs,
	}
	for n, f := range j.Outputs {
		if !f.InWorkDir() {
			e.outputs = append(e.outputs, output{key(f.Key()), int32(n), int32(f.Line), f.Store, f.Path})
		}
	}
	for n, p := range j.Programs {
		for _, path := range []string{p.Stdout, p.Stderr} {
			if path != "" && p.Gzip {
				path += ".gz"
			}
			if path != "" {
				e.streams = append(e.streams, output{key: keyOf(jobfile.Local, path), n: int32(n)})
			}
		}
	}
	return e, nil
}

// NewName returns the name that a checked entry would newly take, if its job file gives one.
func (e *Entry) NewName() string {
	if !e.isNew() {
		return ""
	}
	return e.ownName
}

// RefuseName gives the entry a fault on the line of its name.
func (e *Entry) RefuseName(reason string) {
	e.faultf(e.nameLine, "the name %q is refused by this site: %s", e.ownName, reason)
}

// identity is what no two jobs may share: the name that the job file gives or, without one, the digest.
// As a digest covers the name, identical jobs have the same identity either way.
func (e *Entry) identity() blob { return blob(cmp.Or(e.ownName, "\x00"+string(e.digest[:]))) }

func (e *Entry) isNew() bool { return !e.Existing && len(e.Faults) == 0 }

func (e *Entry) faultf(line int, format string, args ...any) {
	e.Faults = append(e.Faults, jobfile.Fault{File: e.File, Line: line, Text: fmt.Sprintf(format, args...)})
}
