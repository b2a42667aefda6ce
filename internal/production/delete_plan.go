package production

import (
	"context"
	"slices"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

// Doomed is a file that a deletion means to remove.
type Doomed struct {
	Row   string `json:"row"`
	Store string `json:"store"`
	Path  string `json:"path"`
	Size  int64  `json:"size"`
}

// Plan shows the chosen rows, each with the files that Run would delete if they prove unchanged.
// It leaves out, and counts, the rows for which the request has been carried out already.
func (d Deletion) Plan(ctx context.Context, c Choice, show func(schema.ProductionRow, []Doomed)) (served int, _ error) {
	for page, err := range d.Production.Rows(ctx, c) {
		if err != nil {
			return served, err
		}
		unserved, err := d.Production.DB.Unserved(ctx, d.Production.Name, page, d.Request)
		if err != nil {
			return served, err
		}
		served += len(page) - len(unserved)
		for few := range slices.Chunk(unserved, schema.DetailPage) {
			found, err := d.survey(ctx, few)
			if err != nil {
				return served, err
			}
			for i, r := range found {
				show(few[i], r.doomed())
			}
		}
	}
	return served, nil
}

// survey finds the files of each row.
func (d Deletion) survey(ctx context.Context, few []schema.ProductionRow) ([]*rowFiles, error) {
	details, err := d.Production.details(ctx, few)
	if err != nil {
		return nil, err
	}
	products, err := d.Production.DB.Products(ctx, details)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(few))
	for i, r := range few {
		ids[i] = r.ID
	}
	shared, err := d.Production.sharedOutputs(ctx, ids)
	if err != nil {
		return nil, err
	}
	var streams map[string][]string
	if d.Logs {
		if streams, err = d.Production.ownStreams(ctx, ids); err != nil {
			return nil, err
		}
	}
	rows := make([]*rowFiles, len(few))
	for i, detail := range details {
		rows[i] = &rowFiles{Detail: detail, row: ids[i], products: products[detail.ID], shared: shared, logs: logFiles(detail, streams[ids[i]])}
	}
	return rows, nil
}

// details returns the job of each row. One that is not in CRS has an empty description.
func (p *Production) details(ctx context.Context, few []schema.ProductionRow) ([]*schema.Detail, error) {
	jobs := make([]schema.Job, len(few))
	for i, r := range few {
		jobs[i].ID = r.Job
	}
	present, err := p.DB.Details(ctx, jobs)
	if err != nil {
		return nil, err
	}
	byID := map[job.ID]*schema.Detail{}
	for _, detail := range present {
		byID[detail.ID] = detail
	}
	details := make([]*schema.Detail, len(few))
	for i, j := range jobs {
		if details[i] = byID[j.ID]; details[i] == nil { // The ledger outlives the job.
			details[i] = &schema.Detail{Job: j, Description: &jobfile.Job{}}
		}
	}
	return details, nil
}

func (r *rowFiles) doomed() (files []Doomed) {
	for _, p := range r.products {
		if r.needed(p) == nil {
			files = append(files, Doomed{r.row, p.Store, p.Path, p.Sum.Size})
		}
	}
	for _, l := range r.logs {
		files = append(files, Doomed{r.row, l.Store, l.Path, l.size})
	}
	return files
}
