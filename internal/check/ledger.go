package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"crs/internal/storage"
	"crs/schema"
)

func (o *outputs) lookAtLedger(ctx context.Context) (found []Finding, _ error) {
	if o.looked {
		suspects, err := o.DB.LedgerOf(ctx, slices.Collect(maps.Values(o.files)))
		return o.compareAll(ctx, slices.Collect(maps.Values(suspects))), err
	}
	for page, err := range o.DB.Ledger(ctx) {
		if err != nil {
			return found, err
		}
		found = append(found, o.compareAll(ctx, page)...)
	}
	return found, nil
}

func (o *outputs) compareAll(ctx context.Context, page []schema.Written) (found []Finding) {
	for i, own := range inParallel(page, func(w schema.Written) []Finding { return o.compare(ctx, w) }) {
		if f := page[i].File; len(own) > 0 {
			found, o.files[f.Key()] = append(found, own...), f
		}
	}
	return found
}

// compare holds a file to what the ledger says of it.
func (o *outputs) compare(ctx context.Context, w schema.Written) []Finding {
	defer o.progress(1)
	if !w.Final || o.unwritten[w.Key()] == w.Job {
		return nil
	}
	info, err := o.Stores.stat(ctx, w.File)
	if err == nil && o.Checksums && info.Sum.Adler32 == "" && info.Sum.Size == w.Sum.Size {
		if info.OnTape {
			return []Finding{{Kind: "on_tape", Subject: name(w.File), Text: "only its size was compared, as it is on tape alone", note: true}}
		}
		info.Sum, err = o.Stores.sum(ctx, w.File)
	}
	f := Finding{Subject: name(w.File), Text: fmt.Sprintf("job %d wrote it, but it ", w.Job)}
	switch difference := mismatch(info.Sum, w.Sum); {
	case errors.Is(err, storage.ErrMissing) && w.Departed:
		f.Kind, f.Text, f.note = "deleted_output", fmt.Sprintf("job %d wrote it and has left CRS, and it is no longer there", w.Job), true
	case errors.Is(err, storage.ErrMissing):
		f.Kind, f.Text = "missing_output", f.Text+"is not there"
		f.Advice = "If it is still wanted, destroy the job and insert it again."
	case err != nil:
		return unreadable(w.File, err)
	case difference != "":
		f.Kind, f.Text = "changed_output", f.Text+difference
		f.Advice = "Examine the file. To make it again, remove it, destroy the job and insert it again."
		if w.Departed {
			f.Advice = "Examine the file. To make it again, remove it and insert the job again."
		}
	default:
		return nil
	}
	return []Finding{f}
}
