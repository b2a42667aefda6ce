package crsprod

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/job"
	"crs/internal/production"
)

type statusOptions struct {
	chooser
	rows, csv bool
}

func statusCommand() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status [PRODUCTION [ROW...]]",
		Short: "List the productions, or show the progress or the rows of one",
		RunE: func(cmd *cobra.Command, args []string) error {
			o.rows = o.rows || o.csv || o.stale || len(args) > 1 || cmd.Flags().Changed("table") || cmd.Flags().Changed("state")
			switch {
			case o.csv && cli.WantsJSON(cmd):
				return cli.Usagef("choose -csv or -json")
			case o.rows:
				return withProduction(o.listRows)(cmd, args)
			case len(args) == 0:
				return cli.WithInstallation(listProductions)(cmd, args)
			}
			return withProduction(showProduction)(cmd, args)
		},
	}
	o.register(cmd)
	cmd.Flags().BoolVar(&o.rows, "rows", false, "list the rows")
	cmd.Flags().BoolVar(&o.csv, "csv", false, "list the rows with their cells, as CSV")
	return cmd
}

func listProductions(cmd *cobra.Command, in *cli.Installation, _ []string) error {
	statuses, err := production.Statuses(cmd.Context(), in.DB, time.Now())
	if err != nil {
		return err
	}
	if cli.WantsJSON(cmd) {
		return cli.PrintJSON(cmd.OutOrStdout(), statuses)
	}
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "PRODUCTION\tROWS\tDONE\tIN FARM\tWAITING\tON HOLD\tFAILED\tLIMIT\tTIME LEFT")
	for _, s := range statuses {
		n := s.States
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%s\t%s\n", s.Name, s.Rows, n.Finished(),
			n.In(job.InFarm...), n.In(job.Waiting...), n[job.OnHold], n.In(job.Stopped...), limitText(s.Limit), timeLeft(s))
	}
	return w.Flush()
}

func timeLeft(s production.Status) string {
	switch {
	case s.Paused != "":
		return "paused"
	case s.States.Moving() == 0:
		return "-"
	case s.PerHour == 0 || s.States.AllWait():
		return "unknown"
	}
	return (time.Duration(min(s.SecondsLeft, 1<<32)) * time.Second).String()
}

func showProduction(cmd *cobra.Command, in *cli.Installation, p *production.Production, _ []string) error {
	s, err := production.StatusOf(cmd.Context(), in.DB, p.Production, time.Now())
	if err != nil {
		return err
	}
	var lines []string
	line := func(label, format string, args ...any) {
		lines = append(lines, fmt.Sprintf("%-11s %s", label, cli.Safe(fmt.Sprintf(format, args...))))
	}
	line("Production", "%s, from %s", p.Name, p.Path)
	if p.Base != "" {
		line("Test", "writes below %s", p.Base)
	}
	line("Progress", "%d of %s done (%d%%)", s.States.Finished(), rows(s.Rows), 100*s.States.Finished()/max(s.Rows, 1))
	line("States", "%s", byState(s.States))
	if n := s.States[job.Recorded]; n > 0 {
		line("Recorded", "%s done according to the table, which CRS has not verified", rows(n))
	}
	if s.Stale > 0 {
		line("Stale", "%s made from files that have since been deleted; crs_prod redo %s -stale remakes them", rows(s.Stale), p.Name)
	}
	line("Limit", "%s", limitText(s.Limit))
	line("Rate", "%.1f rows an hour", s.PerHour)
	line("Time left", "%s", timeLeft(s))
	if s.Paused != "" {
		line("Paused", "%s", s.Paused)
	} else if s.States.AllWait() {
		line("Waiting", "%s, with none in the farm; crs_job -why -production %s says why", rows(s.States.Moving()), p.Name)
	}
	for _, f := range s.Failures {
		line("Failed", "%s, such as %s: %s", rows(f.Rows), f.Example, f.Text)
	}
	return cli.PrintResult(cmd, s, strings.Join(lines, "\n"))
}
