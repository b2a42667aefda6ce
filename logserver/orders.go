package logserver

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"crs/internal/spool"
)

// An order is a file in the attempt's folder. The server looks there when a
// runner connects and when a command nudges it, so it never polls the spool.

// passOrders sends the attempt's standing orders to some of its sessions. A runner ignores those that it has had.
func (s *session) passOrders(to ...*session) {
	done := s.useDisk()
	orders := s.Spool.Orders(s.attempt)
	done()
	for _, other := range to {
		for _, o := range orders {
			if other.welcomed.Load() && writeMessage(other.conn, kindOrder, o) != nil {
				other.hangUp()
			}
		}
	}
}

func (d *door) sessionsOf(a *allowance) []*session {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(a.sessions)
}

// takeErrand does what a connection was made for, and says how that went.
func (s *session) takeErrand(f frame) error {
	e, err := decode[errand](f, f.kind)
	if err != nil {
		return err
	}
	switch f.kind {
	case kindNudge:
		s.passOrders(s.door.sessionsOf(s.allowance)...)
	case kindDecline:
		err = s.takeRefusal(e)
	case kindParcel:
		err = s.takeParcel(e.Order)
	case kindFetch:
		err = s.sendHalted()
	}
	var outcome errand
	if err != nil {
		outcome.Reason, outcome.Missing = clipReason(err), errors.Is(err, os.ErrNotExist)
	}
	return errors.Join(err, writeMessage(s.conn, kindOutcome, outcome))
}

// filesOf accepts only a standing order, so that no text of a worker's becomes part of a path.
func (s *session) filesOf(o spool.Order) (spool.OrderFiles, error) {
	if !slices.Contains(s.Spool.Orders(s.attempt), o) {
		return spool.OrderFiles{}, errors.New("the order was withdrawn")
	}
	return s.Spool.Files(s.attempt, o), nil
}

func (s *session) takeRefusal(e errand) error {
	files, err := s.filesOf(e.Order)
	if err != nil {
		return err
	}
	return errors.Join(renameio.WriteFile(files.Refusal, []byte(e.Reason), 0o600), os.Remove(files.Order))
}

// placeFor says where the parcel for an order goes, and how large it may be. Without an order it is a failed attempt's.
func (s *session) placeFor(o spool.Order) (path string, limit int64, err error) {
	if o == (spool.Order{}) {
		return s.Logs.Failed(s.attempt.Job), s.keepFailed, nil
	}
	files, err := s.filesOf(o)
	if o.Kind == spool.Halt {
		return s.Logs.Halted(s.attempt.Job), spool.MaxParcel, err
	}
	return files.Reply, spool.MaxParcel, err
}

// takeParcel gives a parcel its name only when all of it is on the disk.
func (s *session) takeParcel(o spool.Order) error {
	path, limit, err := s.placeFor(o)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.Logs.Saved(s.attempt.Job), 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // it does nothing after the replacement
	if n, err := io.Copy(file, io.LimitReader(&chunks{conn: s.conn}, limit+1)); err != nil {
		return err
	} else if n > limit {
		return fmt.Errorf("the parcel is over the limit of %d KiB", limit>>10)
	}
	if err := s.checkOpen(s.attempt); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func (s *session) sendHalted() error {
	file, err := os.Open(s.Logs.Halted(s.attempt.Job))
	if err != nil {
		return err
	}
	defer file.Close()
	return sendChunks(s.conn, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
}
