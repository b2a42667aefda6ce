package production

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"crs/internal/check"
	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

// rowsAtOnce leaves most of a store's sessions to the jobs.
const rowsAtOnce = 4

var (
	errStillInFarm = errors.New("its attempt has not left the farm; see that submitd runs, and repeat the command")
	errRestarted   = errors.New("it was started again meanwhile")
	errAlsoInput   = errors.New("it is also an input of the row, which could not run again without it")
	errNotRecorded = errors.New("the ledger does not record it as written by this row")
)

// rowFiles is a row's job with its files, and then what became of them.
type rowFiles struct {
	*schema.Detail
	row      string
	products []schema.Product
	shared   map[jobfile.Digest]error // why other rows need a file
	logs     []logFile

	gone     []schema.Product
	logsGone int
	kept     []string
}

func (d Deletion) deleteFew(ctx context.Context, stores *check.Stores, few []schema.ProductionRow, total *Deleted) error {
	rows, err := d.survey(ctx, few)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(rowsAtOnce)
	for _, r := range rows {
		group.Go(func() error { return r.delete(ctx, d.Production.DB, stores) })
	}
	failure := group.Wait()

	ctx = context.WithoutCancel(ctx) // What is gone is recorded even after a Ctrl-C.
	var wipes []schema.Wiped
	var gone []jobfile.File
	for _, r := range rows {
		wipes = append(wipes, schema.Wiped{Attempt: r.last(), Gone: r.gone})
		for _, p := range r.gone {
			gone = append(gone, r.asDescribed(p))
		}
		total.Files += len(r.gone) + r.logsGone
		for _, k := range r.kept {
			d.Report(k)
		}
		if failure == nil && len(r.kept) == 0 {
			total.Finished = append(total.Finished, r.row)
		}
	}
	// This comes first: after a crash, only the ledger still tells which files went.
	stale, err := d.Production.DB.MarkStale(ctx, gone)
	if err != nil {
		return err
	}
	total.Stale += stale
	return errors.Join(failure, d.Production.DB.RecordWipes(ctx, wipes))
}

// delete removes the files that are the row's own, and notes the others. It fails only if the deletion can't go on.
func (r *rowFiles) delete(ctx context.Context, db *schema.DB, stores *check.Stores) error {
	if r.State == job.OnHold && r.InFarm() {
		r.note("kept its files", errStillInFarm)
		return nil
	}
	var unchanged []schema.Product
	for _, p := range r.products {
		if !r.keep(p.File, r.needed(p)) && !r.keep(p.File, stores.Unchanged(ctx, p.Written)) {
			unchanged = append(unchanged, p)
		}
	}
	// Checksums take long enough for someone to have let the row go.
	if rests, err := db.RestsAfter(ctx, r.last()); err != nil {
		return err
	} else if !rests {
		r.note("kept its files", errRestarted)
		return nil
	}
	for _, p := range unchanged {
		if !r.keep(p.File, stores.Delete(ctx, p.File)) {
			r.gone = append(r.gone, p)
		}
	}
	for _, l := range r.logs {
		if !l.own {
			r.keep(l.File, errLogChanged)
		} else if err := os.Remove(l.Path); errors.Is(err, os.ErrNotExist) || !r.keep(l.File, err) {
			r.logsGone++
		}
	}
	r.noteStrangers(ctx, stores)
	return ctx.Err()
}

// needed gives the reason, if there is one, to keep a file that the row has written.
func (r *rowFiles) needed(p schema.Product) error {
	if slices.ContainsFunc(r.Description.Inputs, p.IsAt) {
		return errAlsoInput
	}
	return r.shared[p.Place]
}

// noteStrangers notes the files at the row's outputs that are not its own, unless it may overwrite them.
func (r *rowFiles) noteStrangers(ctx context.Context, stores *check.Stores) {
	recorded := map[jobfile.Digest]bool{}
	for _, p := range r.products {
		recorded[p.Place] = true
	}
	for _, f := range r.Description.Outputs {
		if !f.InWorkDir() && !f.Overwrite && !recorded[f.Key()] && stores.Has(ctx, f) {
			r.keep(f, errNotRecorded)
		}
	}
}

// keep notes a file as kept if there is a reason, and reports whether there is.
func (r *rowFiles) keep(f jobfile.File, reason error) bool {
	if reason != nil {
		r.note("kept "+f.Store+" "+f.Path, reason)
	}
	return reason != nil
}

func (r *rowFiles) note(what string, reason error) {
	r.kept = append(r.kept, fmt.Sprintf("row %q: %s: %v", r.row, what, reason))
}

func (r *rowFiles) last() job.Attempt { return job.Attempt{Job: r.ID, N: r.Attempt} }

// asDescribed names a file as other jobs' inputs would, which in a pool is without its disk.
func (r *rowFiles) asDescribed(p schema.Product) jobfile.File {
	if n := slices.IndexFunc(r.Description.Outputs, p.IsAt); n >= 0 {
		return r.Description.Outputs[n]
	}
	return p.File
}
