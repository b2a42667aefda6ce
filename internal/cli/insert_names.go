package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"crs/schema"
)

// CheckNames puts the names that checked entries would newly take to insert.name_check,
// and gives a fault to each that it refuses. After an error, nothing may be inserted.
func (in *Installation) CheckNames(ctx context.Context, entries []*schema.Entry) error {
	site := in.Config.Insert
	if len(site.NameCheck) == 0 {
		return nil
	}
	var names strings.Builder
	asked := map[string]*schema.Entry{}
	for _, e := range entries {
		if name := e.NewName(); name != "" {
			asked[name] = e
			names.WriteString(name + "\n")
		}
	}
	if len(asked) == 0 {
		return nil
	}
	tooSlow := fmt.Errorf("no answer within %s (insert.name_check_time_limit)", site.NameCheckTimeLimit.Duration)
	ctx, cancel := context.WithTimeoutCause(ctx, site.NameCheckTimeLimit.Duration, tooSlow)
	defer cancel()
	cmd := exec.CommandContext(ctx, site.NameCheck[0], site.NameCheck[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = string(in.Config.Home), strings.NewReader(names.String()), os.Stderr
	if err := runReading(ctx, cmd, func(out io.Reader) error { return refuseNames(out, asked) }); err != nil {
		return fmt.Errorf("insert.name_check (%s) failed, so the names can't be used: %w", site.NameCheck[0], cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// runReading passes a command's output to read. It kills the command's process group if that fails or ctx ends.
func runReading(ctx context.Context, cmd *exec.Cmd, read func(io.Reader) error) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	kill := func() { _ = errors.Join(syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), out.Close()) } // it may have ended
	defer context.AfterFunc(ctx, kill)()
	if err = read(out); err != nil {
		kill()
	}
	return cmp.Or(err, cmd.Wait())
}

// refuseNames reads lines of a name, and then perhaps a tab or a space and a reason.
func refuseNames(out io.Reader, asked map[string]*schema.Entry) error {
	lines := bufio.NewScanner(out)
	for lines.Scan() {
		line := strings.TrimSpace(lines.Text())
		name, reason, hasTab := strings.Cut(line, "\t")
		if asked[name] == nil && !hasTab {
			name, reason, _ = strings.Cut(line, " ")
		}
		switch e := asked[name]; {
		case line == "":
		case e == nil:
			return fmt.Errorf("it printed %.80q, which does not begin with a name that it was given", line)
		case !isBad(e):
			e.RefuseName(cmp.Or(strings.TrimSpace(reason), "it is in use outside CRS"))
		}
	}
	return lines.Err()
}
