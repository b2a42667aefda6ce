package crsprod

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/production"
)

// testSuffix ends the name of a test production.
const testSuffix = ".test"

type createOptions struct {
	loadOptions
	columns []string
	limit   int
	base    string
}

func createCommand() *cobra.Command {
	var o createOptions
	cmd := &cobra.Command{
		Use:   "create NAME TEMPLATE TABLE",
		Short: "Make a production, with a job for each row of a table",
		Long: `Make a job for each row of a table, from a job file with {{.column}} fields, and submit it.
The first column identifies the row.

If any row is wrong, all faults are listed and nothing is made. Repeating the
command is safe, and completes one that was interrupted.`,
		Example: `  crs_prod create reco reco.job runs.csv -limit 500
  crs_prod create reco reco.job runs.csv -test 3 -base /scratch/try
  crs_prod create udst udst.job fill.conf -columns fill,number,version,type,mode,main,slow,status`,
		Args: cobra.ExactArgs(3),
		RunE: cli.WithInstallation(o.run),
	}
	o.register(cmd)
	cmd.Flags().StringSliceVar(&o.columns, "columns", nil, "the `NAMES` of the columns, with commas, for a table without a header")
	registerLimit(cmd, &o.limit)
	cmd.Flags().IntVar(&o.First, "test", 0, "run only the first `N` rows, as the production NAME"+testSuffix)
	cmd.Flags().StringVar(&o.base, "base", "", "put the outputs, stdout and stderr of a test below `FOLDER`")
	cmd.MarkFlagsRequiredTogether("test", "base")
	return cmd
}

func (o *createOptions) run(cmd *cobra.Command, in *cli.Installation, args []string) error {
	ctx, name := cmd.Context(), args[0]
	if err := checkLimit(o.limit); err != nil {
		return err
	}
	table, err := production.OpenTable(args[2], o.columns)
	if err != nil {
		return err
	}
	defer table.Close()
	recipe := production.Recipe{Path: args[1], Columns: table.Columns, Headless: len(o.columns) > 0}
	if cmd.Flags().Changed("test") {
		name += testSuffix
		if recipe.Base, err = filepath.Abs(o.base); err != nil {
			return err
		}
		if o.First < 1 || o.base == "" || recipe.Base == "/" {
			return cli.Usagef("a test needs 1 row or more, and a folder of its own as -base")
		}
	}
	site, err := in.Site(ctx, "")
	if err != nil {
		return err
	}
	p, err := production.Draft(ctx, in.DB, site, name, recipe)
	if err != nil {
		return err
	}
	if p.Limit = o.limit; cmd.Flags().Changed("limit") && !o.DryRun { // a draft is stored with it
		if err := in.DB.SetProductionLimit(ctx, name, o.limit); err != nil {
			return err
		}
	}
	return o.load(cmd, in, p, table)
}
