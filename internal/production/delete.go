package production

import (
	"context"
	"maps"
	"slices"
	"time"

	"crs/internal/check"
	"crs/internal/config"
	"crs/internal/control"
	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

// farmPatience is how long a deletion waits, in all, for attempts to leave the farm.
const farmPatience = 5 * time.Minute

// Deletion removes what rows have written, and leaves them ONHOLD. Rows are held first, and
// a file leaves the ledger only once it is gone, so one that is cut short is finished by running it again.
type Deletion struct {
	Production *Production
	Config     *config.Config
	Logs       bool // The stdout and stderr files go too.
	Again      bool // A row whose files all went is queued, with a job from the template as it now is.
	// Request, unless zero, identifies an order that is carried out once for each row, however often it is given.
	Request jobfile.Digest
	// Report hears of each file that was kept, and of each row that could not be dealt with.
	Report func(problem string)
}

// Deleted tells what a deletion did.
type Deleted struct {
	Finished []string `json:"finished"` // the rows of which nothing was kept
	Files    int      `json:"files"`    // that are gone
	Stale    int      `json:"stale"`    // jobs that were made from those
}

// Run stops the rows with these ids, waits until their attempts have left the farm, and deletes their files.
func (d Deletion) Run(ctx context.Context, ids []string) (Deleted, error) {
	total := Deleted{Finished: []string{}}
	defer d.wake()
	// All are held before any file goes, so that none starts on an input that is about to.
	held, err := d.hold(ctx, ids)
	if err != nil {
		return total, err
	}
	if err := d.awaitFarm(ctx, held); err != nil {
		return total, err
	}
	stores := check.NewStores(d.Config.Stores)
	defer stores.Close()
	for few := range slices.Chunk(slices.Sorted(maps.Keys(held)), schema.DetailPage) {
		rows := make([]schema.ProductionRow, len(few))
		for i, id := range few {
			rows[i] = schema.ProductionRow{ID: held[id], Job: id}
		}
		if err := d.deleteFew(ctx, stores, rows, &total); err != nil {
			return total, err
		}
	}
	if d.Again {
		if total.Finished, err = d.queue(ctx, total.Finished); err != nil {
			return total, err
		}
	}
	return total, d.Production.DB.RecordServed(ctx, d.Production.Name, total.Finished, d.Request)
}

// hold puts rows ONHOLD, and returns their ids by job. A row that has no job gets one.
func (d Deletion) hold(ctx context.Context, ids []string) (map[job.ID]string, error) {
	p, held := d.Production, map[job.ID]string{}
	if err := d.reportFaults(p.Revive(ctx, Choice{Named: true, IDs: ids})); err != nil {
		return nil, err
	}
	for page, err := range p.Rows(ctx, Choice{Named: true, IDs: ids}) {
		if err != nil {
			return nil, err
		}
		for _, r := range page {
			if r.Present {
				held[r.Job] = r.ID
			}
		}
		if jobs := schema.JobsOf(page); len(jobs) > 0 { // An empty selector would choose every job.
			if err := p.DB.Move(ctx, schema.Selector{IDs: schema.Ranges(jobs)}, job.OnHold, func(_, _ []schema.Job) {}); err != nil {
				return nil, err
			}
		}
	}
	return held, nil
}

// queue starts rows that are ONHOLD, and returns those that no longer are.
func (d Deletion) queue(ctx context.Context, ids []string) ([]string, error) {
	queued := []string{}
	start := func(r schema.ProductionRow) (job.State, bool) { return job.Queued, r.State == job.OnHold }
	if err := d.reportFaults(d.Production.renew(ctx, Choice{Named: true, IDs: ids}, start)); err != nil {
		return queued, err
	}
	for page, err := range d.Production.Rows(ctx, Choice{Named: true, IDs: ids}) {
		if err != nil {
			return queued, err
		}
		for _, r := range page {
			if r.State != job.OnHold {
				queued = append(queued, r.ID)
			}
		}
	}
	return queued, nil
}

func (d Deletion) reportFaults(s Steered, err error) error {
	for _, fault := range s.Faults {
		d.Report(fault)
	}
	return err
}

// wake does not mind a submitd that is down or elsewhere: that finds the news by itself.
func (d Deletion) wake() { _ = control.Wake(d.Config.Home.Run()) }

// awaitFarm returns when none of the jobs has an open attempt, or patience has run out.
func (d Deletion) awaitFarm(ctx context.Context, held map[job.ID]string) error {
	d.wake()
	leaving := func(t schema.Ticketed) bool { return held[t.Job] != "" && !t.Wanted }
	for limit := time.After(farmPatience); ; {
		open, err := d.Production.DB.Tickets(ctx)
		if err != nil || !slices.ContainsFunc(open, leaving) {
			return err
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-limit:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
