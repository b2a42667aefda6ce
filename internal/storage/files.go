package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"crs/internal/job"
)

// files is a store that the worker has mounted: a local disk, NFS and the like.
type files struct{}

func newFiles(Config) Store { return files{} }

func (files) Stat(_ context.Context, path string) (Info, error) {
	info, err := statRegular(path)
	if err != nil {
		return Info{}, err
	}
	return Info{Sum: job.Sum{Size: info.Size()}}, nil
}

func (files) Get(ctx context.Context, path, local string) (job.Sum, error) {
	// A worker's copy does not outlive a crash, so it need not reach the disk.
	return copyFile(ctx, path, local, func(*os.File) error { return nil })
}

func (files) Put(ctx context.Context, local, path string) (job.Sum, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return job.Sum{}, classify(err)
	}
	return copyFile(ctx, local, path, (*os.File).Sync)
}

func (files) Rename(_ context.Context, from, to string, replace bool) error {
	rename := renameNew
	if replace {
		rename = os.Rename
	}
	if err := rename(from, to); err != nil {
		return classify(err)
	}
	// The file has its name, so this is no failure: not every file system can sync a folder.
	if dir, err := os.Open(filepath.Dir(to)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

func (files) Remove(_ context.Context, path string) error {
	if err := syscall.Unlink(path); err != nil { // os.Remove would take an empty folder too
		return classify(&fs.PathError{Op: "remove", Path: path, Err: err})
	}
	return nil
}

func (files) Close() error { return nil }

// statRegular describes the file at path, and refuses folders, pipes and devices.
func statRegular(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, classify(err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: %s is not a regular file", ErrPermanent, path)
	}
	return info, nil
}

// copyFile copies a file with its permissions, as cp does, and calls flush on the copy before closing it.
func copyFile(ctx context.Context, from, to string, flush func(*os.File) error) (job.Sum, error) {
	info, err := statRegular(from)
	if err != nil {
		return job.Sum{}, err
	}
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm()|0o600)
	if err != nil {
		return job.Sum{}, classify(err)
	}
	sum, err := readFile(ctx, from, f)
	if err == nil {
		err = flush(f)
	}
	return sum, errors.Join(err, f.Close())
}

// renameNew renames a file unless the new name is taken. It uses a hard link,
// because NFS has that as one step and lacks RENAME_NOREPLACE.
func renameNew(from, to string) error {
	err := os.Link(from, to)
	switch {
	case err == nil, sameFile(from, to): // NFS can make the link, lose the reply, and refuse the repeat
		return os.Remove(from)
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.EPERM): // no hard links here
		if _, err := os.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or[error](err, &fs.PathError{Op: "rename", Path: to, Err: syscall.EEXIST})
		}
		return os.Rename(from, to)
	}
	return err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// classify sorts an error of the operating system into those of Store.
func classify(err error) error {
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case syscall.ENOENT:
		return classified{err, ErrMissing}
	case syscall.EEXIST:
		return classified{err, ErrExists}
	case syscall.EACCES, syscall.EPERM, syscall.EROFS, syscall.EISDIR, syscall.ENOTDIR, syscall.ELOOP, syscall.ENAMETOOLONG:
		return classified{err, ErrPermanent}
	}
	return err
}

// classified is an error with its own words that also counts as one of Store's.
type classified struct {
	error
	class error
}

func (c classified) Unwrap() []error { return []error{c.error, c.class} }
