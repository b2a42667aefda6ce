package jobfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits of a job file. docs/job-files.md states them for users.
const (
	maxFileSize = 4 << 20
	maxValue    = 128_000 // Linux passes no longer string to a program
	maxPath     = 4095
	maxName     = 255
	maxFiles    = 10_000
	maxPrograms = 100
	maxTries    = 1000
	maxCPUs     = 4096
	maxFaults   = 1000
)

// Site is what a job file may refer to at one installation.
type Site struct {
	Queues []string
	Stores []string // besides those that exist without any configuration
	Queue  string   // overrides the file's queue when set
	User   string   // who is inserting
	// CheckPath, unless nil, lets a store refuse a full path that its tool cannot carry.
	CheckPath func(store, path string) error
}

// Read reads and checks the job file at path. Any error is of type Faults.
func (s Site) Read(path string) (*Job, error) {
	data, err := loadNamed(path)
	if err != nil {
		return nil, err
	}
	return s.Parse(path, data)
}

// loadNamed is load with an error of type Faults.
func loadNamed(path string) ([]byte, error) {
	data, err := load(path)
	if err != nil {
		if named, ok := errors.AsType[*fs.PathError](err); ok {
			err = named.Err // a fault starts with the path already
		}
		return nil, Faults{{File: path, Text: "cannot be read: " + err.Error()}}
	}
	return data, nil
}

// load reads a regular file, and stops once it is past the limit.
func load(path string) ([]byte, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is a folder, pipe or device, and a job file must be a regular file")
	}
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), maxFileSize)+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(f, maxFileSize+1))
	return data.Bytes(), err
}

// Parse checks data as the job file at path, whose folder is the base of relative paths.
// Any error is of type Faults.
func (s Site) Parse(path string, data []byte) (*Job, error) {
	p := parser{site: s, path: path}
	var job *Job
	if text, ok := p.text(data); ok {
		job = p.decode(text)
	}
	if err := p.verdict(); err != nil {
		return nil, err
	}
	return job, nil
}

// verdict returns the Faults in order, if there are any.
func (p *parser) verdict() error {
	if len(p.faults) == 0 {
		return nil
	}
	slices.SortStableFunc(p.faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	if p.full() {
		p.faults = append(p.faults, Fault{File: p.path, Text: fmt.Sprintf("gave up after %d faults", maxFaults)})
	}
	return p.faults
}

// A parser reads one file. It carries on after a fault with its best guess at what was meant, so
// that each mistake is reported once and the later ones are found too.
type parser struct {
	site   Site
	path   string
	faults Faults
	outline
}

// text decodes a file's bytes.
func (p *parser) text(data []byte) (_ string, ok bool) {
	if len(data) > maxFileSize {
		p.fault(0, "it is larger than %d MB, the limit for a job file", maxFileSize>>20)
		return "", false
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		p.fault(0, "it is binary, not text; save a job file as UTF-8")
		return "", false
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n"), true
}

func (p *parser) fault(line int, format string, args ...any) {
	if !p.full() {
		p.faults = append(p.faults, Fault{p.path, line, fmt.Sprintf(format, args...)})
	}
}

func (p *parser) full() bool { return len(p.faults) >= maxFaults }
