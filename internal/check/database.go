package check

import (
	"context"
	"fmt"
)

// database holds the tables to their own rules.
func (c *Check) database(ctx context.Context) (found []Finding, _ error) {
	breaches, err := c.DB.Breaches(ctx)
	if err != nil {
		return nil, err
	}
	for _, b := range breaches {
		found = append(found, Finding{Kind: b.Kind, Subject: b.Subject, Text: b.Text, Advice: b.Advice})
	}

	orphans, err := c.DB.Orphans(ctx)
	if err != nil {
		return found, err
	}
	for _, id := range orphans {
		found = append(found, Finding{
			Kind: "orphan_rows", Subject: fmt.Sprint("job ", id), Text: "it is gone, but some of its rows are left",
			mend: func(ctx context.Context) error { return c.DB.RemoveOrphan(ctx, id) },
		})
	}

	if wrong, err := c.DB.Miscounted(ctx); err != nil {
		return found, err
	} else if wrong {
		found = append(found, Finding{
			Kind: "wrong_counts", Subject: "counts", Text: "the counts that summaries show differ from the jobs themselves", mend: c.DB.Recount,
		})
	}

	// The row is all that knows of the file's pin in the cache, so only submitd may drop it.
	requests, err := c.DB.UnneededStageRequests(ctx)
	if err != nil {
		return found, err
	}
	for _, r := range requests {
		found = append(found, Finding{
			Kind: "unneeded_request", Subject: r.Store + " " + r.Path, Text: "it is in the stage window, but no job reads it",
			Advice: "submitd releases it when it starts: run crsctl submitd restart.", note: !c.Served,
		})
	}

	callbacks, err := c.DB.CountCallbacks(ctx)
	if callbacks > 0 {
		found = append(found, Finding{Kind: "callbacks_due", Subject: "callbacks", Text: fmt.Sprintf("%d yet to finish", callbacks), note: true})
	}
	return found, err
}
