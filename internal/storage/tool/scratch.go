package tool

import (
	"errors"
	"os"
	"path/filepath"
)

// File is the name of the local file in the folders of Receive and Send.
// Running a tool there keeps users' local names out of its commands.
const File = "file"

// Receive has get make File in a new folder, and moves that to local. If it fails, local is left as it was.
func Receive(local string, get func(dir string) error) error {
	return InScratch(filepath.Dir(local), func(dir string) error {
		if err := get(dir); err != nil {
			return err
		}
		err := os.Rename(filepath.Join(dir, File), local)
		if errors.Is(err, os.ErrNotExist) {
			return errors.New("the tool reported success and delivered nothing")
		}
		return err
	})
}

// Send calls put with a new folder in which File is a link to local.
func Send(local string, put func(dir string) error) error {
	local, err := filepath.Abs(local)
	if err != nil {
		return err
	}
	return InScratch("", func(dir string) error {
		if err := os.Symlink(local, filepath.Join(dir, File)); err != nil {
			return err
		}
		return put(dir)
	})
}

// InScratch calls f with the full path of a new folder in parent, or else in $TMPDIR.
func InScratch(parent string, f func(dir string) error) error {
	dir, err := os.MkdirTemp(parent, ".crs-tool-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	full, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	return f(full)
}
