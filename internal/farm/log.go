package farm

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
)

const (
	batchBytes  = 1 << 20
	anchorBytes = 512
	// fullBytes is the size from which a log is emptied.
	fullBytes = 16 << 20
)

// ReadLog implements Events for a farm that appends its events to a file. parse
// returns the events in data, and how many bytes the whole ones take up.
//
// A cursor is an offset with a checksum of the bytes before it, so a file that
// was truncated or replaced is read again from its start.
//
// A large file that has been read to its end is emptied. That is done in place, because
// running attempts hold it open. An event written in that instant is lost, and List makes up for it.
func ReadLog(path, cursor string, parse func(data []byte) ([]Report, int)) ([]Report, string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, cursor, nil
	}
	if err != nil {
		return nil, cursor, err
	}
	defer file.Close()

	var offset int64
	if _, err := fmt.Sscanf(cursor, "%d:", &offset); err != nil || cursorAt(file, offset) != cursor {
		offset = 0
	}
	data, err := io.ReadAll(io.NewSectionReader(file, offset, batchBytes))
	if err != nil {
		return nil, cursor, err
	}
	if len(data) == 0 && offset >= fullBytes {
		return nil, "", os.Truncate(path, 0)
	}
	events, used := parse(data)
	if used == 0 && len(data) == batchBytes {
		used = batchBytes // no event is this long, and damage must not hide what follows it
	}
	return events, cursorAt(file, offset+int64(used)), nil
}

// cursorAt returns "" where the file has no such offset.
func cursorAt(file io.ReaderAt, offset int64) string {
	if offset <= 0 {
		return ""
	}
	anchor := make([]byte, min(offset, anchorBytes))
	if _, err := file.ReadAt(anchor, offset-int64(len(anchor))); err != nil {
		return ""
	}
	return fmt.Sprintf("%d:%08x", offset, crc32.ChecksumIEEE(anchor))
}
