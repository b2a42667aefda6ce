package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/jobfile"
)

type summaryOptions struct {
	format
	watching bool
	interval time.Duration
}

// SummaryCommand is crs_summary.
func SummaryCommand() *cobra.Command {
	var o summaryOptions
	var selector selectorOptions
	cmd := &cobra.Command{
		Use:   "crs_summary [ID...]",
		Short: "Count jobs by state",
		Long:  "Count all jobs, or the selected ones, by state.\n\n" + selectorHelp,
		Example: `  crs_summary
  crs_summary -queue high
  crs_summary -watch -production reco
  crs_summary -json | jq '.RUNNING // 0'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case !o.watching && cmd.Flags().Changed("interval"):
				return Usagef("-interval goes with -watch")
			case o.interval < shortestInterval:
				return Usagef("-interval must be at least %s", shortestInterval)
			case o.watching:
				return selector.run(cmd, args, o.watch)
			}
			return selector.run(cmd, args, summary)
		},
	}
	selector.register(cmd)
	o.registerJSON(cmd)
	cmd.Flags().BoolVar(&o.watching, "watch", false, "keep the counts up to date until Ctrl-C")
	o.interval = 2 * time.Second
	cmd.Flags().Var((*jobfile.DurationFlag)(&o.interval), "interval", "with -watch: the `TIME` between looks")
	return cmd
}

func summary(cmd *cobra.Command, in *Installation, s *selection) error {
	counts, err := in.DB.Count(cmd.Context(), s.Selector)
	if err != nil {
		return err
	}
	if err := PrintResult(cmd, counts, summaryTable(counts)); err != nil {
		return err
	}
	return s.reportAbsentees(cmd, in.DB)
}

// summaryTable draws BNL's table.
func summaryTable(counts job.Counts) string {
	countWidth, stateWidth := len("Count"), len("Status")
	for state, n := range counts {
		countWidth, stateWidth = max(countWidth, len(strconv.Itoa(n))), max(stateWidth, len(state))
	}
	rule := "+" + strings.Repeat("-", countWidth+2) + "+" + strings.Repeat("-", stateWidth+2) + "+\n"
	row := func(count, state string) string {
		return fmt.Sprintf("| %*s | %-*s |\n", countWidth, count, stateWidth, state)
	}
	table := rule + row("Count", "Status") + rule
	for _, state := range job.States {
		if n := counts[state]; n > 0 {
			table += row(strconv.Itoa(n), string(state))
		}
	}
	return table + rule
}
