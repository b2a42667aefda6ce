package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"crs/jobfile"
)

// RegisterTimeout gives a command that waits the option -timeout, which stays 0 for no limit.
func RegisterTimeout(cmd *cobra.Command, timeout *time.Duration) {
	cmd.Flags().Var((*jobfile.DurationFlag)(timeout), "timeout", "stop waiting after this `TIME`, such as 90s or 2h")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *timeout <= 0 && cmd.Flags().Changed("timeout") {
			return Usagef("-timeout must be more than 0; leave it out to wait without limit")
		}
		return nil
	}
}

// restFactor is how many times as long as a look took a command rests after it, so that it can't burden a slow database.
const restFactor = 4

// Rest spaces the looks of a wait, given what the last one cost. A short wait ends promptly, and a long or large one spares the database.
func Rest(ctx context.Context, began time.Time, cost time.Duration) error {
	return pause(ctx, max(50*time.Millisecond, min(time.Since(began)/20, 2*time.Second), restFactor*cost))
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
