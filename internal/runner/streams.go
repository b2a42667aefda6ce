package runner

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"crs/jobfile"
)

// stdio is where one program's output goes. Equal writers share a pipe, which keeps their lines in order.
type stdio struct{ stdout, stderr io.Writer }

// streams are the stdout and stderr files of a job. Each is opened once, however often and under whatever names it is named.
type streams struct {
	log    io.Writer
	spared []*file // the job's inputs and outputs, none of which may be a stream
	files  []*stream
}

// open changes no file that exists. That is left to start.
func (s *streams) open(p jobfile.Program) (stdio, error) {
	stdout, outErr := s.writer(p.Stdout, p.Gzip)
	stderr, errErr := s.writer(p.Stderr, p.Gzip)
	return stdio{stdout, stderr}, errors.Join(outErr, errErr)
}

func (s *streams) writer(path string, zipped bool) (io.Writer, error) {
	switch {
	case path == "":
		return s.log, nil
	case path == os.DevNull:
		return io.Discard, nil
	case zipped:
		path += ".gz"
	}
	info, err := os.Stat(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err == nil {
		for _, open := range s.files {
			if os.SameFile(info, open.info) {
				return open, nil
			}
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	// Appending, because a program may also write to the file by its name.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	opened := &stream{file: f, zipped: zipped}
	s.files = append(s.files, opened)
	if opened.info, err = f.Stat(); err != nil {
		return nil, err
	}
	return opened, s.refuseJobFile(opened, isNew)
}

// refuseJobFile fails if a stream is an input or an output by whatever name, and then takes back a file that it has just made.
func (s *streams) refuseJobFile(opened *stream, isNew bool) error {
	n := slices.IndexFunc(s.spared, func(f *file) bool { return f.is(opened.info) })
	if n < 0 || !opened.info.Mode().IsRegular() {
		return nil
	}
	if made, err := filepath.EvalSymlinks(opened.file.Name()); isNew && err == nil {
		_ = os.Remove(made) // it is empty
	}
	return verdict("it is the same file as " + s.spared[n].label + "; give it another path")
}

// start empties the files, once all have been opened, unless the job resumes.
func (s *streams) start(resume bool) error {
	for _, open := range s.files {
		if open.info.Mode().IsRegular() && !resume {
			if err := open.file.Truncate(0); err != nil {
				return err
			}
		}
		if open.zipped {
			open.zip = gzip.NewWriter(open.file)
		}
	}
	return nil
}

func (s *streams) close() error {
	var errs []error
	for _, open := range s.files {
		errs = append(errs, open.close())
	}
	return errors.Join(errs...)
}

// flushDelay bounds how much of a compressed file's end a reader must wait for, or a crash can lose.
const flushDelay = 2 * time.Second

// maxStream keeps a program that prints without end from filling a shared disk.
const maxStream = 4 << 30

// stream is one stdout or stderr file. It keeps its first error for close, and
// goes on accepting output: a broken pipe would look like the program's fault.
type stream struct {
	file   *os.File
	info   fs.FileInfo
	zipped bool

	mu       sync.Mutex
	zip      *gzip.Writer // nil for a plain file
	flushDue bool
	written  int64
	err      error
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(p)
	if room := maxStream - s.written; room < int64(n) {
		if room < 0 {
			return n, nil
		}
		p = fmt.Appendf(p[:room:room], "\ncrs_run: the rest is dropped, past the limit of %d GiB\n", maxStream>>30)
	}
	s.written += int64(n)
	switch {
	case s.err != nil:
	case s.zip == nil:
		_, s.err = s.file.Write(p)
	default:
		_, s.err = s.zip.Write(p)
		if !s.flushDue {
			s.flushDue = true
			time.AfterFunc(flushDelay, s.flush)
		}
	}
	return n, nil
}

func (s *stream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flushDue = false
	_ = s.zip.Flush() // it does nothing after Close, and keeps an error for the next call
}

func (s *stream) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.zip != nil {
		s.err = s.zip.Close()
	}
	return errors.Join(s.err, s.file.Close())
}
