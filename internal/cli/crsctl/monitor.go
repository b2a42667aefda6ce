package crsctl

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/config"
	"crs/internal/daemon"
	"crs/internal/monitor"
)

func monitorCommand() *cobra.Command {
	cmd := group(&cobra.Command{
		Use:     "monitor",
		Short:   "Start, stop or examine the web monitor",
		Example: "  crsctl monitor start",
	})
	for _, v := range []verb{
		{"start", "Start the monitor, and print its address", `Start the web monitor in the background, unless it runs already, and print its address.
That holds a token, with which anybody on this machine can run programs as this account.`, "  crsctl monitor start", change(configure, start, addLink)},
		{"stop", "Stop the monitor", "", "  crsctl monitor stop", change(stop)},
		{"restart", "Stop and start the monitor, which gives it a new token", "", "  crsctl monitor restart", change(configure, refuseForeground, stop, start, addLink)},
		{"status", "Show whether the monitor runs; exit with 0 only if it does", "", "  crsctl monitor status", runStatus},
	} {
		cmd.AddCommand(v.command([]daemon.Name{daemon.Monitor}))
	}
	return cmd
}

func addLink(_ context.Context, _ []daemon.Name, done *changes) error {
	home, err := config.FindHome()
	if err != nil {
		return err
	}
	access, accessErr := monitor.ReadAccess(home)
	user, userErr := cli.Me()
	if err := errors.Join(accessErr, userErr); err != nil {
		return err
	}
	done.Link = access.Link(user)
	return nil
}

// withMonitor adds the monitor, if it is up, to a command that is about all daemons.
func withMonitor(daemons []daemon.Name) []daemon.Name {
	home, err := config.FindHome()
	if err != nil || !slices.Equal(daemons, daemon.All) {
		return daemons // the command meets the same error
	}
	if status, _ := daemon.Monitor.Status(home); status.State == daemon.Stopped && !status.Watched {
		return daemons
	}
	return append(slices.Clip(daemons), daemon.Monitor)
}
