package submitd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"crs/internal/job"
	"crs/schema"
)

// callbacks is submitd's picture of the on_complete and on_error commands.
// One that a crash cuts short runs again.
type callbacks struct {
	running map[int64]bool
	due     bool // the database may hold some that are not running
}

func (s *scheduler) runCallbacks(ctx context.Context) error {
	c, limit := &s.callbacks, s.cfg.Callbacks.Parallel
	if !c.due || len(c.running) >= limit {
		return nil
	}
	oldest, err := s.db.Callbacks(ctx, limit)
	if err != nil {
		return err
	}
	c.due = len(oldest) == limit
	for _, callback := range oldest {
		if c.running[callback.ID] {
			continue
		}
		c.running[callback.ID] = true
		s.start(func(callCtx context.Context) func() error {
			account := s.runCallback(callCtx, callback)
			return func() error {
				delete(c.running, callback.ID)
				s.note(callback.Job.ID, account)
				return s.db.FinishCallback(ctx, callback)
			}
		})
	}
	return nil
}

// note adds lines to a job's log, or to submitd's own while an attempt is writing there.
func (s *scheduler) note(id job.ID, lines string) {
	if s.pool.attempts[id] != nil || s.logs.Note(id, lines) != nil {
		s.log.Infof("job %d: %s", id, lines)
	}
}

// maxCallbackOutput is how much of what a callback prints is kept.
const maxCallbackOutput = 16 << 10

// runCallback runs a callback within its time limit, and gives an account of it for the job's log.
func (s *site) runCallback(ctx context.Context, c schema.Callback) string {
	key, limit := "on_error", s.cfg.Callbacks.TimeLimit.Duration
	if c.Job.State == job.Done {
		key = "on_complete"
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	output := &head{room: maxCallbackOutput}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", c.Command)
	cmd.Dir, cmd.Env = string(s.cfg.Home), append(os.Environ(), s.callbackEnv(c)...)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.WaitDelay = time.Second // for a child that it leaves behind holding the output

	err := runTethered(cmd)
	account := key + " ran"
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("stopped at its time limit of %s", limit)
	}
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
	case errors.Is(ctx.Err(), context.Canceled):
		account = key + " was cut short, and will run again"
		s.log.Infof("job %d: %s", c.Job.ID, account)
	default:
		account = fmt.Sprintf("%s failed: %v", key, err)
		s.log.Warnf("job %d: %s", c.Job.ID, account)
	}
	return strings.TrimSpace(output.text.String() + "\nsubmitd: " + account)
}

// runTethered runs a command in a process group that is killed if its context ends or submitd
// dies. The group's leader waits for a line from submitd, and does the killing if none can come.
func runTethered(cmd *exec.Cmd) error {
	leader := exec.Command("/bin/sh", "-c", "read -r line || kill -KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	tether, err := leader.StdinPipe()
	if err != nil {
		return err
	}
	if err := leader.Start(); err != nil {
		return err
	}
	defer func() { // both fail where the group has been killed
		_, _ = fmt.Fprintln(tether)
		_ = leader.Wait()
	}()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	cmd.Cancel = func() error { return syscall.Kill(-leader.Process.Pid, syscall.SIGKILL) }
	return cmd.Run()
}

func (s *site) callbackEnv(c schema.Callback) []string {
	j := c.Job
	env := []string{
		"CRS_HOME=" + string(s.cfg.Home),
		fmt.Sprint("CRS_JOB_ID=", j.ID),
		"CRS_JOB_NAME=" + j.Name,
		"CRS_JOB_QUEUE=" + j.Queue,
		"CRS_JOB_STATE=" + string(j.State),
		fmt.Sprint("CRS_JOB_TRIES=", j.Attempt),
		"CRS_JOB_LOG=" + s.logs.Path(j.ID),
		"CRS_MACHINE=" + j.Machine,
		fmt.Sprint("CRS_ERROR_CODE=", int(j.Code)),
		"CRS_ERROR_TEXT=" + strings.ReplaceAll(j.Text, "\x00", ""),
	}
	for n, f := range c.Description.Inputs {
		env = append(env, fmt.Sprintf("ACTUAL_INPUT%d=%s", n, f.Path))
	}
	for n, f := range c.Description.Outputs {
		env = append(env, fmt.Sprintf("ACTUAL_OUTPUT%d=%s", n, f.Path))
	}
	return env
}

// head keeps the beginning of what is written to it.
type head struct {
	text strings.Builder
	room int
}

func (h *head) Write(p []byte) (int, error) {
	n, _ := h.text.Write(p[:min(len(p), h.room)])
	h.room -= n
	return len(p), nil
}
