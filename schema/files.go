package schema

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// liveFileStates gives the states of a job's inputs and outputs while its own state implies them.
var liveFileStates = map[job.State]struct{ inputs, outputs job.FileState }{
	job.Importing: {job.FileImporting, job.FileNull},
	job.Running:   {job.FileDone, job.FileNull},
	job.Exporting: {job.FileDone, job.FileExporting},
}

// addFileStates works out each file's state: from the job's while it runs,
// else from its last attempt, or from the stage window while the job is in it.
func addFileStates(ctx context.Context, q sqlx.QueryerContext, ids []job.ID, details map[job.ID]*Detail) error {
	staged := map[key][]*job.FileResult{}
	var keys []key
	for _, d := range details {
		live, ok := liveFileStates[d.State]
		if !ok {
			live.inputs, live.outputs = job.FileNull, job.FileNull
		}
		d.Inputs = slices.Repeat([]job.FileResult{{State: live.inputs}}, len(d.Description.Inputs))
		d.Outputs = slices.Repeat([]job.FileResult{{State: live.outputs}}, len(d.Description.Outputs))
		if d.State == job.Staging || d.State == job.Submitted {
			for n, f := range d.Description.Inputs {
				k := key(f.Key())
				staged[k], keys = append(staged[k], &d.Inputs[n]), append(keys, k)
			}
		}
	}

	results, err := selectIn[fileResult](ctx, q, `SELECT * FROM file_results WHERE job_id IN (...)`, ids)
	if err != nil {
		return err
	}
	for _, r := range results {
		files := details[r.JobID].Inputs
		if r.IsOutput {
			files = details[r.JobID].Outputs
		}
		if r.N < len(files) {
			files[r.N] = job.FileResult{State: r.State, Sum: job.Sum{Size: r.Size, Adler32: r.Adler32}}
		}
	}

	requests, err := selectIn[StageRequest](ctx, q, selectStageRequests+` WHERE file_key IN (...)`, keys)
	for _, r := range requests {
		for _, file := range staged[keyOf(r.Store, r.Path)] {
			file.State = r.State
		}
	}
	return err
}

type fileResult struct {
	JobID    job.ID        `db:"job_id"`
	IsOutput bool          `db:"is_output"`
	N        int           `db:"n"`
	State    job.FileState `db:"state"`
	Size     int64         `db:"size"`
	Adler32  string        `db:"adler32"`
}

const insertFileResults = `REPLACE INTO file_results (job_id, is_output, n, state, size, adler32)`

func fileResultRows(id job.ID, isOutput bool, results []job.FileResult) (rows []row) {
	for n, r := range results {
		if r.State != job.FileNull && r.State != "" {
			rows = append(rows, row{id, isOutput, n, clip(string(r.State), 16), r.Sum.Size, clip(r.Sum.Adler32, 8)})
		}
	}
	return rows
}
