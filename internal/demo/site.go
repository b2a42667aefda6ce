package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"crs/internal/config"
	"crs/internal/daemon"
	"crs/internal/farm"
	"crs/internal/tapesim"
	"crs/schema"
	"crs/submitd"
)

const (
	filesPerTape = 25
	patience     = 20 * time.Second // for one command, and for each part of cleaning up
)

const settings = `[farm]
backend = "local"
slots = %d

[logserver]
listen = "127.0.0.1:0"

[staging]
poll_interval = "200ms"
window_files = %d

[store.HPSS]
hsi = %q
`

// site is a temporary folder with an installation, a tape library and a campaign.
type site struct {
	bin, dir string
	library  *tapesim.Server // nil until start
}

func newSite(bin string) (*site, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "crs-demo-")
	return &site{bin: bin, dir: dir}, err
}

func (s *site) home() config.Home { return config.Home(filepath.Join(s.dir, "home")) }
func (s *site) tape() string      { return filepath.Join(s.dir, "tape") }
func (s *site) jobFiles() string  { return filepath.Join(s.dir, "jobs") }
func (s *site) outputs() string   { return filepath.Join(s.dir, "reco") }

// pace is how fast a site's farm and tape library work.
type pace struct {
	slots, window int
	tapeSpeed     float64
}

var brisk = pace{slots: 8, window: 1500, tapeSpeed: 200}

func (s *site) start(ctx context.Context, p pace) (err error) {
	options := tapesim.Options{Speed: p.tapeSpeed, Drives: 4, FilesPerTape: filesPerTape, PurgeAfter: -1}
	if s.library, err = tapesim.Start(s.tape(), filepath.Join(s.bin, "tapesim"), options); err != nil {
		return err
	}
	if err := s.home().Create(); err != nil {
		return err
	}
	if err := os.WriteFile(s.home().Config(), fmt.Appendf(nil, settings, p.slots, p.window, s.library.HSI()), 0o600); err != nil {
		return err
	}
	_, err = s.command(ctx, "crsctl", "start")
	return err
}

// command runs one of CRS's commands and returns its output. Once begun, it is
// out of reach of Ctrl-C: an interrupted start could leave a daemon that remove does not yet see.
func (s *site) command(ctx context.Context, name string, args ...string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, name), args...)
	cmd.Env = append(cmd.Environ(), "CRS_HOME="+string(s.home()), "TMPDIR="+s.dir)
	cmd.Stderr, cmd.SysProcAttr = &stderr, &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", name, err, &stderr)
	}
	return string(out), nil
}

// remove ends the daemons, then the jobs, which would outlive them, and deletes the folder.
func (s *site) remove(ctx context.Context) error {
	var failures []error
	for _, name := range []daemon.Name{daemon.Monitor, daemon.Submitd, daemon.Logserver} {
		_, err := name.Stop(ctx, s.home(), patience)
		failures = append(failures, err)
	}
	if _, err := os.Stat(s.home().Database()); err == nil {
		failures = append(failures, s.emptyFarm(ctx))
	}
	if s.library != nil {
		failures = append(failures, s.library.Close())
	}
	return errors.Join(append(failures, os.RemoveAll(s.dir))...)
}

func (s *site) emptyFarm(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	f, err := s.openFarm(ctx)
	if err != nil {
		return err
	}
	for {
		reports, err := f.List(ctx)
		if err != nil || len(reports) == 0 {
			return err
		}
		var tickets []farm.Ticket
		for _, r := range reports {
			tickets = append(tickets, r.Ticket)
		}
		if err := errors.Join(f.Remove(ctx, tickets), pause(ctx)); err != nil {
			return fmt.Errorf("stop the demo's jobs: %w", err)
		}
	}
}

func (s *site) openFarm(ctx context.Context) (farm.Farm, error) {
	cfg, err := config.Load(s.home())
	if err != nil {
		return nil, err
	}
	db, err := schema.Open(ctx, "", s.home().Database())
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tag, err := db.Tag(ctx)
	if err != nil {
		return nil, err
	}
	return submitd.OpenFarm(cfg, tag)
}

// pause spaces one look at the jobs from the next.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(200 * time.Millisecond):
	}
	return ctx.Err()
}
