package production

import (
	"context"
	"fmt"
	"slices"

	"crs/jobfile"
	"crs/schema"
)

// sharedOutputs gives, for each output of a DONE row that has one of these ids in another production, the
// reason to keep it. The ledger knows only a file's last writer, and no index leads from a file to the others.
func (p *Production) sharedOutputs(ctx context.Context, ids []string) (map[jobfile.Digest]error, error) {
	byProduction, err := p.DB.Namesakes(ctx, p.Name, ids)
	if err != nil {
		return nil, err
	}
	shared := map[jobfile.Digest]error{}
	for name, rows := range byProduction {
		other, err := Open(ctx, p.DB, p.Site, name)
		if err != nil {
			return nil, err
		}
		outputs, err := other.outputsOf(ctx, rows)
		if err != nil {
			return nil, err
		}
		reason := fmt.Errorf("it is also the output of this row in %s, which is DONE; crs_prod insp that one too", name)
		for _, f := range outputs {
			shared[f.Key()] = reason
		}
	}
	return shared, nil
}

// outputsOf lists the outputs of a few rows. The template stands in for a job that has left CRS.
func (p *Production) outputsOf(ctx context.Context, rows []schema.ProductionRow) (outputs []jobfile.File, _ error) {
	details, err := p.details(ctx, rows)
	if err != nil {
		return nil, err
	}
	for _, d := range details {
		outputs = append(outputs, d.Description.Outputs...)
	}
	gone := slices.DeleteFunc(slices.Clone(rows), func(r schema.ProductionRow) bool { return r.Present })
	if len(gone) == 0 {
		return outputs, nil
	}
	template, err := p.template()
	if err != nil {
		return nil, err
	}
	for _, r := range gone {
		outputs = append(outputs, p.sketch(template, r).Outputs...)
	}
	return outputs, nil
}

// sketch is the job that the template makes of a row, or an empty one if it makes none.
func (p *Production) sketch(t *jobfile.Template, r schema.ProductionRow) *jobfile.Job {
	if cells, err := p.Cells(r); err == nil {
		if j, err := p.describe(t, cells); err == nil {
			return j
		}
	}
	return &jobfile.Job{}
}
