// Package crsctl is the command that sets up, starts, stops and examines an installation.
package crsctl

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"crs/internal/daemon"
)

// Command is crsctl.
func Command() *cobra.Command {
	root := group(&cobra.Command{
		Use:   "crsctl",
		Short: "Set up, start, stop and examine CRS",
		Long:  "Set up, start, stop and examine the installation of CRS in $CRS_HOME (default ~/crs).",
		Example: `  crsctl demo               # watch a small campaign, in a temporary folder
  crsctl start              # both daemons; writes crs.toml if there is none
  crsctl submitd restart    # one daemon
  crsctl doctor             # what to fix`,
	})
	root.AddCommand(initCommand(), doctorCommand(), checkCommand(), planCommand(), hostCommand(), demoCommand())
	root.AddCommand(monitorCommand())
	for _, v := range verbs {
		root.AddCommand(v.command(daemon.All))
	}
	for _, name := range daemon.All {
		one := group(&cobra.Command{
			Use:     string(name),
			Short:   fmt.Sprintf("Start, stop or examine %s alone", name),
			Example: fmt.Sprintf("  crsctl %s restart", name),
		})
		for _, v := range verbs {
			one.AddCommand(v.command([]daemon.Name{name}))
		}
		root.AddCommand(one)
	}
	return root
}

// group makes a command that only holds others. Left to cobra, a misspelt one below it would succeed.
func group(cmd *cobra.Command) *cobra.Command {
	cmd.SuggestionsMinimumDistance = 2
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("unknown command %q; did you mean %q?", args[0], near[0])
		}
		return fmt.Errorf("unknown command %q", args[0])
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return cmd
}

// verb is something that is done to daemons.
type verb struct {
	name, short, long, example string
	run                        func(cmd *cobra.Command, daemons []daemon.Name) error
}

var verbs = []verb{startVerb, stopVerb, restartVerb, statusVerb}

// command does the verb to daemons, or to those of them that its arguments name.
func (v verb) command(daemons []daemon.Name) *cobra.Command {
	cmd := &cobra.Command{
		Use: v.name, Short: v.short, Long: v.long, Example: v.example,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return v.run(cmd, withMonitor(daemons))
			}
			return v.run(cmd, slices.DeleteFunc(slices.Clone(daemons), func(name daemon.Name) bool {
				return !slices.Contains(args, string(name))
			}))
		},
	}
	if len(daemons) > 1 {
		cmd.Use, cmd.Args = v.name+" [DAEMON...]", cobra.OnlyValidArgs
		for _, name := range daemons {
			cmd.ValidArgs = append(cmd.ValidArgs, string(name))
		}
	}
	return withJSON(cmd)
}

// programs returns the folder of crsctl itself, where the other programs are.
func programs() (string, error) {
	self, err := os.Executable()
	return filepath.Dir(self), err
}
