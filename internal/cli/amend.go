package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/schema"
)

// amendFlags are the options of -change and -retry. All but the first are named after a job file's keys.
var amendFlags = []string{"to-queue", "cpus", "memory", "disk", "time-limit"}

func registerAmendFlags(cmd *cobra.Command) {
	helps := []string{"move the jobs to `QUEUE`", "ask for `N` cores", "ask for a `SIZE` of memory, such as 4GB",
		"ask for a `SIZE` of disk", "allow a `TIME`, such as 36h"}
	for i, name := range amendFlags {
		cmd.Flags().String(name, "", "with -change or -retry: "+helps[i])
	}
}

var (
	amend = change{
		verb: "change", past: "changed",
		rule: "only a job that is neither in the farm nor DONE can be changed",
	}
	retry = change{
		verb: "retry", past: "retried", stands: "under way", from: job.Stopped,
		rule: "only a job that is HELD, KILLED or ERROR can be retried",
	}
)

// change is crs_job -change.
func (o *jobOptions) change(cmd *cobra.Command, in *Installation, s *selection) error {
	if !slices.ContainsFunc(amendFlags, cmd.Flags().Changed) {
		return Usagef("say what to change: -%s", strings.Join(amendFlags, ", -"))
	}
	return o.amending(amend, in.DB.Amend)(cmd, in, s)
}

// retry is crs_job -retry.
func (o *jobOptions) retry(cmd *cobra.Command, in *Installation, s *selection) error {
	c := retry
	// It is safe to repeat, but must not seem to have given a running job more memory.
	if !slices.ContainsFunc(amendFlags, cmd.Flags().Changed) {
		c.already = job.Moving
	}
	return o.amending(c, in.DB.Retry)(cmd, in, s)
}

func (o *jobOptions) amending(c change, do func(context.Context, schema.Selector, schema.Amendment, schema.Observer) error) selectionWork {
	return func(cmd *cobra.Command, in *Installation, s *selection) error {
		a, err := parseAmendment(cmd, in.DB)
		if err != nil {
			return err
		}
		c.act = func(ctx context.Context, _ *Installation, s schema.Selector, observe observer) error {
			return do(ctx, s, a, observe.byState)
		}
		return o.work(c)(cmd, in, s)
	}
}

func parseAmendment(cmd *cobra.Command, db *schema.DB) (a schema.Amendment, _ error) {
	for _, name := range amendFlags[1:] {
		if f := cmd.Flag(name); f.Changed {
			if err := a.Resources.Set(strings.ReplaceAll(name, "-", "_"), f.Value.String()); err != nil {
				return a, Usagef("-%s %v", name, err)
			}
		}
	}
	if f := cmd.Flag("to-queue"); f.Changed {
		known, err := queueNames(cmd.Context(), db)
		if err != nil {
			return a, err
		}
		if a.Queue = strings.ToLower(strings.TrimSpace(f.Value.String())); !slices.Contains(known, a.Queue) {
			return a, UnknownWord("queue", a.Queue, known)
		}
	}
	return a, nil
}
