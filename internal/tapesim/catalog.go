package tapesim

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"crs/internal/tapesim/library"
)

// catalog gives the files of a folder their places on tape.
type catalog struct {
	root    string
	options Options
	byPath  map[string]*entry
	byID    []*entry // in tape order, with those since deleted
}

// entry is the simulated side of one file.
type entry struct {
	library.File
	cached   bool
	cachedAt time.Duration
	doomed   bool // to be purged when a job comes for it
	stagings int

	arrived chan struct{} // closed on arrival; nil unless requested
	waiters int
	pins    int
	fault   Fault
}

// local returns where the file with a clean, absolute HPSS path really is.
func (c *catalog) local(path string) (string, error) {
	if strings.HasPrefix(path+"/", "/"+stateFolder+"/") {
		return "", syscall.EACCES
	}
	return filepath.Join(c.root, path), nil
}

// find returns a file's entry, which is nil for a folder.
func (c *catalog) find(path string) (*entry, fs.FileInfo, error) {
	local, err := c.local(path)
	if err != nil {
		return nil, nil, err
	}
	info, err := os.Stat(local)
	if err != nil || info.IsDir() {
		return nil, info, err
	}
	if c.byPath[path] == nil {
		c.scan()
	}
	if c.byPath[path] == nil { // behind a link to a folder, which scan does not follow
		c.add(path)
	}
	return c.byPath[path], info, nil
}

// scan puts the files that have appeared on tape, in path order. What it cannot read, find reports when asked.
func (c *catalog) scan() {
	_ = fs.WalkDir(os.DirFS(c.root), ".", func(name string, d fs.DirEntry, err error) error {
		if name == stateFolder {
			return fs.SkipDir
		}
		if err == nil && !d.IsDir() && c.byPath["/"+name] == nil {
			c.add("/" + name)
		}
		return nil
	})
}

// add gives a path the next free place.
func (c *catalog) add(path string) *entry {
	id, size, perTape := len(c.byID), c.options.FileSize, c.options.FilesPerTape
	e := &entry{File: library.File{ID: id, Tape: id / perTape, Start: int64(id%perTape) * size, Size: size}}
	c.byPath[path] = e
	c.byID = append(c.byID, e)
	return e
}
