package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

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

	body       string
	digest     key
	ownName    string
	nameLine   int
	owner      string
	project    string
	host       string
	top        int
	priority   int
	cpus       int
	memory     int64
	inputs     []place
	outputs    []place
	streams    []place // stdout and stderr, with the number of their program
	forerunner job.ID  // a destroyed job whose description still has this identity
	twin       *Entry  // the identical entry that comes earlier in the batch
}

// place is one of a job's files.
type place struct {
	key         key
	n, line     int32
	store, path string
}

func placeOf(n int, f jobfile.File) place {
	return place{key(f.Key()), int32(n), int32(f.Line), strings.Clone(f.Store), f.Path}
}

func placesOf(files []jobfile.File) []place {
	places := make([]place, len(files))
	for n, f := range files {
		places[n] = placeOf(n, f)
	}
	return places
}

// NewEntry packs the job that was read from file.
func NewEntry(file string, j *jobfile.Job) (*Entry, error) {
	e := outline(file, j)
	return e, e.pack(j)
}

// pack adds what only an insert needs, and a check does not.
func (e *Entry) pack(j *jobfile.Job) error {
	body, err := json.Marshal(j)
	e.body = string(body)
	return err
}

func outline(file string, j *jobfile.Job) *Entry {
	// The job's texts are parts of its file's, which would otherwise stay in memory with the whole batch.
	own := strings.Clone
	e := &Entry{
		File: file, Queue: own(j.Queue), owner: own(cmp.Or(j.Owner, j.Inserter)), project: own(j.Project), host: own(j.Host), top: j.Top,
		digest: key(j.Digest()), ownName: own(j.Name), nameLine: j.NameLine,
		priority: cmp.Or(j.Priority, jobfile.DefaultPriority), cpus: max(j.Resources.CPUs, 1), memory: j.Resources.Memory,
		inputs: make([]place, len(j.Inputs)), outputs: make([]place, 0, len(j.Outputs)),
	}
	e.Name = cmp.Or(e.ownName, clip(filepath.Base(file), maxName))
	for n, f := range j.Inputs {
		e.inputs[n] = placeOf(n, f)
	}
	for n, f := range j.Outputs {
		if !f.InWorkDir() {
			e.outputs = append(e.outputs, placeOf(n, f))
		}
	}
	for n, p := range j.Programs {
		for _, path := range p.StreamPaths() {
			e.streams = append(e.streams, place{key: keyOf(jobfile.Local, path), n: int32(n)})
		}
	}
	return e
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
