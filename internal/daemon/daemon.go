// Package daemon is the life of submitd, logserver and the monitor: Command is the inside
// of one, and Start, Stop and Status are what crsctl does to it.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"crs/internal/config"
)

// Name is a daemon's name, and that of its log and its pid file.
type Name string

// The daemons.
const (
	Logserver Name = "logserver"
	Submitd   Name = "submitd"
	Monitor   Name = "monitor" // optional, and so not one of All
)

// program is the name of the daemon's program, which has to be unmistakable on PATH.
func (n Name) program() string {
	if n == Monitor {
		return "crs_monitor"
	}
	return string(n)
}

// All lists the daemons in the order that they start: submitd tells each attempt where logserver is.
var All = []Name{Logserver, Submitd}

// What each daemon does, for its help and its man page.
const (
	LogserverSummary = "Take live logs and states from running jobs"
	MonitorSummary   = "Serve the web monitor and Prometheus metrics"
	SubmitdSummary   = "Stage the inputs of jobs and run them on the farm"
)

// Service is a daemon's work. It either fails to start, or calls ready and
// carries on until ctx ends.
type Service func(ctx context.Context, cfg *config.Config, log *logrus.Logger, ready func()) error

// detachedFlag tells a daemon that its standard error is a pipe to Start, which
// reads the reason from it if the daemon fails, and stops reading once it is ready.
const detachedFlag = "detached"

// watchFlag makes a daemon's program its watcher.
const watchFlag = "watch"

// Command is the command line of a daemon.
func (n Name) Command(summary string, service Service) *cobra.Command {
	var detached, watch bool
	cmd := &cobra.Command{
		Use:   n.program(),
		Short: summary,
		Long: fmt.Sprintf(`%s.

It serves the installation in $CRS_HOME (default ~/crs) in the foreground until it
is interrupted, and logs to standard error and to logs/%s.log there.`, summary, n),
		Example: fmt.Sprintf("  crsctl %s start    # the usual way, in the background\n  CRS_HOME=/data/crs %s", n, n.program()),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if watch {
				return n.watcher().run(cmd.Context(), n.watch, detached)
			}
			return n.run(cmd.Context(), service, detached)
		},
	}
	cmd.Flags().BoolVar(&detached, detachedFlag, false, "")
	cmd.Flags().Lookup(detachedFlag).Hidden = true
	cmd.Flags().BoolVar(&watch, watchFlag, false, "")
	cmd.Flags().Lookup(watchFlag).Hidden = true
	return cmd
}

func (n Name) run(ctx context.Context, service Service, detached bool) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	cfg, err := config.Find()
	if err != nil {
		return err
	}
	if err := cfg.Home.Create(); err != nil {
		return err
	}
	pid, err := n.claim(cfg.Home)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(pid.File) // a file that is collected loses its locks
	if !detached {
		if err := pid.lock(foregroundByte); err != nil {
			return err
		}
	}

	manager := takeNotifySocket()
	log := newLogger(cfg.Home.DaemonLog(string(n)), !detached)
	log.WithFields(logrus.Fields{"pid": os.Getpid(), "home": cfg.Home}).Info("starting")
	err = service(ctx, cfg, log, func() {
		log.Info("ready")
		err := errors.Join(pid.lock(readyByte), notifyReady(manager))
		if detached {
			err = errors.Join(err, unix.Dup2(unix.Stdout, unix.Stderr)) // stdout is /dev/null
		}
		if err != nil {
			log.WithError(err).Error("cannot say that it is ready")
		}
	})
	if err != nil && !errors.Is(err, ctx.Err()) {
		log.WithError(err).Error("failed")
		_ = pid.Truncate(0) // the file stays, which tells the watcher that nobody asked for this
		return err
	}
	log.Info("stopped")
	pid.remove()
	return nil
}
