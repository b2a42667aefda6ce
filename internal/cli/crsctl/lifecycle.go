package crsctl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/config"
	"crs/internal/daemon"
	"crs/submitd"
)

const (
	startTimeout     = 2 * time.Minute
	rehearsalTimeout = 20 * time.Second
	stopGrace        = 30 * time.Second
)

var (
	startVerb = verb{
		name:  "start",
		short: "Start the daemons",
		long: `Start logserver and submitd in the background, or the one that is named, and return
once they are ready. One that runs already is left alone. Each gets a watcher, which
restarts it if it dies. Where there is no crs.toml, write one as crsctl init does.`,
		example: "  crsctl start\n  crsctl submitd start",
		run:     change(configure, start),
	}
	stopVerb = verb{
		name:  "stop",
		short: "Stop the daemons; jobs keep running",
		long: `Stop submitd, logserver and the monitor, or the one that is named, and wait until they have gone.
Jobs in the farm keep running, and are counted after the next start.`,
		example: "  crsctl stop\n  crsctl logserver stop",
		run:     change(stop),
	}
	restartVerb = verb{
		name:  "restart",
		short: "Stop and start the daemons, to take up a changed crs.toml",
		long: `Stop and start both daemons, or the one that is named. Stop nothing if crs.toml has
a fault, or if submitd could not start again because the database is away.`,
		example: "  crsctl restart\n  crsctl submitd restart",
		run:     change(configure, refuseForeground, rehearse, stop, start),
	}
)

// changes is what has been done to the daemons.
type changes struct {
	Setup   setup    `json:"setup,omitzero"` // if crs.toml was written
	Daemons []action `json:"daemons"`
	Link    string   `json:"monitor,omitempty"` // its address, with the token
}

// action is what became of one daemon.
type action struct {
	daemon.Status
	Changed bool `json:"changed"` // it was not in this state already
	// NewWatcher says that it ran already, but had lost its watcher.
	NewWatcher bool `json:"new_watcher,omitempty"`
}

type step func(ctx context.Context, daemons []daemon.Name, done *changes) error

// change takes steps until one fails, and reports all that was done.
func change(steps ...step) func(*cobra.Command, []daemon.Name) error {
	return func(cmd *cobra.Command, daemons []daemon.Name) error {
		done := changes{Daemons: []action{}}
		for _, step := range steps {
			if err := step(cmd.Context(), daemons, &done); err != nil {
				_ = show(cmd, done) // the failure matters more
				return err
			}
		}
		return show(cmd, done)
	}
}

func configure(_ context.Context, _ []daemon.Name, done *changes) error {
	s, err := initialise()
	if s.Written {
		done.Setup = s
	}
	return err
}

// refuseForeground keeps a restart from taking a daemon away from systemd, which would then report it dead.
func refuseForeground(_ context.Context, daemons []daemon.Name, _ *changes) error {
	home, err := config.FindHome()
	if err != nil {
		return err
	}
	for _, name := range daemons {
		if status, _ := name.Status(home); status.Foreground { // Stop meets the same error
			return fmt.Errorf("%s is run by systemd or in a terminal, so nothing was stopped; restart it there, as with systemctl --user restart crs-%[1]s", name)
		}
	}
	return nil
}

// rehearse tries what submitd needs in order to start. One that is running rides out an outage.
func rehearse(ctx context.Context, daemons []daemon.Name, _ *changes) error {
	cfg, err := config.Find()
	if err != nil || !slices.Contains(daemons, daemon.Submitd) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, rehearsalTimeout)
	defer cancel()
	_, farmErr := submitd.OpenFarm(cfg, "restart")
	if err := errors.Join(tryDatabase(ctx, cfg), farmErr); err != nil {
		return fmt.Errorf("%w\nnothing was stopped, because submitd could not start again; crsctl doctor says what to fix", err)
	}
	return nil
}

func start(ctx context.Context, daemons []daemon.Name, done *changes) error {
	home, homeErr := config.FindHome()
	bin, binErr := programs()
	if err := errors.Join(homeErr, binErr); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	// Each daemon is of use without the other, so one's failure holds back neither.
	var failures []error
	for _, name := range daemons {
		before, _ := name.Status(home) // Start meets the same error
		status, started, err := name.Start(ctx, home, bin)
		if failures = append(failures, err); err == nil {
			done.Daemons = append(done.Daemons, action{status, started, before.State == daemon.Running && !before.Watched && !started && status.Watched})
		} else if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}

// stop does not read crs.toml, so that a fault there can't keep a daemon alive.
func stop(ctx context.Context, daemons []daemon.Name, done *changes) error {
	home, err := config.FindHome()
	if err != nil {
		return err
	}
	if _, err := os.Stat(home.Run()); err != nil {
		if _, err := config.Load(home); errors.Is(err, config.ErrNoConfig) {
			return err
		}
	}
	for _, name := range slices.Backward(daemons) {
		was, err := name.Stop(ctx, home, stopGrace)
		if err != nil {
			return err
		}
		done.Daemons = append(done.Daemons, action{Status: daemon.Status{Name: name, State: daemon.Stopped}, Changed: was.State != daemon.Stopped || was.Watched})
	}
	return nil
}

func (c changes) print(w io.Writer) {
	if c.Setup.Written {
		c.Setup.print(w)
	}
	for _, a := range c.Daemons {
		switch {
		case a.State == daemon.Running && a.Changed:
			fmt.Fprintf(w, "%-10s %s, %s\n", a.Name, green.paint("started"), a.Process())
		case a.NewWatcher:
			fmt.Fprintf(w, "%-10s already running, %s; gave it a new watcher\n", a.Name, a.Process())
		case a.State == daemon.Running:
			fmt.Fprintf(w, "%-10s already running, %s\n", a.Name, a.Process())
		case a.Changed:
			fmt.Fprintf(w, "%-10s stopped\n", a.Name)
		default:
			fmt.Fprintf(w, "%-10s already stopped\n", a.Name)
		}
	}
	if c.Link != "" {
		fmt.Fprintln(w, c.Link)
	}
}
