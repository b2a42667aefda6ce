package jobfile

import (
	"fmt"
	"strconv"
	"strings"
)

// Fault is one thing that is wrong with a job file.
type Fault struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"` // zero when it concerns the whole file
	Text string `json:"text"`
}

// String gives the fault on one line, as "file:line: text".
func (f Fault) String() string {
	file := f.File
	if strings.ContainsFunc(file, unprintable) {
		file = strconv.Quote(file)
	}
	if f.Line == 0 {
		return file + ": " + f.Text
	}
	return fmt.Sprintf("%s:%d: %s", file, f.Line, f.Text)
}

// Faults is all that is wrong with a job file, in order of line.
// Every error from Site.Read and Site.Parse has this type.
type Faults []Fault

// Error lists the faults, one to a line.
func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// unprintable reports whether r cannot be seen for what it is, or stands for invalid UTF-8.
func unprintable(r rune) bool {
	return r < ' ' || r > '~' && (r == '\uFFFD' || !strconv.IsPrint(r))
}
