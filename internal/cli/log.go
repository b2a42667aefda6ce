package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/schema"
)

// log is crs_job -log.
func (o *jobOptions) log(cmd *cobra.Command, in *Installation, s *selection) error {
	id, err := s.oneID("log")
	if err != nil {
		return err
	}
	if _, err := s.everyID(cmd, in.DB); err != nil {
		return err
	}
	log := &logReader{ctx: cmd.Context(), db: in.DB, id: id, path: in.logs().Path(id), follow: o.follow}
	err = printLog(cmd.OutOrStdout(), log, o.json, IsTerminal(os.Stdout))
	if log.file != nil {
		return errors.Join(err, log.file.Close())
	}
	if err != nil {
		return err
	}
	switch details, err := in.DB.Details(cmd.Context(), []schema.Job{{ID: id}}); {
	case err != nil:
		return err
	case len(details) == 0:
		Warnf(cmd, "job %d has no log, and has left CRS; if it ran, its log has expired (logs.keep in crs.toml)", id)
	case len(details[0].Attempts) > 0 && details[0].Attempts[0].State != "":
		Warnf(cmd, "job %d has no log any more; it has expired (logs.keep in crs.toml) or was removed", id)
	default:
		Warnf(cmd, "job %d has no log; one begins when a job runs", id)
	}
	return nil
}

// printLog passes a log on byte for byte, unless it goes to a terminal or into JSON.
func printLog(w io.Writer, log io.Reader, asJSON, toTerminal bool) error {
	if !asJSON && !toTerminal {
		_, err := io.Copy(w, log)
		return err
	}
	out := NewList(w, asJSON, func(w *bufio.Writer, line string) { fmt.Fprintln(w, SafeText(line)) })
	for lines := bufio.NewReaderSize(log, 1<<20); ; {
		line, _, err := lines.ReadLine() // a longer line comes in pieces
		if errors.Is(err, io.EOF) {
			return out.Close()
		} else if err != nil {
			return err
		}
		if err := out.Add(string(line)); err != nil {
			return err
		}
	}
}

// logReader reads a job's log, which may not exist yet. While it follows, it
// waits at the end for as long as more can come.
type logReader struct {
	ctx    context.Context
	db     *schema.DB
	id     job.ID
	path   string
	follow bool
	file   *os.File
}

func (r *logReader) Read(p []byte) (int, error) {
	for r.ctx.Err() == nil {
		n, err := r.read(p)
		if !r.follow || !errors.Is(err, io.EOF) {
			return n, err
		}
		// After the job has ended, one more pass gets its last lines.
		r.follow = r.mayGrow()
		_ = pause(r.ctx, 200*time.Millisecond) // the loop sees an interruption
	}
	return 0, r.ctx.Err()
}

func (r *logReader) read(p []byte) (int, error) {
	if r.file == nil {
		file, err := os.Open(r.path)
		if errors.Is(err, fs.ErrNotExist) {
			return 0, io.EOF
		} else if err != nil {
			return 0, err
		}
		r.file = file
	}
	return r.file.Read(p)
}

// mayGrow is true also while the database doesn't answer.
func (r *logReader) mayGrow() bool {
	details, err := r.db.Details(r.ctx, []schema.Job{{ID: r.id}})
	if err != nil || len(details) == 0 {
		return err != nil
	}
	return details[0].State.In(job.Moving) || details[0].InFarm()
}
