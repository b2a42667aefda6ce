package cli

import "github.com/spf13/cobra"

// KillCommand is crs_kill.
func KillCommand() *cobra.Command {
	var o changeOptions
	var selector selectorOptions
	cmd := &cobra.Command{
		Use:   "crs_kill ID...",
		Short: "Stop jobs",
		Long:  "Stop jobs and leave them KILLED, as crs_job -kill does. On a terminal it asks first.\n\n" + selectorHelp,
		Example: `  crs_kill 1042 1043
  crs_kill -f 1000-1999
  crs_kill -machine node0412`,
		RunE: func(cmd *cobra.Command, args []string) error { return selector.run(cmd, args, o.work(kill)) },
	}
	selector.register(cmd)
	o.register(cmd)
	return cmd
}
