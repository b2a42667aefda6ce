package logserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"crs/internal/job"
	"crs/internal/spool"
)

// An attempt may add maxLog bytes to its job's log, or shortLog once that has reached longLog.
const (
	maxLog   = 64 << 20
	longLog  = 128 << 20
	shortLog = 128 << 10
)

// logLimit is the most that an attempt's log may hold, given where it begins in the job's.
func logLimit(offset int64) int64 {
	if offset >= longLog {
		return shortLog
	}
	return maxLog
}

// Logs is the folder that holds a log file for each job.
type Logs string

// Path is where a job's log lies. No folder holds more than a thousand entries.
func (l Logs) Path(id job.ID) string {
	return filepath.Join(string(l), fmt.Sprintf("%03d/%03d/%d.log", id/1e6, id/1e3%1e3, id))
}

// Size is the length of a job's log, and so the offset of its next attempt. It is 0 if there is no log.
func (l Logs) Size(id job.ID) (int64, error) {
	info, err := os.Stat(l.Path(id))
	if err != nil {
		return 0, unlessMissing(err)
	}
	return info.Size(), nil
}

// Note appends a line to the log of a job that has no open attempt.
func (l Logs) Note(id job.ID, line string) error {
	return l.edit(id, func(log *logFile) error {
		text, err := log.ending(line)
		if err != nil {
			return err
		}
		return log.put(log.size, text)
	})
}

// Finish closes an attempt that has left the farm. It completes the job's log
// from the one that came back, ends a cut line, appends the note if there is
// one, and deletes the spec, after which the attempt cannot write again.
// It is safe to repeat, also after a crash, and while a server runs.
func (l Logs) Finish(s spool.Spool, a job.Attempt, note string) error {
	dir := s.Dir(a)
	err := l.edit(a.Job, func(log *logFile) error {
		if err := retire(log, dir, note); err != nil {
			return err
		}
		return writeEpilogue(log, dir)
	})
	if err != nil {
		return fmt.Errorf("finish the log of attempt %s: %w", a, err)
	}
	return nil
}

// epilogue is what follows an attempt's own bytes in the job's log. It must not
// be written while the spec exists, or it could be taken for those bytes. So it
// waits in epilogueFile, in the attempt's folder, for the spec to be deleted.
type epilogue struct {
	Position int64  `json:"position"`
	Text     []byte `json:"text"`
}

const epilogueFile = "epilogue.json"

// retire completes the log and exchanges the spec for any epilogue, unless that has been done.
func retire(log *logFile, dir, note string) error {
	to, err := spool.ReadLogserver(dir)
	if err == nil {
		if err := complete(log, to.Offset, filepath.Join(dir, spool.LogFile)); err != nil {
			return err
		}
	} else if _, torn := errors.AsType[*json.SyntaxError](err); !torn { // a spec cut short by a crash never ran
		return unlessMissing(err)
	}
	text, err := log.ending(note)
	if err != nil {
		return err
	}
	if len(text) > 0 {
		data, err := json.Marshal(epilogue{log.size, text})
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, epilogueFile), data, 0o600); err != nil {
			return err
		}
	}
	return os.Remove(filepath.Join(dir, spool.SpecFile))
}

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// complete copies whatever the log lacks of the attempt's own, which belongs at offset.
func complete(log *logFile, offset int64, path string) error {
	returned, err := os.Open(path)
	if err != nil {
		return unlessMissing(err)
	}
	have := log.beyond(offset)
	buffer := copyBuffers.Get().(*[32 << 10]byte) //nolint:forcetypeassert // the pool holds nothing else
	defer copyBuffers.Put(buffer)
	n, err := io.CopyBuffer(io.NewOffsetWriter(log.file, offset+have), io.NewSectionReader(returned, have, max(0, logLimit(offset)-have)), buffer[:])
	if n > 0 {
		log.size = offset + have + n
	}
	return errors.Join(err, returned.Close())
}

func writeEpilogue(log *logFile, dir string) error {
	path := filepath.Join(dir, epilogueFile)
	end, err := readJSON[epilogue](path)
	if err != nil {
		return unlessMissing(err)
	}
	if err := log.put(end.Position, end.Text); err != nil {
		return err
	}
	return os.Remove(path)
}

func readJSON[T epilogue | endpoint](path string) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s is damaged; delete it: %w", path, err)
	}
	return value, nil
}

func unlessMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
