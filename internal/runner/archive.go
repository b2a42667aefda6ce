package runner

import (
	"context"
	"os"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
)

// partials returns an upload, to its partial name, for each output that the programs have begun.
func (a *attempt) partials() (uploads []*upload) {
	for n, out := range a.outputs {
		source, err := out.written()
		if err != nil || out.InWorkDir() {
			continue
		}
		partial := &file{
			File: out.Partial(), label: out.label + " (.partial)", store: out.store, own: a.spec.OwnPartials[n], result: &job.FileResult{},
			n: -1, // no intent of an earlier attempt is about this name
		}
		if sent := a.result.Partials[n]; sent != (job.Sum{}) {
			partial.own = sent
		}
		uploads = append(uploads, &upload{file: partial, source: source, temp: spool.Temporary(a.spec.Attempt, a.spec.Job.Outputs, n), partialOf: out})
	}
	return uploads
}

// archive exports what exists under partial names.
func (a *attempt) archive(ctx context.Context, _ spool.Order) error {
	a.retryFor = storage.RetryExportFor
	uploads := a.partials()
	defer a.tidy(ctx, uploads)
	publish := func(_ context.Context, up *upload) error { return a.publish(ctx, up) }
	err := each(ctx, uploads, job.CodeExport, a.send)
	if err == nil {
		err = each(ctx, uploads, job.CodeExport, a.checkDestination)
	}
	if err == nil {
		err = each(ctx, uploads, job.CodeExport, publish)
	}
	for _, up := range uploads {
		out := up.partialOf
		if up.result.State == job.FileDone {
			a.result.Partials[out.n] = up.sum
		}
		// Half a UNIX output must not lie under the final name, unless the file was there before the job.
		if err == nil && out.inPlace() && out.stale == nil {
			if err := os.Remove(out.local); err != nil {
				a.log.printf("%s: %v", out.label, err)
			}
		}
	}
	return err
}
