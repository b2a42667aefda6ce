package crsprod

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/production"
)

func goCommand() *cobra.Command {
	return steerCommand("go", "Queue the rows that are on hold or have failed, and end a pause", "queued",
		func(cmd *cobra.Command, whose *cli.Whose, p *production.Production, c production.Choice) (production.Steered, error) {
			s, err := p.Go(cmd.Context(), c)
			if err != nil {
				return s, err
			}
			return s, endPause(cmd, whose, p)
		})
}

func holdCommand() *cobra.Command {
	return steerCommand("hold", "Hold the rows that have not started; running ones are left to finish", "put on hold",
		func(cmd *cobra.Command, _ *cli.Whose, p *production.Production, c production.Choice) (production.Steered, error) {
			return p.Hold(cmd.Context(), c)
		})
}

type steering func(*cobra.Command, *cli.Whose, *production.Production, production.Choice) (production.Steered, error)

func steerCommand(name, short, outcome string, steer steering) *cobra.Command {
	var o chooser
	cmd := &cobra.Command{
		Use:   name + " PRODUCTION [ROW...]",
		Short: short,
		RunE: withProduction(func(cmd *cobra.Command, in *cli.Installation, p *production.Production, ids []string) error {
			choice, err := o.choose(cmd, p, ids)
			if err != nil {
				return err
			}
			defer in.Wake(cmd)
			s, err := steer(cmd, o.whose, p, choice)
			if err != nil {
				return err
			}
			return reportSteered(cmd, p, s, outcome)
		}),
	}
	o.register(cmd)
	o.guard(cmd)
	return cmd
}

func reportSteered(cmd *cobra.Command, p *production.Production, s production.Steered, outcome string) error {
	text := fmt.Sprintf("%s: %s %s", p.Name, rows(s.Changed), outcome)
	if len(s.Left) > 0 {
		text += "; left alone: " + byState(s.Left)
	}
	for _, fault := range s.Faults {
		cli.Warnf(cmd, "%s", fault)
	}
	if err := cli.PrintResult(cmd, s, text); err != nil || len(s.Faults) == 0 {
		return err
	}
	return cli.ErrReported
}

func registerLimit(cmd *cobra.Command, limit *int) {
	cmd.Flags().IntVar(limit, "limit", 0, "have at most `N` jobs in the farm; 0 is no limit")
}

func checkLimit(limit int) error {
	if limit < 0 || limit > math.MaxInt32 {
		return cli.Usagef("-limit must be a number of jobs, or 0 for no limit")
	}
	return nil
}

func setCommand() *cobra.Command {
	var limit int
	var template string
	var whose cli.Whose
	cmd := &cobra.Command{
		Use:   "set PRODUCTION",
		Short: "Change a production's limit, or correct its template",
		Long: `Change a production's limit, or correct its template. The new template applies to
the rows that are neither done nor running. Those that had failed wait ONHOLD for crs_prod go.`,
		Args: cobra.ExactArgs(1),
		RunE: withProduction(func(cmd *cobra.Command, in *cli.Installation, p *production.Production, _ []string) error {
			if err := guardWhole(cmd, &whose, p); err != nil {
				return err
			}
			defer in.Wake(cmd)
			if cmd.Flags().Changed("template") {
				s, err := p.SetTemplate(cmd.Context(), template)
				if err != nil {
					return err
				}
				return reportSteered(cmd, p, s, "given the template")
			}
			if err := checkLimit(limit); err != nil {
				return err
			}
			if err := in.DB.SetProductionLimit(cmd.Context(), p.Name, limit); err != nil {
				return err
			}
			p.Limit = limit
			return cli.PrintResult(cmd, p.Production, p.Name+": limit "+limitText(limit))
		}),
	}
	registerLimit(cmd, &limit)
	whose.Register(cmd)
	cmd.Flags().StringVar(&template, "template", "", "make the jobs from `FILE` from now on")
	cmd.MarkFlagsOneRequired("limit", "template")
	cmd.MarkFlagsMutuallyExclusive("limit", "template")
	return cmd
}

func removeCommand() *cobra.Command {
	var force bool
	var whose cli.Whose
	cmd := &cobra.Command{
		Use:   "remove PRODUCTION",
		Short: "Forget a production and destroy its jobs; outputs and logs stay",
		Args:  cobra.ExactArgs(1),
		RunE: withProduction(func(cmd *cobra.Command, in *cli.Installation, p *production.Production, _ []string) error {
			if err := guardWhole(cmd, &whose, p); err != nil {
				return err
			}
			counts, err := p.Count(cmd.Context(), production.Choice{})
			if err != nil {
				return err
			}
			if !force {
				if err := cli.Consent(cmd, fmt.Sprintf("Forget %s (%s), and destroy its jobs?", p.Name, byState(counts))); err != nil {
					return err
				}
			}
			defer in.Wake(cmd)
			if err := in.DB.RemoveProduction(cmd.Context(), p.Name); err != nil {
				return err
			}
			return cli.PrintResult(cmd, counts, fmt.Sprintf("%s: removed, with %s", p.Name, rows(counts.Total())))
		}),
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "remove without asking")
	whose.Register(cmd)
	return cmd
}
