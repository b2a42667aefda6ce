package submitd

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"crs/internal/job"
	"crs/schema"
)

const (
	// recordsKeep is how long departures, refusals and failed inserts are remembered.
	recordsKeep = 30 * 24 * time.Hour
	// longestRest is the most time between two rounds of housekeeping.
	longestRest = 6 * time.Hour
	// logsPerTurn is how many logs are removed while other writers of the database wait.
	logsPerTurn = 100
)

// keepHouse removes what has outlived its use, beside the cycle, until ctx ends.
func (s *site) keepHouse(ctx context.Context, db *schema.DB) {
	keep := s.cfg.Logs.Keep.Duration
	rest := min(max(keep/4, time.Second), longestRest)
	soon := min(rest, time.Minute)
	for wait := soon; sleep(ctx, wait); {
		now := time.Now()
		err := errors.Join(
			s.expireLogs(ctx, db, now.Add(-keep)),
			db.Prune(ctx, now.Add(-recordsKeep)),
			trimRecords(ctx, s.cfg.Home.FailedInserts(), now.Add(-recordsKeep)))
		if ctx.Err() == nil {
			s.troubles.set("remove old logs and records", err, now)
		}
		if wait = rest; err != nil {
			wait = soon
		}
	}
}

func (s *site) expireLogs(ctx context.Context, db *schema.DB, before time.Time) error {
	return s.logs.Expire(ctx, before, func(old []job.ID) error {
		for ids := range slices.Chunk(old, logsPerTurn) {
			if err := db.WhileFinished(ctx, ids, before, s.logs.Remove); err != nil {
				return err
			}
		}
		return nil
	})
}

// trimRecords drops the lines from before a time off the front of a file that commands append to.
func trimRecords(ctx context.Context, path string, before time.Time) error {
	old, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer old.Close()
	stale := staleBytes(old, before)
	if _, err := old.Seek(stale, io.SeekStart); err != nil || stale == 0 {
		return err
	}
	trimmed, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer trimmed.Cleanup() //nolint:errcheck // it does nothing after the replacement
	if _, err := io.Copy(trimmed, old); err != nil {
		return err
	}
	if err := trimmed.CloseAtomicallyReplace(); err != nil {
		return err
	}
	// A command may have had the old file open at that moment.
	sleep(ctx, time.Second)
	current, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(current, old)
	return errors.Join(err, current.Close())
}

// staleBytes measures up to the end of the last of the leading records that are from before a time.
func staleBytes(file io.Reader, before time.Time) (stale int64) {
	for lines, read := bufio.NewReader(file), int64(0); ; {
		line, err := lines.ReadBytes('\n')
		read += int64(len(line))
		var record struct{ At time.Time }
		if json.Unmarshal(line, &record) == nil {
			if !record.At.Before(before) {
				return stale
			}
			stale = read
		}
		if err != nil {
			return stale
		}
	}
}
