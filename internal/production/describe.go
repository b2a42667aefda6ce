package production

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

// Cells returns a row's cells, in the order of the production's columns.
func (p *Production) Cells(r schema.ProductionRow) (cells []string, _ error) {
	if err := json.Unmarshal([]byte(r.Cells), &cells); err != nil || len(cells) != len(p.Columns) {
		return nil, fmt.Errorf("the stored cells of row %q are damaged", r.ID)
	}
	return cells, nil
}

func (p *Production) template() (*jobfile.Template, error) {
	return p.Site.ParseTemplate(p.Path, []byte(p.Text), p.Columns)
}

// describe makes the job for a row's cells. Any error is of type jobfile.Faults.
func (p *Production) describe(t *jobfile.Template, cells []string) (*jobfile.Job, error) {
	j, err := t.Fill(cells)
	if err != nil {
		return nil, err
	}
	if p.Base != "" {
		confine(j, p.Base)
	}
	j.Name = cmp.Or(j.Name, p.Name+":"+cells[0])
	return j, nil
}

// entry packs a row's job for the database.
func (p *Production) entry(j *jobfile.Job, cells []string, start job.State) (*schema.RowEntry, error) {
	stored, err := json.Marshal(cells)
	if err != nil {
		return nil, err
	}
	e := schema.NewRowEntry(p.Name, p.Path, j, start)
	e.Row, e.Cells = cells[0], string(stored)
	return e, nil
}

// confine makes a job a test: all that CRS writes for it goes below base, it takes no name that the real
// job will need, and it runs no callback, which might enter the test's files in a catalogue.
func confine(j *jobfile.Job, base string) {
	j.Name, j.OnComplete, j.OnError, j.AutoRemove = "", "", "", false
	j.NameLine = 0
	for i := range j.Outputs {
		switch f := &j.Outputs[i]; {
		case f.InWorkDir():
		case f.Store == jobfile.Local || f.Store == jobfile.NFS || f.Store == jobfile.Unix:
			f.Path = path.Join(base, f.Path)
		default:
			f.Store, f.Path = jobfile.Local, path.Join(base, f.Store, f.Path)
		}
	}
	for i := range j.Programs {
		for _, stream := range []*string{&j.Programs[i].Stdout, &j.Programs[i].Stderr} {
			if *stream != "" && *stream != "/dev/null" {
				*stream = path.Join(base, *stream)
			}
		}
	}
}
