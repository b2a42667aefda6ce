package tapesim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"
)

// list prints one line for a file. Of a folder it prints only the name.
func (s *session) list(name string, line func(name string, e *entry, info fs.FileInfo)) error {
	e, info, err := s.archive.find(name)
	if err != nil {
		return err
	}
	line(name, e, info)
	return nil
}

func (s *session) placeLine(name string, e *entry, info fs.FileInfo) {
	if e == nil {
		s.printf("DIRECTORY\t%s\r\n", name)
		return
	}
	position, volume := "0", "        "
	if info.Size() > 0 {
		position, volume = fmt.Sprintf("%d+0", e.Start/e.Size+1), fmt.Sprintf("T%05d00", e.Tape+1)
	}
	when := info.ModTime().Format("01/02/2006\t15:04:05")
	s.printf("FILE\t%s\t%d\t%[2]d\t%s\t%s\t12\t0\t1\t%s\t%[5]s\r\n", name, info.Size(), position, volume, when)
}

func (s *session) longLine(name string, e *entry, info fs.FileInfo) {
	if e == nil {
		s.printf("%s:\r\n", name)
		return
	}
	if e.doomed && !s.scripted {
		e.cached = false
	}
	where := "TAPE"
	if s.archive.isCached(e) || info.Size() == 0 {
		where = "DISK"
	}
	s.printf("%s:\r\n%s    1 tapesim   tapesim    12   1000 %s %12d %s %s\r\n",
		path.Dir(name), info.Mode().Perm(), where, info.Size(), info.ModTime().Format("Jan _2  2006"), path.Base(name))
}

// stage reports whether the files have been cached.
func (s *session) stage(ctx context.Context, paths []string) bool {
	for i, p := range paths {
		paths[i] = absolute(p)
	}
	faults := s.archive.stage(ctx, paths)
	for _, p := range slices.Sorted(maps.Keys(faults)) {
		s.fail("stage", p, faults[p])
	}
	return len(faults) == 0 && ctx.Err() == nil
}

func (s *session) get(ctx context.Context, client, name string) {
	var err error
	s.archive.locked(func() { _, _, err = s.file(name) })
	if err != nil {
		s.fail("get", name, err)
		return
	}
	if !s.stage(ctx, []string{name}) {
		return
	}
	s.transfer("get", client, name, func(local string) error { return copyFile(ctx, local, client) })
}

func (s *session) put(ctx context.Context, client, name string) {
	s.transfer("put", client, name, func(local string) error {
		// A file is in the catalog before it is in the folder, so that no scan takes it for one on tape.
		s.archive.locked(func() {
			e := s.archive.add(name)
			e.cached, e.cachedAt = true, s.archive.library.Now()
		})
		return copyFile(ctx, client, local)
	})
}

// transfer reports on a copy between the client's file and the archive's, and blames the one at fault.
func (s *session) transfer(verb, client, name string, move func(local string) error) {
	local, err := s.archive.local(name)
	if err == nil {
		err = move(local)
	}
	if about, ok := errors.AsType[*fs.PathError](err); ok && about.Path == client {
		s.fail(verb, client, err)
	} else if err != nil {
		s.fail(verb, name, err)
	} else {
		s.printf("%s '%s' : '%s'\r\n", verb, client, name)
	}
}

// copyFile leaves a partial file if it is interrupted, as hsi does.
func copyFile(ctx context.Context, from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	for err == nil {
		if err = ctx.Err(); err == nil {
			_, err = io.CopyN(target, source, 8<<20)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, target.Close())
}

func (s *session) mkdir(name string) error {
	local, err := s.archive.local(name)
	if err != nil {
		return err
	}
	return os.MkdirAll(local, 0o777)
}

// move overwrites with or without -f, since a client cannot count on hsi to refuse.
func (s *session) move(from, to string) error {
	e, source, err := s.file(from)
	if err != nil {
		return err
	}
	target, err := s.archive.local(to)
	if err != nil {
		return err
	}
	if err := os.Rename(source, target); err != nil {
		return err
	}
	delete(s.archive.byPath, from)
	s.archive.byPath[to] = e
	return nil
}

func (s *session) remove(name string) error {
	_, local, err := s.file(name)
	if err != nil {
		return err
	}
	if err := os.Remove(local); err != nil {
		return err
	}
	delete(s.archive.byPath, name)
	return nil
}

// file finds what must not be a folder, and where it really is.
func (s *session) file(name string) (*entry, string, error) {
	e, _, err := s.archive.find(name)
	if err != nil {
		return nil, "", err
	}
	if e == nil {
		return nil, "", syscall.EISDIR
	}
	local, err := s.archive.local(name)
	return e, local, err
}
