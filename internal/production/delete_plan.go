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
	jobs := make([]schema.Job, len(few))
	for i, r := range few {
		jobs[i].ID = r.Job
	}
	present, err := d.Production.DB.Details(ctx, jobs)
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
	products, err := d.Production.DB.Products(ctx, details)
	rows := make([]*rowFiles, len(few))
	for i, detail := range details {
		rows[i] = &rowFiles{Detail: detail, row: few[i].ID, products: products[detail.ID]}
		if d.Logs {
			rows[i].logs = logFiles(detail)
		}
	}
	return rows, err
}

func (r *rowFiles) doomed() (files []Doomed) {
	for _, p := range r.products {
		files = append(files, Doomed{r.row, p.Store, p.Path, p.Sum.Size})
	}
	for _, l := range r.logs {
		files = append(files, Doomed{r.row, l.Store, l.Path, l.size})
	}
	return files
}
