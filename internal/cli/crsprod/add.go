package crsprod

import (
	"context"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/production"
	"crs/schema"
)

func addCommand() *cobra.Command {
	var o loadOptions
	var redo bool
	var whose cli.Whose
	cmd := &cobra.Command{
		Use:   "add PRODUCTION TABLE",
		Short: "Add the new rows of a further or newer table",
		Long: `Add the new rows of a table. Rows whose cells have changed are reported, and
rows that the table lacks stay as they are. It is safe to repeat from cron.`,
		Args: cobra.ExactArgs(2),
		RunE: withProduction(func(cmd *cobra.Command, in *cli.Installation, p *production.Production, args []string) error {
			table, err := production.OpenTable(args[0], p.TableColumns())
			if err != nil {
				return err
			}
			defer table.Close()
			if redo {
				jobs := schema.Selector{Productions: []string{p.Name}}
				if err := whose.Confine(cmd, p.DB, &jobs); err != nil {
					return err
				}
				o.Owners = jobs.Owners
				o.redoChanged(cmd, in, p)
			}
			return o.load(cmd, in, p, table)
		}),
	}
	o.register(cmd)
	whose.Register(cmd)
	cmd.Flags().BoolVar(&redo, "redo", false, "delete the outputs of the changed rows, without asking, and run them again")
	return cmd
}

// redoChanged has the load delete the outputs of changed rows. It lists them beside its notes, on stderr.
func (o *loadOptions) redoChanged(cmd *cobra.Command, in *cli.Installation, p *production.Production) {
	d := production.Deletion{Production: p, Config: in.Config, Report: func(problem string) { cli.Warnf(cmd, "%s", problem) }}
	o.ShowDoomed = func(ctx context.Context, ids []string) error {
		_, err := d.Plan(ctx, production.Choice{Named: true, IDs: ids}, func(_ schema.ProductionRow, files []production.Doomed) {
			for _, f := range files {
				cli.Warnf(cmd, "to delete, unless it has changed: %s", doomedText(f))
			}
		})
		return err
	}
	o.Clear = func(ctx context.Context, ids []string) ([]string, error) {
		deleted, err := d.Run(ctx, ids)
		return deleted.Finished, err
	}
}
