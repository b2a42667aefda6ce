package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"crs/internal/config"
)

// pidFile holds a daemon's pid, for people and their scripts. CRS believes only
// its locks. They are POSIX record locks, which end with the process, pass to
// no child, and tell who holds them without being taken. They also end when the
// holder closes any descriptor of the file, so a daemon never asks its own Status.
type pidFile struct{ *os.File }

// A daemon locks one byte while it lives, another once it is ready, and a third if Start did not start it.
const (
	aliveByte = iota
	readyByte
	foregroundByte
)

// Status is what a daemon's pid file shows.
type Status struct {
	Name  Name  `json:"name"`
	State State `json:"state"`
	// PID is 0 also for a daemon on another machine that shares the folder.
	PID int `json:"pid,omitempty"`
	// Foreground says that a person or systemd runs it, and so sees to restarts.
	Foreground bool `json:"foreground,omitempty"`
	// Watched says that it is restarted if it dies, or is about to be.
	Watched  bool     `json:"watched"`
	Restarts Restarts `json:"restarts,omitzero"`
}

// State is how far a daemon has come.
type State string

// The states.
const (
	Stopped  State = "stopped"
	Starting State = "starting"
	Running  State = "running"
)

// Process says which process a daemon is, unless it is Stopped.
func (s Status) Process() string {
	if s.PID == 0 {
		return "on another machine"
	}
	return fmt.Sprint("pid ", s.PID)
}

func (n Name) pidPath(home config.Home) string { return filepath.Join(home.Run(), string(n)+".pid") }

// process tells whether the daemon runs.
func (n Name) process(home config.Home) (Status, error) {
	file, err := os.Open(n.pidPath(home))
	if err != nil {
		return Status{Name: n, State: Stopped}, unlessMissing(err)
	}
	defer file.Close()
	return n.holder(file)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// holder reads the locks on a pid file.
func (n Name) holder(file *os.File) (Status, error) {
	status := Status{Name: n, State: Stopped}
	for offset := range int64(foregroundByte + 1) {
		lock := byteLock(offset)
		if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, lock); err != nil {
			return status, fmt.Errorf("read the lock on %s: %w", file.Name(), err)
		}
		switch {
		case lock.Type == unix.F_UNLCK:
		case offset == aliveByte:
			status.State, status.PID = Starting, max(int(lock.Pid), 0)
		case offset == readyByte:
			status.State, status.PID = Running, max(int(lock.Pid), 0)
		default:
			status.Foreground = true
		}
	}
	return status, nil
}

// claim makes this process the installation's one daemon of its name.
func (n Name) claim(home config.Home) (pidFile, error) {
	file, err := os.OpenFile(n.pidPath(home), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return pidFile{}, err
	}
	pid := pidFile{file}
	switch err = pid.lock(aliveByte); {
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EACCES):
		err = fmt.Errorf("%s already has a %s; see crsctl status", home, n)
	case err == nil && pid.removed(): // by a daemon that ended between our open and our lock
		_ = file.Close()
		return n.claim(home)
	case err == nil:
		pid.write()
	}
	if err != nil {
		return pidFile{}, errors.Join(err, file.Close())
	}
	return pid, nil
}

func (p pidFile) lock(offset int64) error {
	if err := unix.FcntlFlock(p.Fd(), unix.F_SETLK, byteLock(offset)); err != nil {
		return fmt.Errorf("lock %s: %w", p.Name(), err)
	}
	return nil
}

// write may fail, as on a full disk, since only the locks count.
func (p pidFile) write() {
	n, _ := fmt.Fprintln(p, os.Getpid())
	_ = p.Truncate(int64(n))
}

// removed reports whether the file has lost its name.
func (p pidFile) removed() bool {
	opened, _ := p.Stat()
	named, _ := os.Stat(p.Name())
	return !os.SameFile(opened, named)
}

// remove is the last thing that a daemon does when it is asked to stop. It keeps the lock, by which Stop sees the process end.
func (p pidFile) remove() {
	if !p.removed() {
		_ = os.Remove(p.Name()) // one that stays is not locked, and so misleads nobody
	}
}

func byteLock(offset int64) *unix.Flock_t {
	return &unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1}
}
