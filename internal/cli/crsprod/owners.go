package crsprod

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/job"
	"crs/internal/production"
	"crs/schema"
)

// guardWhole refuses a change to a whole production that would reach the jobs of others unasked.
func guardWhole(cmd *cobra.Command, whose *cli.Whose, p *production.Production) error {
	others, err := whose.Others(cmd, p.DB, schema.Selector{Productions: []string{p.Name}})
	if err != nil || others == "" {
		return err
	}
	return fmt.Errorf("nothing was changed: %s has %s; add -everyone to include them", p.Name, others)
}

// endPause ends a pause, unless that would reach the unfinished jobs of others unasked.
func endPause(cmd *cobra.Command, whose *cli.Whose, p *production.Production) error {
	unfinished := slices.DeleteFunc(slices.Clone(job.States), func(s job.State) bool { return s == job.Done })
	others, err := whose.Others(cmd, p.DB, schema.Selector{Productions: []string{p.Name}, States: unfinished})
	switch {
	case err != nil:
		return err
	case others == "":
		return p.DB.ResumeProduction(cmd.Context(), p.Name)
	case p.Paused != "":
		cli.Warnf(cmd, "%s stays paused: it has %s; add -everyone to end the pause", p.Name, others)
	}
	return nil
}
