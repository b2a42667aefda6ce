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

	"github.com/pkg/sftp"

	"crs/internal/job"
)

// sftpStore is an SSH server's files. All calls share one connection.
type sftpStore struct{ *sftpLink }

func newSFTP(c Config) Store { return sftpStore{newSFTPLink(c, sftpIdleTime)} }

func (s sftpStore) Stat(ctx context.Context, path string) (info Info, err error) {
	err = s.call(ctx, "stat", path, func(c sftpClient) error {
		remote, err := statRemote(c, path)
		if err == nil {
			info.Sum.Size = remote.Size()
		}
		return err
	})
	return info, err
}

func (s sftpStore) Get(ctx context.Context, path, local string) (job.Sum, error) {
	m := newMeter(ctx)
	err := s.call(ctx, "get", path, func(c sftpClient) error {
		info, err := statRemote(c, path)
		if err != nil {
			return err
		}
		from, err := c.Open(path)
		if err != nil {
			return err
		}
		defer from.Close()
		to, err := create(local, info.Mode())
		if err != nil {
			return err
		}
		_, err = from.WriteTo(io.MultiWriter(m, to))
		if err == nil && m.size != info.Size() { // WriteTo passes over a short read in silence
			err = fmt.Errorf("the server sent %d bytes of %d", m.size, info.Size())
		}
		return errors.Join(err, to.Close())
	})
	return m.sum(), err
}

func (s sftpStore) Put(ctx context.Context, local, path string) (job.Sum, error) {
	info, err := statRegular(local)
	if err != nil {
		return job.Sum{}, err
	}
	from, err := os.Open(local)
	if err != nil {
		return job.Sum{}, classify(err)
	}
	defer from.Close()

	m := newMeter(ctx)
	err = s.call(ctx, "put", path, func(c sftpClient) error {
		to, err := createRemote(c, path)
		if err != nil {
			return err
		}
		copyMode(to, info.Mode())
		return cmp.Or(upload(c, to, io.TeeReader(from, m), info.Size()), to.Close())
	})
	return m.sum(), err
}

// Rename looks before it moves. The protocol's rename must not replace a file,
// and OpenSSH's does not, but some servers' do, and none says why it failed.
func (s sftpStore) Rename(ctx context.Context, from, to string, replace bool) error {
	return s.call(ctx, "rename to", to, func(c sftpClient) error {
		switch old, err := c.Lstat(to); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case !replace:
			return ErrExists
		case old.IsDir():
			return notRegular(to)
		default:
			return replaceRemote(c, from, to)
		}
		err := c.Rename(from, to)
		if err != nil && !replace {
			if _, statErr := c.Lstat(to); statErr == nil {
				return ErrExists
			}
		}
		return err
	})
}

func (s sftpStore) Remove(ctx context.Context, path string) error {
	return s.call(ctx, "remove", path, func(c sftpClient) error {
		if info, err := c.Lstat(path); err != nil {
			return err
		} else if info.IsDir() { // Remove would take an empty folder too
			return notRegular(path)
		}
		return c.Remove(path)
	})
}

// call runs an operation on path, names both in its error, and sorts that into those of Store.
func (s sftpStore) call(ctx context.Context, operation, path string, do func(sftpClient) error) error {
	err := s.use(ctx, func(c sftpClient) error { return classifyRemote(do(c)) })
	if err != nil {
		return fmt.Errorf("%s %s on %s: %w", operation, path, s.config.Host, err)
	}
	return nil
}

// classifyRemote sorts an error of the server. SFTP has one code for a full disk and for every other failure.
func classifyRemote(err error) error {
	status, ok := errors.AsType[*sftp.StatusError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return classified{err, ErrMissing}
	case errors.Is(err, fs.ErrPermission),
		ok && (status.FxCode() == sftp.ErrSSHFxBadMessage || status.FxCode() == sftp.ErrSSHFxOpUnsupported):
		return classified{err, ErrPermanent}
	case errors.Is(err, io.EOF): // from a write to the closed connection
		return sftp.ErrSSHFxConnectionLost
	case ok && status.FxCode() == sftp.ErrSSHFxFailure:
		return fmt.Errorf("%w: the server's disk may be full, over quota or read-only", err)
	}
	return classify(err)
}

// statRemote refuses folders, pipes and devices. Opening a pipe would hang the server.
func statRemote(c sftpClient, path string) (fs.FileInfo, error) {
	info, err := c.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, notRegular(path)
	}
	return info, err
}

// createRemote looks at the folders only when it has to, which saves most files a round trip.
func createRemote(c sftpClient, path string) (*sftp.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	f, err := c.OpenFile(path, flags)
	if err == nil {
		return f, nil
	}
	if _, err := statRemote(c, path); errors.Is(err, ErrPermanent) {
		return nil, err
	}
	if err := c.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return c.OpenFile(path, flags)
}

// copyMode gives a new file the original's permissions, within the server's
// umask. A server that has no permissions, or sets its own, still gets the file.
func copyMode(f *sftp.File, original fs.FileMode) {
	info, err := f.Stat()
	if err != nil {
		return
	}
	given := info.Mode().Perm()
	executable := given & 0o444 >> 2
	if mode := original&(given|executable) | 0o600; mode != given {
		_ = f.Chmod(mode)
	}
}

// replaceRemote renames a file onto another, in one step if the server can.
func replaceRemote(c sftpClient, from, to string) error {
	if _, ok := c.HasExtension("posix-rename@openssh.com"); ok {
		return c.PosixRename(from, to)
	}
	if _, err := c.Lstat(from); err != nil {
		return err
	}
	if err := c.Remove(to); err != nil {
		return err
	}
	return c.Rename(from, to)
}

// checkSFTP logs in, and asks the server one question.
func checkSFTP(ctx context.Context, c Config) error {
	link := newSFTPLink(c, sftpIdleTime)
	err := link.use(ctx, func(c sftpClient) error {
		_, err := c.Getwd()
		return err
	})
	return errors.Join(err, link.Close())
}
