package production

import (
	"context"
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
	DB     *schema.DB
	Config *config.Config
	Logs   bool // The stdout and stderr files go too.
	Again  bool // A row whose files all went is queued.
	// Request, unless zero, identifies an order that is carried out once for each row, however often it is given.
	Request jobfile.Digest
	// Report hears of each file or row that was kept.
	Report func(Kept)
}

// Kept is a file that a deletion could not or would not remove. Without a Path it stands for all of a row's.
type Kept struct {
	Job    job.ID `json:"job"`
	Store  string `json:"store,omitempty"`
	Path   string `json:"path,omitempty"`
	Reason string `json:"reason"`
}

func (k Kept) String() string {
	if k.Path == "" {
		return "kept its files: " + k.Reason
	}
	return "kept " + k.Store + " " + k.Path + ": " + k.Reason
}

// Deleted counts what a deletion did.
type Deleted struct {
	Rows  int `json:"rows"`  // that lost all their files
	Files int `json:"files"` // that are gone
	Stale int `json:"stale"` // jobs that were made from those
}

// Redo deletes the outputs of jobs and queues them again. One with a file that was kept stays ONHOLD.
func Redo(ctx context.Context, db *schema.DB, cfg *config.Config, ids []job.ID, report func(Kept)) (Deleted, error) {
	return Deletion{DB: db, Config: cfg, Again: true, Report: report}.Run(ctx, ids)
}

// Plan shows the files of a page of rows that Run would delete if they prove unchanged.
// It returns the rows for which the request has yet to be carried out.
func (d Deletion) Plan(ctx context.Context, page []schema.ProductionRow, show func(schema.ProductionRow, []Doomed)) ([]schema.ProductionRow, error) {
	page, err := d.DB.Unserved(ctx, page, d.Request)
	if err != nil {
		return nil, err
	}
	for few := range slices.Chunk(page, schema.DetailPage) {
		jobs := make([]schema.Job, len(few))
		for i, r := range few {
			jobs[i].ID = r.Job
		}
		found, err := d.survey(ctx, jobs)
		if err != nil {
			return nil, err
		}
		doomed := map[job.ID][]Doomed{}
		for _, r := range found {
			doomed[r.ID] = r.doomed()
		}
		for _, r := range few {
			show(r, doomed[r.Job])
		}
	}
	return page, nil
}

// Run stops the jobs, waits until their attempts have left the farm, and deletes their files.
func (d Deletion) Run(ctx context.Context, ids []job.ID) (total Deleted, _ error) {
	if len(ids) == 0 {
		return total, nil // An empty selector would choose every job.
	}
	chosen := schema.Selector{IDs: schema.Ranges(ids)}
	// All are held before any file goes, so that none starts on an input that is about to.
	if err := d.DB.Move(ctx, chosen, job.OnHold, func(_, _ []schema.Job) {}); err != nil {
		return total, err
	}
	if err := d.awaitFarm(ctx, ids); err != nil {
		return total, err
	}
	stores := check.NewStores(d.Config.Stores)
	defer stores.Close()
	defer d.wake()
	for page, err := range d.DB.Jobs(ctx, chosen) {
		if err != nil {
			return total, err
		}
		for few := range slices.Chunk(page, schema.DetailPage) {
			if err := d.deleteFew(ctx, stores, few, &total); err != nil {
				return total, err
			}
		}
	}
	return total, nil
}

// wake does not mind a submitd that is down or elsewhere: that finds the news by itself.
func (d Deletion) wake() { _ = control.Wake(d.Config.Home.Run()) }

// awaitFarm returns when none of the jobs has an open attempt, or patience has run out.
func (d Deletion) awaitFarm(ctx context.Context, ids []job.ID) error {
	d.wake()
	ids = slices.Sorted(slices.Values(ids))
	leaving := func(t schema.Ticketed) bool {
		_, ours := slices.BinarySearch(ids, t.Job)
		return ours && !t.Wanted
	}
	for limit := time.After(farmPatience); ; {
		open, err := d.DB.Tickets(ctx)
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
