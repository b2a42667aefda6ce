package crsprod

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/control"
	"crs/internal/job"
	"crs/internal/production"
)

// settleTime is how long rows must stay stuck, so that submitd has taken in a change that has just freed them.
const settleTime = 3 * time.Second

type waitOptions struct {
	chooser
	timeout time.Duration
}

func waitCommand() *cobra.Command {
	var o waitOptions
	cmd := &cobra.Command{
		Use:   "wait PRODUCTION [ROW...]",
		Short: "Wait until no row can go on by itself, and fail unless all are done",
		RunE:  withProduction(o.run),
	}
	o.register(cmd)
	cli.RegisterTimeout(cmd, &o.timeout)
	return cmd
}

func (o *waitOptions) run(cmd *cobra.Command, in *cli.Installation, p *production.Production, ids []string) error {
	choice, err := o.choose(cmd, p, ids)
	if err != nil {
		return err
	}
	ctx, began := cmd.Context(), time.Now()
	if choice, err = p.Pin(ctx, choice); err != nil {
		return err
	}
	in.Wake(cmd)
	explain := func(ids []job.ID) (map[job.ID]control.Reason, error) { return control.Why(in.Config.Home.Run(), ids) }
	var stuckSince time.Time
	var wasStuck bool
	for {
		asked := time.Now()
		stuck, err := p.Stuck(ctx, choice, explain)
		if err != nil {
			return err
		}
		if !stuck || !wasStuck {
			stuckSince = asked
		}
		wasStuck = stuck
		counts, err := p.Count(ctx, choice)
		if err != nil {
			return err
		}
		// This comes second, so that a production which was removed does not pass for done.
		if p, err = production.Open(ctx, in.DB, p.Site, p.Name); err != nil {
			return err
		}
		if over, verdict := o.judge(p, counts, time.Since(began), asked.Sub(stuckSince)); over {
			if err := cli.PrintResult(cmd, counts, p.Name+": "+byState(counts)); err != nil {
				return err
			}
			return verdict
		}
		if err := cli.Rest(ctx, began, time.Since(asked)); err != nil {
			return err
		}
	}
}

func (o *waitOptions) judge(p *production.Production, c job.Counts, waited, stuckFor time.Duration) (over bool, verdict error) {
	left := c.Total() - c.Finished()
	switch {
	case left == 0:
		return true, nil
	case p.Paused != "" && c.In(job.InFarm...) == 0:
		return true, fmt.Errorf("%s is paused: %s", p.Name, p.Paused)
	case c.Moving() == 0:
		return true, fmt.Errorf("%s not done; crs_prod status %s says why", rows(left), p.Name)
	case stuckFor >= settleTime:
		return true, fmt.Errorf("%s not done, and none can go on; crs_job -why -production %s says why", rows(left), p.Name)
	case o.timeout > 0 && waited >= o.timeout:
		return true, fmt.Errorf("timed out with %s not done; the jobs carry on", rows(left))
	}
	return false, nil
}
