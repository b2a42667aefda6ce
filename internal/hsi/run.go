// Package hsi is the client for hsi, the command-line program of HPSS.
package hsi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"crs/internal/storage/tool"
)

// Client runs an hsi program. Each call is one session, and so one connection
// to HPSS, which ends with the call's context or with this process.
type Client struct {
	Program    string                // a full path, or empty for the hsi on PATH
	Env        map[string]string     // added to its environment
	COS        int                   // the class of service of new files, if not HPSS's choice
	Progressed func(context.Context) // if set, is told while data moves
}

// run gives hsi one command line in the folder dir. One exit code covers a
// whole session, so the report is to be read even if there is an error.
func (c Client) run(ctx context.Context, dir, command string) (report, error) {
	args := []string{cmp.Or(c.Program, "hsi"), "-q", "-P", command}
	output, err := tool.Command{Args: args, Env: c.Env, Dir: dir, Merge: true, Progressed: c.Progressed}.Run(ctx)
	r := parse(output)
	switch {
	case r.first != nil:
		return r, fmt.Errorf("hsi: %w", r.first)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, os.ErrNotExist):
		return r, fmt.Errorf("%w; set hsi in the store's table of crs.toml", err)
	}
	return r, err
}

// runScript gives hsi any number of lines, through a file.
func (c Client) runScript(ctx context.Context, lines []string) (r report, err error) {
	err = tool.InScratch("", func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "commands"), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
			return err
		}
		r, err = c.run(ctx, dir, "in commands")
		return err
	})
	return r, err
}
