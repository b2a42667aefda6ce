package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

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
	return copyFile(ctx, path, local, func(f *os.File) io.WriteCloser { return f })
}

func (files) Put(ctx context.Context, local, path string) (job.Sum, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return job.Sum{}, classify(err)
	}
	return copyFile(ctx, local, path, func(f *os.File) io.WriteCloser { return &durable{file: f} })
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
		return nil, notRegular(path)
	}
	return info, nil
}

func notRegular(path string) error {
	return fmt.Errorf("%w: %s is not a regular file", ErrPermanent, path)
}

// copyFile copies a file with its permissions, as cp does, and writes and closes the copy through wrap.
func copyFile(ctx context.Context, from, to string, wrap func(*os.File) io.WriteCloser) (job.Sum, error) {
	info, err := statRegular(from)
	if err != nil {
		return job.Sum{}, err
	}
	f, err := create(to, info.Mode())
	if err != nil {
		return job.Sum{}, err
	}
	w := wrap(f)
	sum, err := readFile(ctx, from, w)
	return sum, errors.Join(err, w.Close())
}

// create opens a local file to be the copy of one that has the given mode.
func create(path string, mode fs.FileMode) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode.Perm()|0o600)
	return f, classify(err)
}

// durable writes a file that is on the disk once it is closed. It sets the
// disk to work during the copy, so that little is left to wait for at the end.
type durable struct {
	file             *os.File
	written, started int64
}

func (d *durable) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	d.written += int64(n)
	if waiting := d.written - d.started; waiting >= 8<<20 {
		// Only a hint: Sync reports what goes wrong.
		_ = unix.SyncFileRange(int(d.file.Fd()), d.started, waiting, unix.SYNC_FILE_RANGE_WRITE)
		d.started = d.written
	}
	return n, err
}

func (d *durable) Close() error { return errors.Join(d.file.Sync(), d.file.Close()) }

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
