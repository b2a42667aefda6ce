package crsctl

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	compare "crs/internal/check"
	"crs/internal/cli"
	"crs/internal/daemon"
	"crs/internal/farm"
	"crs/internal/spool"
	"crs/jobfile"
	"crs/logserver"
	"crs/schema"
	"crs/submitd"
)

func checkCommand() *cobra.Command {
	var c compare.Check
	var outputs bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Compare the database with the farm, the spool and the stores",
		Long: `Compare the database with its own rules, the farm's queue and the spool and, with
--outputs, with the files in the stores. It works whether or not the daemons run.
Exit with 0 only if everything could be compared, and agrees or was repaired.

--repair removes strays from the farm, orphan folders and rows, and leftover
temporary files, and counts the jobs again if the counts are wrong. It never
touches an output.`,
		Example: "  crsctl check\n  crsctl check --outputs --repair\n  crsctl check --checksums --json",
		Args:    cobra.NoArgs,
		RunE: cli.WithInstallation(func(cmd *cobra.Command, in *cli.Installation, _ []string) error {
			if outputs || c.Checksums {
				c.Stores = compare.NewStores(in.Config.Stores)
				defer c.Stores.Close()
			}
			r, err := runCheck(cmd.Context(), c, in)
			if err != nil {
				return err
			}
			return conclude(cmd, comparison{r}, r.Agrees)
		}),
	}
	cmd.Flags().BoolVar(&outputs, "outputs", false, "also compare the outputs in their stores, and look for leftovers beside them")
	cmd.Flags().BoolVar(&c.Checksums, "checksums", false, "as --outputs, and read each file whose store gives no checksum")
	cmd.Flags().BoolVar(&c.Repair, "repair", false, "mend what is safe to")
	c.Patience = 10 * time.Second
	cmd.Flags().Var((*jobfile.DurationFlag)(&c.Patience), "patience", "how long a running submitd has to clear up a finding")
	return withJSON(cmd)
}

func runCheck(ctx context.Context, c compare.Check, in *cli.Installation) (compare.Report, error) {
	tag, err := in.DB.Tag(ctx)
	if err != nil {
		return compare.Report{}, err
	}
	status, err := daemon.Submitd.Status(in.Config.Home)
	if err != nil {
		return compare.Report{}, err
	}
	c.DB, c.Spool, c.Served = in.DB, spool.Spool(in.Config.Home.Spool()), status.State == daemon.Running
	c.Logs = logserver.Logs(in.Config.Home.JobLogs())
	c.OpenFarm = func() (farm.Farm, error) { return submitd.OpenFarm(in.Config, tag) }
	if c.Stores != nil {
		// These are only for the bar.
		files, _ := in.DB.CountLedger(ctx)
		jobs, _ := in.DB.Count(ctx, schema.Selector{})
		bar := cli.NewProgress("checking", files+jobs.Total())
		defer bar.Clear()
		c.Progress = bar.Add
	}
	r := c.Run(ctx)
	return r, ctx.Err()
}

// comparison is what crsctl check shows.
type comparison struct{ compare.Report }

func (c comparison) print(w io.Writer) {
	var repaired, left []compare.Finding
	for _, f := range c.Findings {
		if f.Repaired {
			repaired = append(repaired, f)
		} else {
			left = append(left, f)
		}
	}
	printFindings(w, yellow.paint("note    "), c.Notes)
	printFindings(w, green.paint("repaired"), repaired)
	printFindings(w, red.paint("found   "), left)
	for _, f := range c.Unchecked {
		fmt.Fprintf(w, "%s  could not check the %s: %s\n", red.paint("failed  "), f.Part, hang(f.Error, 10))
	}
	switch {
	case len(c.Unchecked) > 0:
		fmt.Fprintf(w, "The check is incomplete: %d repaired, %d left.\n", len(repaired), len(left))
	case len(left) > 0:
		fmt.Fprintf(w, "Not all agrees: %d repaired, %d left.\n", len(repaired), len(left))
	case len(repaired) > 0:
		fmt.Fprintf(w, "All agrees now: %d repaired.\n", len(repaired))
	default:
		fmt.Fprintln(w, "All agrees.")
	}
}

// findingsShown is how many findings of one kind a person is shown.
const findingsShown = 20

func printFindings(w io.Writer, mark string, findings []compare.Finding) {
	var kinds []string
	byKind := map[string][]compare.Finding{}
	for _, f := range findings {
		if byKind[f.Kind] == nil {
			kinds = append(kinds, f.Kind)
		}
		byKind[f.Kind] = append(byKind[f.Kind], f)
	}
	for _, kind := range kinds {
		all := byKind[kind]
		shown := all[:min(len(all), findingsShown)]
		for i, f := range shown {
			fmt.Fprintf(w, "%s  %s: %s\n", mark, cli.Safe(f.Subject), cli.Safe(f.Text))
			if f.Advice != "" && (i == len(shown)-1 || shown[i+1].Advice != f.Advice) {
				fmt.Fprintf(w, "%10s%s\n", "", cli.Safe(f.Advice))
			}
		}
		if more := len(all) - len(shown); more > 0 {
			fmt.Fprintf(w, "%s  and %d more like these, which --json lists\n", mark, more)
		}
	}
}
