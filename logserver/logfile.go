package logserver

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"crs/internal/job"
)

// logFile is a job's log while one writer has it locked.
type logFile struct {
	file *os.File
	size int64
}

// edit calls change with a job's log, locked against every other goroutine and process.
func (l Logs) edit(id job.ID, change func(*logFile) error) (err error) {
	open := func() (*os.File, error) { return os.OpenFile(l.Path(id), os.O_RDWR|os.O_CREATE, 0o600) }
	file, err := open()
	if errors.Is(err, os.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(l.Path(id)), 0o700); err != nil {
			return err
		}
		file, err = open()
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	fd := int(file.Fd())
	if err := syscall.Flock(fd, syscall.LOCK_EX); err != nil {
		return &os.PathError{Op: "lock", Path: file.Name(), Err: err}
	}
	// Closing would not be enough while a child between fork and exec shares the file.
	defer func() { err = errors.Join(err, syscall.Flock(fd, syscall.LOCK_UN)) }()

	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	return change(&logFile{file, size})
}

// beyond says how many bytes the log has past a position.
func (f *logFile) beyond(position int64) int64 { return max(0, f.size-position) }

// put writes the part of data, which belongs at a position, that the log lacks.
func (f *logFile) put(position int64, data []byte) error {
	have := f.beyond(position)
	if have >= int64(len(data)) {
		return nil
	}
	n, err := f.file.WriteAt(data[have:], position+have)
	f.size = position + have + int64(n)
	return err
}

// ending returns what to append so that the log ends with a whole line, and then the note if there is one.
func (f *logFile) ending(note string) ([]byte, error) {
	var text []byte
	if f.size > 0 {
		var last [1]byte
		if _, err := f.file.ReadAt(last[:], f.size-1); err != nil {
			return nil, err
		}
		if last[0] != '\n' {
			text = append(text, '\n')
		}
	}
	if note != "" {
		text = append(text, note...)
		if note[len(note)-1] != '\n' {
			text = append(text, '\n')
		}
	}
	return text, nil
}
