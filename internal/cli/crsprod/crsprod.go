// Package crsprod is the crs_prod command.
package crsprod

import (
	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/production"
)

// Command is crs_prod.
func Command() *cobra.Command {
	root := &cobra.Command{
		Use:   "crs_prod",
		Short: "Make a job for each row of a table, and steer them as one production",
	}
	root.PersistentFlags().Bool("json", false, "print JSON")
	root.AddCommand(createCommand(), addCommand(), statusCommand(), goCommand(), holdCommand(), waitCommand(), setCommand(), removeCommand())
	root.AddCommand(deleteCommands()...)
	return root
}

// withProduction makes a RunE for a verb whose first argument names a production. Its work gets the others.
func withProduction(work func(*cobra.Command, *cli.Installation, *production.Production, []string) error) func(*cobra.Command, []string) error {
	return cli.WithInstallation(func(cmd *cobra.Command, in *cli.Installation, args []string) error {
		if len(args) == 0 {
			return cli.Usagef("name a production; crs_prod status lists them")
		}
		site, err := in.Site(cmd.Context(), "")
		if err != nil {
			return err
		}
		p, err := production.Open(cmd.Context(), in.DB, site, args[0])
		if err != nil {
			return err
		}
		return work(cmd, in, p, args[1:])
	})
}
