package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/schema"
)

// emptyFolder makes a folder, or accepts one that has nothing to overwrite. It returns the full path.
func emptyFolder(dir string) (string, error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// look is crs_job -look.
func (o *jobOptions) look(cmd *cobra.Command, in *Installation, s *selection) error {
	d, err := s.oneJob(cmd, in.DB, "look")
	if err != nil {
		return err
	}
	if d.State != job.Running {
		return fmt.Errorf("job %d is %s: only a job that is RUNNING can be looked at", d.ID, d.State)
	}
	dir, err := emptyFolder(cmp.Or(o.lookTo, filepath.Join(in.logs().Saved(d.ID), time.Now().Format("look-20060102-150405.000"))))
	if err != nil {
		return err
	}
	if err := in.copySoFar(cmd.Context(), d.Job, dir, cmp.Or(o.timeout, orderTimeout)); err != nil {
		return fmt.Errorf("no look at job %d: %w", d.ID, err)
	}
	if err := in.DB.Notify(cmd.Context(), job.EventRequest, "its files so far are in "+dir, d.ID); err != nil {
		Warnf(cmd, "no mail will tell of this: %v", err)
	}
	return printPath(cmd, d.ID, dir)
}

func (in *Installation) copySoFar(ctx context.Context, j schema.Job, dir string, timeout time.Duration) error {
	files, err := in.order(ctx, j, spool.Look)
	if err != nil {
		return err
	}
	defer func() { _, _ = os.Remove(files.Order), os.Remove(files.Reply) }() // they go with the attempt in any case
	reply, err := awaitReply(ctx, files, timeout)
	if err != nil {
		return err
	}
	defer reply.Close()
	// The log comes first, while nothing from the worker lies in the way.
	if err := copyFile(in.logs().Path(j.ID), filepath.Join(dir, "job.log")); err != nil {
		return err
	}
	_, err = spool.Unpack(reply, dir)
	return err
}

func awaitReply(ctx context.Context, files spool.OrderFiles, timeout time.Duration) (*os.File, error) {
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); {
		if err := pause(ctx, orderPoll); err != nil {
			return nil, err
		}
		if reply, err := os.Open(files.Reply); err == nil {
			return reply, nil
		}
		if _, err := os.Stat(files.Order); err != nil {
			return nil, cmp.Or(refusal(files), errors.New("it has stopped running"))
		}
	}
	return nil, fmt.Errorf("its worker has not answered in %s; see crs_job -log, or give a longer -timeout", timeout)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

func printPath(cmd *cobra.Command, id job.ID, path string) error {
	return PrintResult(cmd, struct {
		ID   job.ID `json:"id"`
		Path string `json:"path"`
	}{id, path}, Safe(path))
}
