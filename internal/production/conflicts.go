package production

import (
	"crypto/sha256"
	"fmt"

	"crs/jobfile"
)

// marks is all that is kept of a job to compare it with the others of its batch.
type marks struct {
	name                     *jobfile.Digest // if the template gives one
	inputs, outputs, streams []jobfile.Digest
}

func textKey(text string) jobfile.Digest {
	sum := sha256.Sum256([]byte(text))
	return jobfile.Digest(sum[:len(jobfile.Digest{})])
}

func marksOf(j *jobfile.Job) (m marks) {
	if j.NameLine != 0 {
		m.name = new(textKey(j.Name))
	}
	for _, f := range j.Inputs {
		m.inputs = append(m.inputs, f.Key())
	}
	for _, f := range j.Outputs {
		if !f.InWorkDir() {
			m.outputs = append(m.outputs, f.Key())
		}
	}
	for _, p := range j.Programs {
		for _, path := range p.StreamPaths() {
			m.streams = append(m.streams, jobfile.File{Store: jobfile.Local, Path: path}.Key())
		}
	}
	return m
}

// claims says which row of a batch has each name, output and stream. It holds some 40 bytes for each.
type claims struct {
	names, outputs, streams map[jobfile.Digest]int32
}

func newClaims() claims {
	return claims{map[jobfile.Digest]int32{}, map[jobfile.Digest]int32{}, map[jobfile.Digest]int32{}}
}

// take enters a row's marks, unless they conflict with an earlier row's. Then it says how, and with which.
func (c claims) take(row int, m marks) (conflict string, other int) {
	if m.name != nil && c.names[*m.name] != 0 {
		return "its job's name is also that", int(c.names[*m.name])
	}
	for _, k := range m.outputs {
		if c.outputs[k] != 0 {
			return "one of its outputs is also an output", int(c.outputs[k])
		} else if c.streams[k] != 0 {
			return "one of its outputs is also the stdout or stderr", int(c.streams[k])
		}
	}
	for _, k := range m.streams {
		if c.outputs[k] != 0 {
			return "its stdout or stderr would replace an output", int(c.outputs[k])
		}
	}
	if m.name != nil {
		c.names[*m.name] = int32(row)
	}
	for _, k := range m.outputs {
		c.outputs[k] = int32(row)
	}
	for _, k := range m.streams {
		c.streams[k] = int32(row)
	}
	return "", 0
}

// writtenAfter reports whether a row after last writes one of the files.
func (c claims) writtenAfter(files []jobfile.Digest, last int) bool {
	for _, k := range files {
		if int(c.outputs[k]) > last {
			return true
		}
	}
	return false
}

func conflictText(conflict, other string) string {
	return fmt.Sprintf("%s of %s; put a field such as the row's id into it", conflict, other)
}
