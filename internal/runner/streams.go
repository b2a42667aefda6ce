package runner

import (
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"crs/jobfile"
)

// stdio is where one program's output goes. Equal writers share a pipe, which keeps their lines in order.
type stdio struct{ stdout, stderr io.Writer }

// streams are the stdout and stderr files of a job. Each is opened once, however often and under whatever names it is named.
type streams struct {
	log   io.Writer
	files []*stream
}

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
	if info, err := os.Stat(path); err == nil {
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
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	opened := &stream{file: f}
	if zipped {
		opened.zip = gzip.NewWriter(f)
	}
	s.files = append(s.files, opened)
	opened.info, err = f.Stat()
	return opened, err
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

// stream is one stdout or stderr file. It keeps its first error for close, and
// goes on accepting output: a broken pipe would look like the program's fault.
type stream struct {
	file *os.File
	info fs.FileInfo

	mu       sync.Mutex
	zip      *gzip.Writer // nil for a plain file
	flushDue bool
	err      error
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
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
	return len(p), nil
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
