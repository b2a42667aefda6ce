package check

import (
	"context"
	"fmt"
	"slices"
)

// logs finds the logs of jobs that the database has never had, which show that it was lost or has gone back in time.
func (c *Check) logs(ctx context.Context) ([]Finding, error) {
	last, err := c.DB.LastID(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := c.Logs.Beyond(last)
	if len(ids) == 0 {
		return nil, err
	}
	return []Finding{{
		Kind: "logs_ahead", Subject: c.Logs.Path(slices.Min(ids)),
		Text: fmt.Sprintf("the last id that the database gave out is %d, but there are logs up to job %d (%d in all)", last, slices.Max(ids), len(ids)),
		Advice: "The database was lost, or restored from an older backup. Restore a newer one, or else move those logs out of " +
			string(c.Logs) + " before you insert jobs, which would append to them.",
	}}, err
}
